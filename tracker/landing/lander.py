"""Carries out the queue's steps for one branch: it builds, checks and publishes candidates."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from tracker.checks.built import Built
from tracker.checks.diff.reading import Reading
from tracker.checks.gate import Gate
from tracker.checks.result import CheckResult, Passed, Rejection, Unknown
from tracker.checks.stage import Stage
from tracker.checks.table import CHECKS, Check, Context, is_slow, sorted_out, verdict
from tracker.errors import InTheWay, Refused, TrackerError
from tracker.git.names import HEADS, Move, safe
from tracker.landing.candidate import Candidate
from tracker.landing.entry import QueueEntry
from tracker.landing.outcomes import InLine, Landed, LandingOutcome
from tracker.landing.publish import publish
from tracker.landing.queue import Build, Held, Leave, Publish, Queue, StartCheck
from tracker.landing.routes import ROUTES
from tracker.landing.ticket_files import TicketFiles
from tracker.landing.tip import Tip
from tracker.ledger.attempts import Attempts
from tracker.ledger.contents import Contents
from tracker.ledger.records import Record
from tracker.ledger.store import BranchMoved, Ledger
from tracker.settings import HOLDS
from tracker.settings.rules import Rules
from tracker.system.background import Background
from tracker.system.cancel import Cancel

QUEUED = "refs/tracker/queued/"


class News(NamedTuple):
    candidate: Candidate
    outcome: LandingOutcome
    is_own: bool = True


@dataclass
class _Parts:
    """The candidates of one entry, and what was last built of each."""

    candidates: Sequence[Candidate]
    builds: Sequence[Built] = field(default_factory=list)
    readings: dict[tuple[str, str], Reading] = field(default_factory=dict)


class _Withdrawn(Exception):
    """One entry of a batch cannot land after all, so nothing has."""

    def __init__(self, entry: QueueEntry, refusal: Refused) -> None:
        self.entry, self.refusal = entry, refusal


class Lander:
    def __init__(
        self, ledger: Ledger, rules: Rules, tip: Tip, gate: Gate, wake: Callable[[], None]
    ) -> None:
        """`wake` is called, from any thread, when `advance` may have something new to do."""
        self._ledger = ledger
        self._rules = rules
        self._tip = tip
        self._gate = gate
        self._wake = wake
        self._database = ledger.repository.database
        self._pin = f"{QUEUED}{safe(tip.spec)}/{gate.owner}"
        width = 1 if rules.run.serial_gate else rules.run.jobs
        self.queue = Queue(width if rules.run.may_gate else 0, rules.run.batch)
        # Whether the last `advance` ended because somebody else moved the branch.
        self.has_lost_a_race = False
        self._parts: dict[QueueEntry, _Parts] = {}
        self._checks: dict[tuple[QueueEntry, Stage], Background[CheckResult]] = {}
        self._cancelled: list[Background[CheckResult]] = []

    def add(
        self,
        *together: Candidate,
        is_own: bool = True,
        is_joined: bool = False,
    ) -> QueueEntry:
        """Queue candidates of one route that land together, in this order, or not at all."""
        first, ids = together[0], {it.id for it in together}
        stages = {check.stage for check in self._checks_of(first)}
        if all(it.is_work_checked(self._rules) for it in together):
            stages.discard("work")
        if first.is_judged:
            stages.add("judge")
        entry = QueueEntry(
            first.id,
            stages,
            needs={id_ for it in together for id_ in it.needs} - ids,
            hold=min(self._rules.run.hold, ROUTES[first.route].hold, key=HOLDS.index),
            accepted=None if first.accepted is None else {*first.accepted},
            is_own=is_own,
            is_joined=is_joined,
            is_alone=any(it.needs_checkout for it in together),
        )
        self._parts[entry] = _Parts(together)
        self.queue.add(entry, time.monotonic())
        return entry

    def judged(self, id_: str, said: Passed, files: TicketFiles) -> None:
        if entry := self.queue.entries.get(id_):
            ticket = files.catalog.tickets.get(id_)
            self.queue.checked(entry, "judge", sorted_out(said, ticket, self._rules))
            self._wake()

    def drop(self, id_: str) -> None:
        self.queue.remove(id_)
        self._cancel_unwanted()

    def _first_of(self, entry: QueueEntry) -> Candidate:
        return self._parts[entry].candidates[0]

    def advance(self, files: TicketFiles, *, expects_more: bool = False) -> Iterator[News]:
        """Do all that can be done without waiting, and tell what becomes of each candidate."""
        self.has_lost_a_race = False
        yield from self._collect()
        while self._parts:
            step = self.queue.next_step(
                self._tip.read(), time.monotonic(), expects_more=expects_more
            )
            self._cancel_unwanted()
            match step:
                case None:
                    self._parts = {it: self._parts[it] for it in self.queue.entries.values()}
                    return
                case Build(entry, parent):
                    self.queue.built(entry, self._build(entry, files, parent))
                case StartCheck(entry, stage):
                    yield from self._start(entry, stage, files)
                case Leave(entry, why):
                    yield from self._left(entry, why)
                case Publish(batch):
                    try:
                        yield from self._publish(batch, files)
                    except BranchMoved:
                        # That move may change what is wanted, so the caller looks first.
                        self.has_lost_a_race = True
                        self._wake()
                        return

    def close(self) -> None:
        self.queue.entries.clear()
        self._cancel_unwanted()
        for check in self._cancelled:
            check.join()
        # If this fails, the next lander takes the ref over.
        with suppress(TrackerError, OSError):
            pinned = self._database.ref(self._pin) if self._rules.run.may_gate else None
            if pinned:
                self._database.delete({self._pin: pinned})

    def _build(self, entry: QueueEntry, files: TicketFiles, parent: str) -> str | Rejection:
        builds: list[Built] = []
        for candidate in self._parts[entry].candidates:
            built = candidate.build(files, parent)
            if isinstance(built, Rejection):
                return built
            builds.append(built)
            parent = built.commit
        self._parts[entry].builds = builds
        # What another clone's worker should hear of is for that clone to land.
        entry.may_answer = builds[0].may_answer or not entry.is_own
        if "batch" in entry.stages:
            # One ref keeps `git gc` off every commit that waits, as each holds those ahead of it.
            self._database.swap(Move(self._pin, self._database.ref(self._pin), parent), None)
        return parent

    def _checks_of(self, candidate: Candidate) -> list[Check]:
        checks = (CHECKS[name] for name in ROUTES[candidate.route].checks)
        return [check for check in checks if check.is_on(self._rules)]

    def _start(self, entry: QueueEntry, stage: Stage, files: TicketFiles) -> Iterator[News]:
        parts = self._parts[entry]
        checks = [it for it in self._checks_of(self._first_of(entry)) if it.stage == stage]
        builds = parts.builds[-1:] if stage in ("batch", "after") else _all_of(parts.builds)
        # A new worktree would need `setup`, and those of cancelled gates are about to be free.
        ending = list(self._cancelled) if self._gate.commands.setup(builds[-1].commit) else []
        given = files.project, files.catalog, self._rules, self._gate
        context = Context(*given, Cancel(), entry.covers, entry.since, parts.readings)

        def in_background(cancel: Cancel) -> CheckResult:
            for check in ending:
                check.join()
            return verdict(checks, builds, context._replace(cancel=cancel))

        if any(is_slow(checks, it, context) for it in builds):
            self._checks[entry, stage] = Background(in_background, self._wake)
        else:
            yield from self._checked(entry, stage, verdict(checks, builds, context))

    def _collect(self) -> Iterator[News]:
        self._cancel_unwanted()
        for entry, stage in [key for key, check in self._checks.items() if check.is_done]:
            outcome = self._checks.pop((entry, stage)).outcome()
            result = Unknown(outcome) if isinstance(outcome, TrackerError) else outcome
            yield from self._checked(entry, stage, result)

    def _checked(self, entry: QueueEntry, stage: Stage, result: CheckResult) -> Iterator[News]:
        self.queue.checked(entry, stage, result)
        if stage == "work" and isinstance(result, Passed):
            yield News(self._first_of(entry), InLine(*result), entry.is_own)

    def _cancel_unwanted(self) -> None:
        for entry, stage in list(self._checks):
            if self.queue.entries.get(entry.id) is not entry or not entry.is_running(stage):
                check = self._checks.pop((entry, stage))
                check.stop()
                self._cancelled = [it for it in self._cancelled if not it.is_done] + [check]

    def _left(self, entry: QueueEntry, why: Rejection | Unknown | Held) -> Iterator[News]:
        for candidate in self._parts.pop(entry).candidates:
            outcome: LandingOutcome = why.error if isinstance(why, Unknown) else why
            if isinstance(why, Held) and entry.is_own:
                try:
                    candidate.hold(Attempts(self._ledger), self._rules, Passed(*why))
                except Refused as refusal:
                    outcome = refusal
            yield News(candidate, outcome, entry.is_own)

    def _publish(self, batch: Sequence[QueueEntry], files: TicketFiles) -> Iterator[News]:
        try:
            self._move(batch, files)
        except _Withdrawn as withdrawn:
            self.queue.remove(withdrawn.entry.id)
            yield from self._left(withdrawn.entry, Unknown(withdrawn.refusal))
        except InTheWay as error:
            if len(batch) > 1:
                self.queue.split(batch)
            else:
                self.queue.remove(batch[0].id)
                yield from self._left(batch[0], Unknown(error))
        else:
            self.queue.landed(batch)
            for entry, candidate, built in [*self._each(batch)]:
                self._parts.pop(entry, None)
                yield News(candidate, Landed(built.commit), entry.is_own)

    def _move(self, batch: Sequence[QueueEntry], files: TicketFiles) -> None:
        parts = [*self._each(batch)]
        first, last = parts[0][1], parts[-1][2]
        move = Move(HEADS + self._tip.branch, batch[0].parent, last.commit)
        why = ", ".join(candidate.summary for _, candidate, _ in parts)

        def effect(ledger: Contents) -> list[Record]:
            now, records = self._ledger.now(), list[Record]()
            if self._database.ref(move.ref) not in (move.old, move.new):
                raise BranchMoved
            for entry, candidate, built in parts:
                try:
                    records += candidate.records(ledger, now, built, entry.found(batch[-1]))
                except Refused as refusal:
                    raise _Withdrawn(entry, refusal) from refusal
            return records

        # Without a remote the branch moves first, and a kill just then must not lose a concern.
        for entry, candidate, _ in [] if self._ledger.is_shared else parts:
            if concerns := entry.found(batch[-1]).concerns:
                candidate.flag(Attempts(self._ledger), concerns)
        with ExitStack() as stack:
            edited: list[str] = []
            for _, candidate, built in parts:
                edited += stack.enter_context(candidate.publishing(files, built, move))
            publish(self._ledger, first.route, move, why, effect, edited)

    def _each(self, batch: Sequence[QueueEntry]) -> Iterator[tuple[QueueEntry, Candidate, Built]]:
        for entry in batch:
            parts = self._parts[entry]
            for candidate, built in zip(parts.candidates, parts.builds, strict=True):
                yield entry, candidate, self._with_tests(parts, built)

    def _with_tests(self, parts: _Parts, built: Built) -> Built:
        reading = parts.readings.get(
            (built.without_work or "", self._database.tree_of(built.commit))
        )
        carried = (self._with_tests(parts, it) for it in built.carried)
        return built._replace(tests=reading.new_tests if reading else (), carried=(*carried,))


def _all_of(builds: Sequence[Built]) -> list[Built]:
    return [one for built in builds for one in (*built.carried, built)]
