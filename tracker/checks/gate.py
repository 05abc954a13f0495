"""Running the gate on the very tree that would land."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path

from tracker import logs
from tracker.checks import feedback
from tracker.checks.built import Built
from tracker.checks.passes import Passes
from tracker.checks.result import Passed, Rejection
from tracker.journal.entry import Activity
from tracker.ledger.concern import Concern
from tracker.settings.schema import RunSettings
from tracker.system import disk
from tracker.system.cancel import Cancel
from tracker.system.command import Command, shell
from tracker.worktrees.pool import Pool, WorktreeDeleted

_FLAKY = Concern("gate-flaky", None, "it passed the gate only on a repeat")
# What each run of the gate happens inside, given its activity, its task and its name.
Timing = Callable[[Activity, str, str], AbstractContextManager[None]]


class Gate:
    def __init__(
        self, pool: Pool, options: RunSettings, timing: Timing = lambda *_: nullcontext()
    ) -> None:
        self._pool, self._options, self._timing = pool, options, timing
        self.owner, self.commands = pool.owner, pool.commands
        # In seconds, even if it was cancelled.
        self.longest = 0.0

    def check(
        self,
        built: Built,
        cancel: Cancel,
        name: str = "gate",
        *,
        activity: Activity = "gate",
        may_repeat: bool = True,
        covers: int = 1,
        afresh: bool = False,
    ) -> Passed | Rejection:
        """`covers` counts the candidates of a batch. Unless `afresh`, an earlier pass stands."""
        tested_as = built.tested_as or built.commit
        commands = self.commands.gate(tested_as), self.commands.setup(tested_as)
        if not commands[0]:
            return Passed()
        log = logs.file(self._pool.repository, built.id, built.attempt, name)
        # A gate that was cancelled may still be writing to the last file of this name.
        log.unlink(missing_ok=True)
        passes = Passes(self._pool.repository, built.commit, (*commands, self._options.copy))
        runs = 0 if afresh else passes.recall(built.id if built.ticket else None)
        if runs:
            disk.replace(log, b"The gate has passed on this very tree before.\n", durable=False)
            return _passed(runs)
        passes.forget()
        title = name if covers == 1 else f"{name} of {covers} tickets"
        timing = partial(self._timing, activity, built.id, title)
        most = 1 + self._options.gate_retries if may_repeat else 1
        with self._turn(cancel):
            while True:
                runs += 1
                try:
                    rejection = self._run(built, log, timing, cancel)
                except WorktreeDeleted:
                    rejection = self._run(built, log, timing, cancel)
                if not rejection:
                    passes.remember(built.stands_for or built.id, runs)
                    return _passed(runs)
                if runs == most:
                    return rejection
                log.replace(log.with_stem(f"{log.stem}-{runs}"))

    def _run(
        self,
        built: Built,
        log: Path,
        timing: Callable[[], AbstractContextManager[None]],
        cancel: Cancel,
    ) -> Rejection | None:
        pool = self._pool
        in_checkout = bool(built.ticket and built.ticket.needs_checkout)
        with pool.use(built.commit, in_checkout=in_checkout) as space:
            if not pool.set_up(
                built.id, space, log, cancel, must_pass=False, tested_as=built.tested_as
            ):
                reason = "`setup` failed on the tree to be landed"
                return Rejection(reason, feedback.of_gate(log), log, "gate-failed", in_setup=True)
            with timing(), self._measured():
                complaint = pool.run(space, self._command(built), log, cancel=cancel).complaint
        if complaint:
            return Rejection(f"the gate {complaint}", feedback.of_gate(log), log, "gate-failed")
        return None

    def _command(self, built: Built) -> Command:
        gate = self.commands.gate(built.tested_as or built.commit)
        assert gate
        env = {
            "TRACKER_TICKET": built.stands_for or built.id,
            "TRACKER_ATTEMPT": str(built.attempt),
        }
        command = shell(gate, env)
        return command._replace(timeout=self._options.gate_timeout, is_gate=True)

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


def _passed(runs: int) -> Passed:
    return Passed((_FLAKY,)) if runs > 1 else Passed()
