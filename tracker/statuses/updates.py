"""What a spec's branch must take in: a commit of its base, a revert, or a blocker's landing."""

from collections.abc import Callable

from tracker.git import history
from tracker.statuses.carried import missed_undoing
from tracker.statuses.snapshot import Snapshot
from tracker.workflow.task import Task, task_id


def is_due(snapshot: Snapshot, update: Task) -> bool:
    """False once it has landed, or if it would bring another spec's landing that is undone."""
    assert update.brings
    landings = (commit for commit, _ in snapshot.merged.values())
    if update.kind == "spec-update" and update.brings not in landings:
        return False
    tip = snapshot.tips.get(update.spec)
    return not (tip and history.is_ancestor(snapshot.repository, update.brings, tip))


def stopped(snapshot: Snapshot, spec: str) -> Task | None:
    """The update whose attempt waits for a person, unless its commit has come in otherwise."""
    attempt = snapshot.attempt(task_id(spec, "update"))
    if not (attempt and attempt.is_stopped and attempt.brings):
        return None
    update = Task.update(spec, attempt.title or "", attempt.brings)
    update = update._replace(is_from_base=attempt.is_from_base)
    return update if is_due(snapshot, update) else None


def for_undoing(snapshot: Snapshot, spec: str) -> Task | None:
    """The update that takes in another spec's revert or reopening."""
    undoing = missed_undoing(snapshot, spec)
    if not undoing:
        return None
    return _from_a_spec(snapshot, spec, f"the undoing of {undoing.ticket}", undoing.commit)


def for_a_blocker(snapshot: Snapshot, spec: str, is_source: Callable[[str], bool]) -> Task | None:
    """The update that brings another spec's latest landing that a ticket is waiting for alone."""
    lacking = {
        id_
        for name, id_ in snapshot.absent_blockers
        if name == spec and id_ in snapshot.merged and is_source(snapshot.landed_in[id_])
    }
    if not lacking:
        return None
    waits = map(snapshot.waiting_on, snapshot.unfinished(spec))
    due = [id_ for some in waits if lacking.issuperset(some) for id_ in some]
    if not due:
        return None
    latest = max(due, key=lambda id_: (snapshot.merged[id_][1], id_))
    return _from_a_spec(snapshot, spec, latest, snapshot.merged[latest][0])


def _from_a_spec(snapshot: Snapshot, spec: str, what: str, commit: str) -> Task:
    return Task.update(spec, f"Merge {what} into {snapshot.branches[spec]}", commit, "spec-update")
