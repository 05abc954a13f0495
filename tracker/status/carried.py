"""Other specs' landings that a branch has taken in, and whether their specs have undone them."""

from functools import lru_cache
from typing import NamedTuple

from tracker.git import history
from tracker.git.repository import Repository
from tracker.merges import messages
from tracker.status.base import base_of
from tracker.status.snapshot import Snapshot
from tracker.workflow.task import spec_of


class Undoing(NamedTuple):
    """A commit that reverts or reopens a ticket."""

    ticket: str
    commit: str


def carried(snapshot: Snapshot, spec: str) -> dict[str, str]:
    """By commit, the tickets of other specs that would reach the base with this one."""
    repository = snapshot.repository
    commits = history.log(repository, snapshot.tips[spec], base_of(repository, snapshot, spec))
    landings = ((commit.sha, messages.landed_by(commit.message)) for commit in commits)
    return {sha: id_ for sha, id_ in landings if id_ and spec_of(id_) != spec}


def missed_undoing(snapshot: Snapshot, spec: str) -> Undoing | None:
    """Without this commit, a merge of the spec would bring back work that a person rejected."""
    repository, record = snapshot.repository, snapshot.ledger.spec(spec)
    others = [tip for name, tip in snapshot.tips.items() if name != spec and spec in snapshot.tips]
    found = [it for tip in others for it in _undoings(repository, tip, record and record.base)]
    if not found:
        return None
    absent = history.missing_from(repository, snapshot.tips[spec], (it.sha for it in found))
    landings = carried(snapshot, spec) if absent else {}
    for commit in (it for it in found if it.sha in absent):
        reopened = messages.trailers(commit.message, messages.REOPENS)
        reverted = tuple(messages.reverted(commit.message))
        for sha, id_ in landings.items():
            if id_ in reopened or sha.startswith(reverted):
                return Undoing(id_, commit.sha)
    return None


@lru_cache(256)
def _undoings(repository: Repository, tip: str, since: str | None) -> list[history.Commit]:
    signs = (f"--grep=^{messages.REOPENS}:", "--grep=^This reverts commit ")
    return history.log(repository, tip, since, "--first-parent", *signs)
