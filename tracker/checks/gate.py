"""Running the gate on the very tree that would land."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from pathlib import Path

from tracker import logs
from tracker.checks import feedback
from tracker.checks.passes import Passes
from tracker.checks.rejection import Rejection
from tracker.settings.schema import RunSettings
from tracker.system import disk
from tracker.system.cancel import Cancel
from tracker.system.command import Command, shell
from tracker.workflow.task import Task
from tracker.worktrees.pool import Pool, WorktreeDeleted

SETUP_FAILED = "`setup` failed on the tree to be landed"


class Gate:
    def __init__(self, pool: Pool, options: RunSettings) -> None:
        self._pool, self._options = pool, options
        # How many gates may run at once. With no command, none does, and all work passes.
        self.width = 0 if not options.gate else 1 if options.serial_gate else options.jobs
        # The commits on which it passed only at a repeat.
        self.flaky: set[str] = set()
        # In seconds, even if it was cancelled.
        self.longest = 0.0

    def check(
        self,
        task: Task,
        attempt: int,
        commit: str,
        cancel: Cancel,
        stage: str = "gate",
        *,
        may_repeat: bool = True,
        covers: int = 1,
        afresh: bool = False,
    ) -> Rejection | None:
        """`covers` counts the tasks of a batch. Unless `afresh`, an earlier pass stands."""
        assert self._options.gate
        log = logs.file(self._pool.repository, task.id, attempt, stage)
        # A gate that was cancelled may still be writing to the last file of this name.
        log.unlink(missing_ok=True)
        passes = Passes(self._pool.repository, self._options, commit)
        if not afresh and (runs := passes.recall(task.id if task.ticket else None)):
            disk.replace(log, b"The gate has passed on this very tree before.\n", durable=False)
            self.flaky |= {commit} if runs > 1 else set()
            return None
        passes.forget()
        name = stage if covers == 1 else f"{stage} of {covers} tickets"
        ticket = task.stands_for or task.id
        env = {"TRACKER_TICKET": ticket, "TRACKER_ATTEMPT": str(attempt)}
        command = shell(self._options.gate, env)
        command = command._replace(timeout=self._options.gate_timeout, is_gate=True)
        run = partial(self._run, task, name, commit, command, log, cancel)
        with self._turn(cancel):
            for retry in count(1):
                try:
                    why = run()
                except WorktreeDeleted:
                    why = run()
                if not why or retry > self._options.gate_retries * may_repeat:
                    break
                log.replace(log.with_stem(f"{log.stem}-{retry}"))
        if not why:
            passes.remember(ticket, retry)
            self.flaky |= {commit} if retry > 1 else set()
        return why

    def _run(
        self, task: Task, name: str, commit: str, command: Command, log: Path, cancel: Cancel
    ) -> Rejection | None:
        pool = self._pool
        with pool.use(commit, in_checkout=task.needs_checkout) as space:
            if pool.set_up(task.id, space, log, cancel, must_pass=False):
                with pool.timing(task.id, name), self._measured():
                    complaint = pool.run(space, command, log, cancel=cancel).complaint
                reason = complaint and f"the gate {complaint}"
            else:
                reason = SETUP_FAILED
        return Rejection(reason, feedback.of_gate(log), log, "gate-failed") if reason else None

    @contextmanager
    def _measured(self) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        finally:
            self.longest = max(self.longest, time.monotonic() - began)

    @contextmanager
    def _turn(self, cancel: Cancel) -> Iterator[None]:
        """Serial gates take turns across every run in the repository."""
        lock = self._pool.repository.lock("gate")
        with ExitStack() as stack:
            while self._options.serial_gate:
                try:
                    stack.enter_context(disk.locked(lock, timeout=0.1))
                    break
                except TimeoutError:
                    cancel.check()
            cancel.check()
            yield
