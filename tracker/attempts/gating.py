"""Gating a commit that goes through no queue: a merge into the base, or a revert."""

from functools import partial

from tracker.attempts.lifecycle import Lifecycle
from tracker.checks.gate import Gate
from tracker.checks.rejection import Rejection
from tracker.errors import TrackerError
from tracker.system import disk
from tracker.system.background import Background
from tracker.workflow.task import Task
from tracker.worktrees.environment import require_own_code
from tracker.worktrees.pool import left_by
from tracker.worktrees.workspace import retire_all


def gate_alone(lifecycle: Lifecycle, task: Task, commit: str) -> Rejection | None:
    """With no gate, it passes."""
    repository, options = lifecycle.repository, lifecycle.settings.run
    if not options.gate:
        return None
    require_own_code(repository, options)
    lock = repository.lock(f"accept-{task.spec}")
    with disk.locked(lock), lifecycle.pool(task.spec, "accept") as pool:
        retire_all(repository, left_by(repository, task.spec, "accept"))
        # In a thread, so that Ctrl-C finds this one free to end the gate.
        job = Background(partial(Gate(pool, options).check, task, 1, commit), lambda: None)
        try:
            why = job.outcome()
        finally:
            job.stop()
            job.join()
    if isinstance(why, TrackerError):
        raise why
    return why
