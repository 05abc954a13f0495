"""Gating a commit that goes through no queue: a merge into the base, or a revert."""

from functools import partial

from tracker import disk
from tracker.attempts.lifecycle import Lifecycle
from tracker.errors import TrackerError
from tracker.execution.job import Job
from tracker.landing.gate import Gate
from tracker.landing.rejection import Rejection
from tracker.workflow.task import Task
from tracker.worktrees.environment import require_own_code


def gate_alone(lifecycle: Lifecycle, task: Task, commit: str) -> Rejection | None:
    """With no gate, it passes."""
    repository, options = lifecycle.repository, lifecycle.settings.run
    if not options.gate:
        return None
    require_own_code(repository, options)
    lock = repository.lock(f"accept-{task.spec}")
    with disk.locked(lock), lifecycle.pool(task.spec, "accept") as pool:
        # In a thread, so that Ctrl-C finds this one free to end the gate.
        job = Job(partial(Gate(pool, options).check, task, 1, commit), lambda: None)
        try:
            why = job.outcome()
        finally:
            job.stop()
            job.join()
    if isinstance(why, TrackerError):
        raise why
    return why
