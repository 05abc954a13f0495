"""Running the gate on the very tree that would land."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tracker import disk, logs
from tracker.execution.cancel import Cancel
from tracker.execution.command import Command, shell
from tracker.landing.rejection import Rejection
from tracker.settings import RunSettings
from tracker.workflow.task import Task
from tracker.worktrees.pool import Pool, WorktreeDeleted


class Gate:
    def __init__(self, pool: Pool, options: RunSettings) -> None:
        self._pool, self._command, self._serial = pool, options.gate, options.serial_gate
        # How many gates may run at once. With no command, none does, and all work passes.
        self.width = 0 if not options.gate else 1 if options.serial_gate else options.jobs

    def check(self, task: Task, attempt: int, commit: str, cancel: Cancel) -> Rejection | None:
        assert self._command
        log = logs.file(self._pool.repository, task.id, attempt, "gate")
        # A gate that was cancelled may still be writing to the last file of this name.
        log.unlink(missing_ok=True)
        command = shell(self._command, {"TRACKER_TICKET": task.id, "TRACKER_ATTEMPT": str(attempt)})
        with self._turn(cancel):
            with suppress(WorktreeDeleted):
                return self._run(task, commit, command, log, cancel)
            return self._run(task, commit, command, log, cancel)

    def _run(
        self, task: Task, commit: str, command: Command, log: Path, cancel: Cancel
    ) -> Rejection | None:
        pool = self._pool
        with pool.use(commit, in_checkout=task.needs_checkout) as space:
            if not pool.set_up(space, log, cancel, must_pass=False):
                reason = "`setup` failed on the tree to be landed"
                return Rejection.shown_by(log, reason, "gate-failed")
            complaint = pool.run(space, command, log, cancel=cancel).complaint
        reason = f"the gate {complaint}"
        return Rejection.shown_by(log, reason, "gate-failed") if complaint else None

    @contextmanager
    def _turn(self, cancel: Cancel) -> Iterator[None]:
        """Serial gates take turns across every run in the repository."""
        lock = self._pool.repository.lock("gate")
        with ExitStack() as stack:
            while self._serial:
                try:
                    stack.enter_context(disk.locked(lock, timeout=0.1))
                    break
                except TimeoutError:
                    cancel.check()
            cancel.check()
            yield
