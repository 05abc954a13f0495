"""Other specs' landings that a branch has taken in, and whether their specs have undone them."""

from functools import lru_cache
from typing import NamedTuple

from tracker.git import history
from tracker.git.repository import Repository
from tracker.ledger.attempt import Attempt
from tracker.merges import messages
from tracker.statuses.base import unmerged
from tracker.statuses.snapshot import Snapshot
from tracker.workflow.task import spec_of


class Undoing(NamedTuple):
    """A commit that reverts or reopens a ticket."""

    ticket: str
    commit: str


def unmerged_commits(snapshot: Snapshot, spec: str) -> list[history.Commit]:
    """What a merge of the spec would bring into its base."""
    work = _unmerged(snapshot, spec)
    return work.own if work else []


def landing_of(snapshot: Snapshot, spec: str, attempt: Attempt) -> str | None:
    """The commit that brought an attempt's work into a spec's branch, if that has one."""
    record, tip = snapshot.ledger.spec(spec), snapshot.tips.get(spec)
    commits = _log(snapshot.repository, tip, record and record.base) if tip else []
    return next((it.sha for it in reversed(commits) if lands(it, attempt)), None)


def lands(commit: history.Commit, attempt: Attempt) -> bool:
    """A landing of an earlier release has no id, and has the work as a parent."""
    if commit.sha == attempt.ending.landing or attempt.submission.work in commit.parents[1:]:
        return True
    return any(it.id == attempt.lease.token for it in messages.landings(commit.message))


def carried(snapshot: Snapshot, spec: str) -> dict[str, str]:
    """By commit, the tickets of other specs that would reach the base with this one."""
    landings = ((it.sha, messages.landed_by(it.message)) for it in unmerged_commits(snapshot, spec))
    return {sha: id_ for sha, id_ in landings if id_ and spec_of(id_) != spec}


def missed_undoing(snapshot: Snapshot, spec: str) -> Undoing | None:
    """Without this commit, a merge of the spec would bring back work that a person rejected."""
    if spec not in snapshot.tips or len(snapshot.tips) < 2:
        return None
    found = [commit for name, commit in _undoings(snapshot) if name != spec]
    landings = carried(snapshot, spec) if found else {}
    if not landings:
        return None
    absent = history.missing_from(
        snapshot.repository, snapshot.tips[spec], (it.sha for it in found)
    )
    for commit in (it for it in found if it.sha in absent):
        reopened = messages.trailers(commit.message, messages.REOPENS)
        reverted = tuple(messages.reverted(commit.message))
        for sha, id_ in landings.items():
            if id_ in reopened or sha.startswith(reverted):
                return Undoing(id_, commit.sha)
    return None


_unmerged = lru_cache(4)(unmerged)


@lru_cache(1)
def _undoings(snapshot: Snapshot) -> list[tuple[str, history.Commit]]:
    """The commits that revert or reopen something, each with the spec whose branch has it."""
    signs = (f"--grep=^{messages.REOPENS}:", "--grep=^This reverts commit ")
    found: list[tuple[str, history.Commit]] = []
    # One look at all branches usually shows that there is none.
    first, *others = snapshot.tips.values()
    if len(others) > 4 and not history.log(snapshot.repository, first, None, *others, "-1", *signs):
        return found
    for spec, tip in snapshot.tips.items():
        record = snapshot.ledger.spec(spec)
        commits = _log(snapshot.repository, tip, record and record.base, "--first-parent", *signs)
        found += [(spec, commit) for commit in commits]
    return found


@lru_cache(2048)
def _log(
    repository: Repository, tip: str, since: str | None, *options: str
) -> list[history.Commit]:
    return history.log(repository, tip, since, *options)
