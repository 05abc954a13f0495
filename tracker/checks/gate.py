"""Running the gate on the very tree that would land."""

import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path

from tracker import logs
from tracker.checks import feedback
from tracker.checks.built import Built
from tracker.checks.passes import Gated, Passes
from tracker.checks.result import Passed, Rejection
from tracker.checks.results.collecting import collector
from tracker.checks.results.model import Results
from tracker.errors import quoted, some_of
from tracker.journal.entry import Activity
from tracker.ledger.concern import Concern
from tracker.secrets.known import secrets_of
from tracker.settings.schema import RunSettings
from tracker.system import disk
from tracker.system.cancel import Cancel
from tracker.system.command import Command, shell
from tracker.worktrees.pool import Pool, WorktreeDeleted

_RUNS_TESTS = re.compile(
    r"\b(?:python[\d.]*|pytest|tox|nox|uv|node|p?npm|npx|yarn|jest|vitest|go|cargo|mvnw?|gradlew?"
    r"|make|just|task)\b|(?:^|\s)(?:\./|(?:ba)?sh \w)"
)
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
        # Unlike a pass, a failure is not kept for later runs: a person may mend the machine.
        self._failures: dict[str, Gated] = {}
        # Several candidates may ask about one parent.
        self._one_at_a_time = defaultdict[str, threading.Lock](threading.Lock)

    def check(
        self, built: Built, cancel: Cancel, *, covers: int = 1, afresh: bool = False
    ) -> Passed | Rejection:
        """`covers` counts the candidates of a batch. Unless `afresh`, an earlier pass stands."""
        if not self.commands.gate(built.commit):
            return Passed()
        log, known = self._log(built, "gate"), self.recall(built)
        if known and not (known.complaint or afresh):
            disk.replace(log, b"The gate has passed on this very tree before.\n", durable=False)
            return _passed(known)
        title = "gate" if covers == 1 else f"gate of {covers} tickets"
        # The same tests on the same tree, with another outcome, are flaky too.
        failed = (known and not afresh and known.results.having("failed")) or None
        with self._turn(cancel):
            for run in range(1, self._options.gate_retries + 2):
                gated, rejection = self._run(built, log, cancel, "gate", title, failed)
                if not rejection:
                    return _passed(gated)
                failed = gated.results.having("failed")
                if run <= self._options.gate_retries:
                    log.replace(log.with_stem(f"{log.stem}-{run}"))
        assert rejection
        return rejection

    def outcome(
        self,
        built: Built,
        cancel: Cancel,
        name: str,
        *,
        activity: Activity = "gate",
        afresh: bool = False,
    ) -> Gated:
        """How the gate goes on a tree that is only tried. A failure is not repeated either."""
        with self._one_at_a_time[self._passes(built).key]:
            if known := None if afresh else self.recall(built):
                return known
            with self._turn(cancel):
                return self._run(built, self._log(built, name), cancel, activity, name)[0]

    def recall(self, built: Built) -> Gated | None:
        """A gate may test only the ticket that it is told of, so a ticket needs its own run."""
        passes = self._passes(built)
        known = self._failures.get(passes.key) or passes.recall()
        return known if known and (not built.ticket or known.task == built.id) else None

    def may_give_results(self, commit: str) -> bool:
        is_likely = _RUNS_TESTS.search(self.commands.gate(commit) or "")
        return bool(self._options.results or (is_likely and self.commands.has_tests(commit)))

    def _passes(self, built: Built) -> Passes:
        tested_as, options = built.tested_as or built.commit, self._options
        commands = self.commands.gate(tested_as), self.commands.setup(tested_as)
        return Passes(
            self._pool.repository, built.commit, (*commands, options.copy, options.results)
        )

    def _log(self, built: Built, name: str) -> Path:
        log = logs.file(self._pool.repository, built.id, built.attempt, name)
        # A gate that was cancelled may still be writing to the last file of this name.
        log.unlink(missing_ok=True)
        return log

    def _run(
        self,
        built: Built,
        log: Path,
        cancel: Cancel,
        activity: Activity,
        title: str,
        flaky: list[str] | None = None,
    ) -> tuple[Gated, Rejection | None]:
        timing = partial(self._timing, activity, built.id, title)
        try:
            results, rejection = self._in_a_worktree(built, log, timing, cancel)
        except WorktreeDeleted:
            results, rejection = self._in_a_worktree(built, log, timing, cancel)
        gated = Gated(built.stands_for or built.id, "", results, flaky)
        if rejection:
            line = feedback.first_failure(log)
            complaint = f"{rejection.reason}: {quoted(line)}" if line else rejection.reason
            gated = gated._replace(complaint=complaint, in_setup=rejection.in_setup)
        passes = self._passes(built)
        if rejection:
            self._failures[passes.key] = gated
            passes.forget()
        else:
            self._failures.pop(passes.key, None)
            passes.remember(gated)
        return gated, rejection

    def _in_a_worktree(
        self,
        built: Built,
        log: Path,
        timing: Callable[[], AbstractContextManager[None]],
        cancel: Cancel,
    ) -> tuple[Results, Rejection | None]:
        pool = self._pool
        in_checkout = bool(built.ticket and built.ticket.needs_checkout)
        with pool.use(built.commit, in_checkout=in_checkout) as space:
            if not pool.set_up(
                built.id, space, log, cancel, must_pass=False, tested_as=built.tested_as
            ):
                reason = "`setup` failed on the tree to be landed"
                evidence = feedback.of_gate(log)
                return Results(), Rejection(reason, evidence, log, "gate-failed", in_setup=True)
            with collector(pool.repository, space.tree, self._options.results) as collecting:
                command = collecting.fitted(self._command(built))
                with timing(), self._measured():
                    complaint = pool.run(space, command, log, cancel=cancel).complaint
                results = collecting.results(log, secrets_of(pool.repository).mask)
        if not complaint:
            return results, None
        failed = results.having("failed")
        reason = f"the gate {complaint}" + (f", in {some_of(failed, 2)}" if failed else "")
        evidence = feedback.of_gate(log, results)
        return results, Rejection(reason, evidence, log, "gate-failed", results=results)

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


def _passed(gated: Gated) -> Passed:
    if gated.flaky is None:
        return Passed()
    named = f", after {some_of([*map(quoted, gated.flaky)], 3)} had failed" if gated.flaky else ""
    return Passed((Concern("gate-flaky", None, f"it passed the gate only on a repeat{named}"),))
