"""What a spec's branch must take in from another spec's: a revert, or a blocker's landing."""

from collections.abc import Callable

from tracker.git import history
from tracker.status.carried import missed_undoing
from tracker.status.snapshot import Snapshot
from tracker.workflow.task import Task


def stands(snapshot: Snapshot, update: Task) -> bool:
    """Whether an update is still due. Another spec's landing may have been reverted since."""
    tip, commit = snapshot.tips.get(update.spec), update.commit or ""
    if update.is_from_a_spec and all(commit != sha for sha, _ in snapshot.merged.values()):
        return False
    return not (tip and history.is_ancestor(snapshot.repository, commit, tip))


def from_a_spec(snapshot: Snapshot, spec: str, is_source: Callable[[str], bool]) -> Task | None:
    if undoing := missed_undoing(snapshot, spec):
        what, commit = f"the undoing of {undoing.ticket}", undoing.commit
    elif blocker := _latest_blocker(snapshot, spec, is_source):
        what, commit = blocker, snapshot.merged[blocker][0]
    else:
        return None
    task = Task.for_spec(spec, "update", f"Merge {what} into {snapshot.branches[spec]}")
    return task._replace(commit=commit, is_from_a_spec=True)


def _latest_blocker(snapshot: Snapshot, spec: str, is_source: Callable[[str], bool]) -> str | None:
    """The latest landing in another spec that a ticket needs, if it needs nothing else."""
    lacking = {
        id_
        for name, id_ in snapshot.elsewhere
        if name == spec and id_ in snapshot.merged and is_source(snapshot.landed_in[id_])
    }
    waits = map(snapshot.waiting_on, snapshot.unfinished(spec) if lacking else ())
    due = [id_ for some in waits if lacking.issuperset(some) for id_ in some]
    return max(due, key=lambda id_: (snapshot.merged[id_][1], id_), default=None)
