"""The landing queue. It has no I/O and no clock: entries and results come in, and steps go out.

Each entry is built on the one ahead of it, and the gate runs on the last commit of each batch. The
gates of several batches run at once. A result counts only when the batch's parent is the real tip.
So what lands is exactly what passed, and nothing is blamed for an entry that never landed.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tracker.checks.result import CheckResult, Passed, Rejection, Unknown
from tracker.checks.stage import Stage
from tracker.errors import Refused
from tracker.landing.entry import QueueEntry
from tracker.ledger.concern import Concern

# In seconds: how long a batch that is not full waits for each further entry.
LINGER = 1.0
# After so many failed gates in a row the tip is probably red, and halving would find nothing.
_PROBABLY_RED = 2


class Held(NamedTuple):
    concerns: tuple[Concern, ...]
    remarks: tuple[Concern, ...] = ()


class Build(NamedTuple):
    """Answer with `built`."""

    entry: QueueEntry
    parent: str


class StartCheck(NamedTuple):
    """Answer with `checked`, unless the entry no longer `is_running` that stage."""

    entry: QueueEntry
    stage: Stage


class Publish(NamedTuple):
    """Answer with `landed`, `remove` or `split`, or with nothing if the tip has moved."""

    batch: Sequence[QueueEntry]


class Leave(NamedTuple):
    """The entry has left the queue without landing."""

    entry: QueueEntry
    why: Rejection | Unknown | Held


QueueStep = Build | StartCheck | Publish | Leave


def first_half(batch: Sequence[QueueEntry]) -> Sequence[QueueEntry]:
    """What to gate next of a batch that has failed. If that passes, the fault is in the rest."""
    return batch[: len(batch) // 2]


class Queue:
    def __init__(self, width: int, batch_size: int) -> None:
        """`width` is how many gates may run at once. With no gate it is 0."""
        self._width, self._batch_size = width, batch_size
        self.entries: dict[str, QueueEntry] = {}
        # False while it is another clone's turn to start gates.
        self.leads = True
        self._leaving: deque[Leave] = deque()
        self._last_added = 0.0
        # The entries that have failed a gate, and how many did since the last landing.
        self._suspects: set[str] = set()
        self._failures = 0

    def add(self, entry: QueueEntry, now: float) -> None:
        if entry.id in self._suspects and not entry.is_joined:
            entry.is_alone = True
        self.entries.pop(entry.id, None)
        self.entries[entry.id], self._last_added = entry, now

    def remove(self, id_: str) -> None:
        """Take an entry out unlanded. Those that need it go too, through no fault of theirs."""
        self._leaving = deque(it for it in self._leaving if it.entry.id != id_)
        if not self.entries.pop(id_, None):
            return
        for entry in [it for it in self.entries.values() if id_ in it.needs]:
            why = Refused("not-ready", f"it needs {id_}, which has not landed")
            leave = self._leave(entry, Unknown(why))
            self._leaving.append(leave)

    def built(self, entry: QueueEntry, result: str | Rejection) -> None:
        entry.built = result

    def checked(self, entry: QueueEntry, stage: Stage, result: CheckResult) -> None:
        entry.results[stage] = result
        if stage == "work":
            # It joins the line at the back, so that no gate under way is in vain.
            self.entries[entry.id] = self.entries.pop(entry.id)

    def landed(self, batch: Sequence[QueueEntry]) -> None:
        self._failures = 0
        for entry in batch:
            del self.entries[entry.id]

    def split(self, batch: Sequence[QueueEntry]) -> None:
        """Have each entry of a batch that could not be published try alone."""
        for entry in batch:
            entry.is_alone = True
            entry.forget_build()

    def built_on(self, tip: str) -> dict[str, list[QueueEntry]]:
        """For each commit that may yet land on the tip as it is: the entries that it holds."""
        held: dict[str, list[QueueEntry]] = {tip: []}
        for entry in self.entries.values():
            has_failed = entry.own_failure or entry.failure_at("batch") or entry.will_stay_out
            if isinstance(entry.built, str) and entry.parent in held and not has_failed:
                held[entry.built] = [*held[entry.parent], entry]
        return held

    def next_step(self, tip: str, now: float, *, expects_more: bool = False) -> QueueStep | None:
        """None if there is nothing to do until a check ends, or something else changes."""
        if self._leaving:
            return self._leaving.popleft()
        may_linger = expects_more and now - self._last_added < LINGER
        return self._check_work(tip) or self._decide(tip) or self._look_ahead(tip, may_linger)

    def _check_work(self, tip: str) -> QueueStep | None:
        """The checks that come before an entry joins the line. They have a width of their own."""
        running = sum(entry.is_running("work") for entry in self.entries.values())
        for entry in self.entries.values():
            if entry.has_passed("work") or entry.is_running("work"):
                continue
            if failure := entry.own_failure:
                return self._leave(entry, failure)
            if running < max(self._width, 1) and self.entries.keys().isdisjoint(entry.needs):
                return _start(entry, "work") if entry.built else _build(entry, tip)
        return None

    def _line(self) -> Iterator[QueueEntry]:
        """In the order that they would land. One that cannot yet is passed over."""
        ahead: set[str] = set()
        for entry in self.entries.values():
            has_needs = all(id_ in ahead or id_ not in self.entries for id_ in entry.needs)
            if has_needs and entry.has_passed("work"):
                yield entry
                if not (entry.is_out or entry.will_stay_out or entry.failure_at("batch")):
                    ahead.add(entry.id)

    def _decide(self, tip: str) -> QueueStep | None:
        """The fate of the first entry or the first batch, if that is known."""
        parent, batch = tip, list[QueueEntry]()
        for entry in self._line():
            if entry.parent != parent:
                return None
            if entry.is_out:
                if batch and not (entry.is_joined and entry.will_go_back):
                    continue
                return self._leave(entry, entry.own_failure or _kept_out(entry))
            assert isinstance(entry.built, str)
            batch.append(entry)
            if entry.covers:
                return self._conclude(batch)
            parent = entry.built
        return None

    def _conclude(self, batch: Sequence[QueueEntry]) -> QueueStep | None:
        """A batch that has a failure or a hold is left for `_look_ahead` to divide."""
        last, is_one = batch[-1], len(batch) == 1
        is_joined = all(entry.is_joined for entry in batch)
        if failure := last.failure_at("batch") or last.failure_at("after"):
            if is_joined:
                return self._failed_together(batch, failure)
            if last.has_passed("batch"):
                return self._leave(last, failure)
            return self._failed_gate(last, failure) if is_one else None
        if not (last.has_passed("batch") and all(it.has_passed("build") for it in batch)):
            return None
        if last.is_due("after"):
            return _start(last, "after")
        if not (last.has_passed("after") and all(it.has_passed("judge") for it in batch)):
            return None
        compared = last.results.get("after")
        if isinstance(compared, Passed) and compared.concerns and not (is_one or is_joined):
            # Only a gate of its own shows whose they are.
            self.split(batch)
            return None
        for entry in batch:
            if entry.is_due("last"):
                return _start(entry, "last")
        if not all(entry.has_passed("last") for entry in batch):
            return None
        if any(entry.will_stay_out for entry in batch):
            return self._leave(last, _kept_out(last)) if is_one else None
        return Publish(batch)

    def _look_ahead(self, tip: str, may_linger: bool) -> QueueStep | None:
        """Build the line in order, and start a gate wherever a batch ends."""
        if not self.leads:
            return None
        parent, batch, running = tip, list[QueueEntry](), 0
        joined = [it for it in self.entries.values() if it.is_joined]
        if not all(it.has_passed("work") for it in joined):
            return None
        for entry in self._line():
            if running and running >= self._width:
                return None
            if entry.parent != parent:
                self._forget_behind(entry)
                return _build(entry, parent)
            if isinstance(entry.built, str) and entry.is_due("build"):
                return _start(entry, "build")
            if entry.is_out:
                continue
            assert isinstance(entry.built, str)
            is_alone = entry.is_alone or entry.will_stay_out
            if batch and is_alone:
                return self._gate(batch)
            batch.append(entry)
            has_failed = bool(entry.failure_at("batch"))
            if has_failed and max(len(batch), entry.covers) > 1:
                # Nothing is built further until it is known whose fault that is.
                self._forget_behind(entry)
                return None if running or len(batch) == 1 else self._gate(first_half(batch))
            if not (has_failed or entry.will_stay_out):
                parent = entry.built
            if entry.covers:
                batch = []
                running += entry.is_running("batch")
            elif is_alone or self._is_full(batch):
                return self._gate(batch)
        if batch and not running and not (may_linger and self._width):
            return self._gate(batch)
        return None

    def _is_full(self, batch: Sequence[QueueEntry]) -> bool:
        size = 1 if self._failures >= _PROBABLY_RED else self._batch_size
        return bool(self._width) and len(batch) >= size and not batch[-1].is_joined

    def _gate(self, batch: Sequence[QueueEntry]) -> QueueStep:
        batch[-1].covers, batch[-1].since = len(batch), batch[0].parent
        return _start(batch[-1], "batch")

    def _failed_gate(self, entry: QueueEntry, why: Rejection | Unknown) -> Leave:
        if isinstance(why, Rejection):
            self._suspects.add(entry.id)
            self._failures += 1
            why = why._replace(tip=entry.parent)
        return self._leave(entry, why)

    def _failed_together(self, batch: Sequence[QueueEntry], why: Rejection | Unknown) -> Leave:
        why = why._replace(tip=batch[0].parent) if isinstance(why, Rejection) else why
        first, *rest = (self._leave(entry, why) for entry in batch)
        self._leaving += rest
        return first

    def _leave(self, entry: QueueEntry, why: Rejection | Unknown | Held) -> Leave:
        self.remove(entry.id)
        return Leave(entry, why)

    def _forget_behind(self, entry: QueueEntry) -> None:
        for behind in reversed(self.entries.values()):
            if behind is entry:
                return
            if behind.has_passed("work"):
                behind.forget_build()


def _kept_out(entry: QueueEntry) -> Rejection | Held:
    found = entry.found()
    if not entry.will_go_back:
        return Held(*found)
    codes = ", ".join(dict.fromkeys(it.code for it in found.concerns))
    return Rejection(f"it raises concerns: {codes}", cause="concerns", concerns=found.concerns)


def _build(entry: QueueEntry, parent: str) -> Build:
    entry.forget_build()
    entry.parent = parent
    return Build(entry, parent)


def _start(entry: QueueEntry, stage: Stage) -> StartCheck:
    entry.results[stage] = None
    return StartCheck(entry, stage)
