"""Running the gate on the very tree that would land."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from tracker import disk, logs
from tracker.execution.cancel import Cancel
from tracker.execution.command import shell
from tracker.landing.rejection import Rejection
from tracker.project import Project
from tracker.worktrees.pool import Pool


class Gate:
    def __init__(self, project: Project, pool: Pool) -> None:
        options = project.settings.run
        assert options.gate
        self._repository = project.repository
        self._pool = pool
        self._command = options.gate
        self._serial = options.serial_gate
        # How many gates may run at once.
        self.width = 1 if options.serial_gate else options.jobs

    def check(
        self, ticket: str, attempt: int, commit: str, cancel: Cancel, in_checkout: bool
    ) -> Rejection | None:
        log = logs.file(self._repository, ticket, attempt, "gate")
        # A gate that was called off may still be writing to the last file of this name.
        log.unlink(missing_ok=True)
        command = shell(self._command, {"TRACKER_TICKET": ticket, "TRACKER_ATTEMPT": str(attempt)})
        with self._turn(cancel), self._pool.lend(commit, in_checkout=in_checkout) as space:
            if not self._pool.prepare(space, log, cancel, must_pass=False):
                return Rejection.shown_by(
                    log, "`setup` failed on the tree to be landed", "gate-failed"
                )
            complaint = self._pool.run(space, command, log, cancel).complaint
        return (
            Rejection.shown_by(log, f"the gate {complaint}", "gate-failed") if complaint else None
        )

    @contextmanager
    def _turn(self, cancel: Cancel) -> Iterator[None]:
        """Serial gates take turns across every run in the repository."""
        with ExitStack() as stack:
            while self._serial:
                try:
                    stack.enter_context(disk.locked(self._repository.lock("gate"), timeout=0.1))
                    break
                except TimeoutError:
                    cancel.check()
            cancel.check()
            yield
