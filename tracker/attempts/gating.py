"""Gating a commit that goes through no queue: a merge into the base, or a revert."""

from functools import partial

from tracker import disk, hints
from tracker.attempts.lifecycle import Lifecycle
from tracker.errors import TrackerError
from tracker.execution.job import Job
from tracker.landing.gate import Gate
from tracker.landing.rejection import Rejection
from tracker.project import Project
from tracker.settings import Settings
from tracker.workflow.task import Task
from tracker.worktrees.environment import require_own_code
from tracker.worktrees.pool import left_by
from tracker.worktrees.workspace import retire_all


def as_last_run(project: Project, spec: str, gate: str | None) -> Settings:
    """With no gate given or set, the spec's last run on this machine gives it."""
    last = hints.last_run(project.repository, spec)
    if gate or project.settings.run.gate:
        return project.settings.overridden(gate=gate)
    return project.settings.overridden(gate=last.gate, **last.gating)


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
        job = Job(partial(Gate(pool, options).check, task, 1, commit), lambda: None)
        try:
            why = job.outcome()
        finally:
            job.stop()
            job.join()
    if isinstance(why, TrackerError):
        raise why
    return why
