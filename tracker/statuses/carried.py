"""Other specs' landings that a branch has taken in, and whether their specs have undone them."""

from functools import lru_cache
from typing import NamedTuple

from tracker.git import history
from tracker.git.repository import Repository
from tracker.merges import messages
from tracker.statuses.base import base_of
from tracker.statuses.snapshot import Snapshot
from tracker.workflow.task import spec_of


class Undoing(NamedTuple):
    """A commit that reverts or reopens a ticket."""

    ticket: str
    commit: str


def unmerged_commits(snapshot: Snapshot, spec: str) -> list[history.Commit]:
    """What a merge of the spec would bring into its base."""
    if spec not in snapshot.tips:
        return []
    base = base_of(snapshot, spec)
    return _log(snapshot.repository, snapshot.tips[spec], base and snapshot.repository.commit(base))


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


@lru_cache(1)
def _undoings(snapshot: Snapshot) -> list[tuple[str, history.Commit]]:
    """The commits that revert or reopen something, each with the spec whose branch has it."""
    signs = (f"--grep=^{messages.REOPENS}:", "--grep=^This reverts commit ")
    found = []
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
