"""The landing queue. Each task is merged onto the landing ahead of it, and a gate runs on the last
landing of each batch. The gates of several batches run at once.

A result counts only when the batch's parent is the real tip. So what lands is exactly what passed,
and no task is blamed for the code of one that was ahead of it and never landed.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile

from tracker.checks.gate import Gate
from tracker.checks.rejection import Rejection
from tracker.errors import TrackerError
from tracker.git.branches import InTheWay
from tracker.git.names import Move, safe
from tracker.landing.build import Landing, build
from tracker.landing.entry import Entry, Held, Outcome, Withdrawn
from tracker.landing.inspection import inspect
from tracker.landing.ticket_files import TicketFiles
from tracker.landing.tip import Tip
from tracker.ledger.concern import Concern
from tracker.ledger.store import BranchMoved
from tracker.settings.schema import Settings
from tracker.system.background import Background
from tracker.system.cancel import Cancel
from tracker.tickets.catalog import Catalog

QUEUED = "refs/tracker/queued/"
_FLAKY = Concern("gate-flaky", None, "it passed the gate only on a repeat")
# In seconds: how long a batch that is not full waits for each further task.
_LINGER = 1.0
Batch = Mapping[Entry, tuple[Concern, ...]]


class Queue:
    def __init__(
        self,
        tip: Tip,
        owner: str,
        gate: Gate,
        settings: Settings,
        land: Callable[[Batch, Catalog], None],
        wake: Callable[[], None],
    ) -> None:
        self._tip, self.gate, self._land, self._wake = tip, gate, land, wake
        self._settings = settings
        self._database, self._ref = tip.repository.database, f"{QUEUED}{safe(tip.spec)}/{owner}"
        self.entries: dict[str, Entry] = {}
        # False while it is another clone's turn to start gates.
        self.leads = True
        self._cancelled: list[Background[Rejection | None]] = []
        self._last_added = 0.0
        # The tasks that have failed a gate, and how many did since the last landing.
        self._suspects: set[str] = set()
        self._failures = 0

    def add(self, entry: Entry) -> None:
        entry.is_alone = entry.task.id in self._suspects or entry.task.needs_checkout
        self.drop(entry.task.id)
        self.entries[entry.task.id], self._last_added = entry, time.monotonic()

    def drop(self, id_: str) -> None:
        if entry := self.entries.pop(id_, None):
            self._forget(entry)

    def advance(
        self, files: TicketFiles, *, expects_more: bool = False
    ) -> Iterator[tuple[Entry, Outcome]]:
        """Do all that can be done without waiting, and give each task that leaves the queue."""
        is_due = not expects_more or time.monotonic() - self._last_added >= _LINGER
        while self.entries:
            self._speculate(files, self._tip.read(), is_due)
            if not (decided := self._decided()):
                return
            leaving = self._conclude(files, decided)
            for entry, _ in leaving:
                self.drop(entry.task.id)
            yield from leaving

    def close(self) -> None:
        for id_ in list(self.entries):
            self.drop(id_)
        for job in self._cancelled:
            job.join()
        # If this fails, the next queue takes the ref over.
        with suppress(TrackerError, OSError):
            if pinned := self._database.ref(self._ref):
                self._database.delete({self._ref: pinned})

    def _speculate(self, files: TicketFiles, parent: str, is_due: bool) -> None:
        """Build the landings in order, and start a gate wherever a batch ends."""
        batch, running = list[Entry](), 0
        # After two failures in a row the tip is probably red, and halving would find nothing.
        size = self._settings.run.batch if self._failures < 2 else 1
        for entry in self.entries.values():
            if entry.parent != parent:
                if not self.leads:
                    return
                self._rebuild(entry, files, parent)
            entry.poll()
            if not isinstance(entry.built, Landing):
                continue
            is_held = self._holds(entry)
            if batch and (is_held or entry.is_alone):
                running, batch = running + self._start(batch), []
            if running >= (self.gate.width or 1):
                return
            batch.append(entry)
            if entry.failure and (len(batch) > 1 or (running and entry.covers > 1)):
                # Its fault is in the first half if that fails too, and else in the second.
                self._forget_behind(entry)
                self._start(batch[: len(batch) // 2] if not running else [])
                return
            # Nothing is built on a landing that has failed, or will be held.
            parent = parent if entry.failure or is_held else entry.built.commit
            is_full = self.gate.width and len(batch) >= size
            if is_full or is_held or entry.is_alone or entry.covers:
                running, batch = running + self._start(batch), []
        if not running and (is_due or not self.gate.width):
            self._start(batch)

    def _start(self, batch: Sequence[Entry]) -> bool:
        """Gate a batch unless that has been done, and say whether its gate is running."""
        if batch and self.leads and not (last := batch[-1]).covers:
            last.covers, last.has_passed = len(batch), not self.gate.width
            task, number, commit = last.task, last.attempt.number, last.landing.commit
            # A new worktree would need `setup`, and those of cancelled gates are about to be free.
            ending = list(self._cancelled) if self._settings.run.setup else []

            def check(cancel: Cancel) -> Rejection | None:
                for job in ending:
                    job.join()
                return self.gate.check(task, number, commit, cancel, covers=len(batch))

            last.gate = Background(check, self._wake) if self.gate.width else None
        return bool(batch and batch[-1].gate)

    def _decided(self) -> list[Entry]:
        """The first batch if it has passed, or the first task if it cannot land."""
        head = next(iter(self.entries.values()))
        if not head.built or head.parent != self._tip.read():
            return []
        if isinstance(head.built, Rejection) or head.failure or head.has_passed:
            return [head]
        batch = []
        for entry in (it for it in self.entries.values() if isinstance(it.built, Landing)):
            batch.append(entry)
            if entry.covers or self._holds(entry):
                return batch if entry.has_passed and not self._holds(entry) else []
        return []

    def _conclude(self, files: TicketFiles, batch: list[Entry]) -> list[tuple[Entry, Outcome]]:
        """Gives those that leave. If none does, something has changed that calls for a new look."""
        head, last = batch[0], batch[-1]
        if why := head.built if isinstance(head.built, Rejection) else head.failure:
            if isinstance(why, Rejection) and why.code == "gate-failed":
                self._suspects.add(head.task.id)
                why, self._failures = why._replace(tip=head.parent), self._failures + 1
            return [(head, why)]
        for entry in batch:
            self._inspect(entry, files)
        if any(map(self._holds, batch)):
            return [(head, Held(self._concerns(head, head)))] if head is last else []
        try:
            self._land({entry: self._concerns(entry, last) for entry in batch}, files.catalog)
        except BranchMoved:
            return []
        except Withdrawn as withdrawn:
            return [(self.entries[withdrawn.task], withdrawn.outcome)]
        except InTheWay as error:
            for entry in batch:
                entry.is_alone = True
                self._forget(entry)
            return [(head, error)] if head is last else []
        self._failures = 0
        return [(entry, entry.landing) for entry in batch]

    def _rebuild(self, entry: Entry, files: TicketFiles, parent: str) -> None:
        self._forget(entry)
        self._forget_behind(entry)
        if ticket := files.catalog.tickets.get(entry.task.id):
            entry.task = entry.task._replace(title=ticket.title, ticket=ticket)
        entry.parent = parent
        entry.built = built = build(files, entry.task, entry.work, self._tip.branch, parent)
        if not isinstance(built, Landing):
            return
        if self._settings.run.hold == "concerns" and entry.inspected is None:
            self._inspect(entry, files)
        if self._holds(entry) and not entry.is_own:
            entry.built = Rejection("it will be held")
        elif self.gate.width:
            # One ref keeps `git gc` off every landing that waits, as each holds those ahead of it.
            self._database.swap(Move(self._ref, self._database.ref(self._ref), built.commit), None)

    def _inspect(self, entry: Entry, files: TicketFiles) -> None:
        entry.inspected = inspect(files, self._settings, entry.task, entry.attempt, entry.landing)

    def _concerns(self, entry: Entry, gated: Entry) -> tuple[Concern, ...]:
        flaky = [_FLAKY] * (gated.landing.commit in self.gate.flaky)
        found = (*(entry.inspected or ()), *entry.proved, *flaky)
        return tuple(it for it in found if it.code not in self._settings.concerns.ignore)

    def _holds(self, entry: Entry) -> bool:
        is_ticket = entry.task.ticket and not entry.task.is_only_closing
        hold = self._settings.run.hold if is_ticket else "none"
        return hold == "all" or (hold == "concerns" and bool(self._concerns(entry, entry)))

    def _forget_behind(self, entry: Entry) -> None:
        for behind in takewhile(lambda other: other is not entry, reversed(self.entries.values())):
            self._forget(behind)

    def _forget(self, entry: Entry) -> None:
        if entry.gate:
            entry.gate.stop()
            self._cancelled = [job for job in self._cancelled if not job.is_done] + [entry.gate]
        entry.parent = entry.built = entry.gate = entry.failure = None
        entry.covers, entry.has_passed = 0, False
