"""The landing queue. It is speculative: each ticket is merged onto the landing ahead of it, and
their gates run at once.

A result counts only when the landing's parent is the real tip. So what lands is exactly what
passed, and no ticket is blamed for the code of one that was ahead of it and never landed.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from tracker.errors import Refused, TrackerError
from tracker.execution.job import Job
from tracker.git.branches import InTheWay
from tracker.git.names import Move, safe
from tracker.landing.build import Landing, build
from tracker.landing.gate import Gate
from tracker.landing.inspection import inspect
from tracker.landing.rejection import Rejection
from tracker.landing.ticket_files import TicketFiles
from tracker.landing.tip import Tip
from tracker.ledger.attempt import Attempt
from tracker.ledger.concern import Concern
from tracker.ledger.store import BranchMoved
from tracker.settings import Settings
from tracker.tickets.catalog import Catalog
from tracker.workflow.task import Task

QUEUED = "refs/tracker/queued/"
_FLAKY = Concern("gate-flaky", None, "it passed the gate only on a repeat")


class Held(NamedTuple):
    concerns: tuple[Concern, ...]


# An error is no fault of the work.
Outcome = Landing | Held | Rejection | TrackerError


@dataclass
class Entry:
    task: Task
    attempt: Attempt
    work: str | None
    # What its proof has raised, and what the last look at its landing has.
    proved: tuple[Concern, ...] = ()
    inspected: list[Concern] | None = None
    # What it was last merged onto, what came of that, and the gate while it runs.
    parent: str | None = None
    outcome: Outcome | None = None
    gate: Job[Rejection | None] | None = None


class Queue:
    def __init__(
        self,
        tip: Tip,
        owner: str,
        gate: Gate,
        settings: Settings,
        land: Callable[[Entry, Landing, Catalog, tuple[Concern, ...]], None],
        wake: Callable[[], None],
    ) -> None:
        self._tip, self._gate, self._land, self._wake = tip, gate, land, wake
        self._settings = settings
        self._database, self._ref = tip.repository.database, f"{QUEUED}{safe(tip.spec)}/{owner}"
        self._entries: dict[str, Entry] = {}
        self._cancelled: list[Job[Rejection | None]] = []

    def add(self, entry: Entry) -> None:
        self._entries[entry.task.id] = entry

    def drop(self, id_: str) -> None:
        if entry := self._entries.pop(id_, None):
            self._cancel(entry)

    def advance(self, files: TicketFiles) -> Iterator[tuple[str, Outcome]]:
        """Do all that can be done without waiting, and give each task that leaves the queue."""
        while self._entries:
            head = next(iter(self._entries.values()))
            self._speculate(files, self._tip.read())
            if head.gate or (outcome := head.outcome) is None:
                return
            try:
                if isinstance(outcome, Landing):
                    self._inspect(head, files, outcome)
                    concerns = self._concerns(head, outcome)
                    if self._holds(head, concerns):
                        outcome = Held(concerns)
                    else:
                        self._land(head, outcome, files.catalog, concerns)
            except BranchMoved:
                continue
            except (InTheWay, Refused) as error:
                outcome = error
            if isinstance(outcome, Rejection) and outcome.code == "gate-failed":
                outcome = outcome._replace(tip=head.parent)
            del self._entries[head.task.id]
            yield head.task.id, outcome

    def close(self) -> None:
        for id_ in list(self._entries):
            self.drop(id_)
        for job in self._cancelled:
            job.join()
        # If this fails, the next queue takes the ref over.
        with suppress(TrackerError, OSError):
            if pinned := self._database.ref(self._ref):
                self._database.delete({self._ref: pinned})

    def _speculate(self, files: TicketFiles, parent: str) -> None:
        room = self._gate.width
        for entry in self._entries.values():
            if entry.parent != parent:
                self._rebuild(entry, files, parent)
            if entry.gate and entry.gate.is_done:
                entry.outcome, entry.gate = entry.gate.outcome() or entry.outcome, None
            # Nothing is built on a landing that will be held.
            built = entry.outcome
            if isinstance(built, Landing) and not self._holds(entry, self._concerns(entry, built)):
                parent = built.commit
            room -= bool(entry.gate)
            if room <= 0:
                break

    def _rebuild(self, entry: Entry, files: TicketFiles, parent: str) -> None:
        self._cancel(entry)
        if ticket := files.catalog.tickets.get(entry.task.id):
            entry.task = entry.task._replace(title=ticket.title, ticket=ticket)
        entry.parent = parent
        entry.outcome = built = build(files, entry.task, entry.work, self._tip.branch, parent)
        if (
            isinstance(built, Landing)
            and self._settings.run.hold == "concerns"
            and entry.inspected is None
        ):
            self._inspect(entry, files, built)
        if self._gate.width and isinstance(built, Landing):
            self._pin(entry, built)
            check = partial(self._gate.check, entry.task, entry.attempt.number, built.commit)
            entry.gate = Job(check, self._wake)

    def _inspect(self, entry: Entry, files: TicketFiles, landing: Landing) -> None:
        entry.inspected = inspect(files, self._settings, entry.task, entry.attempt, landing)

    def _concerns(self, entry: Entry, landing: Landing) -> tuple[Concern, ...]:
        flaky = [_FLAKY] * (landing.commit in self._gate.flaky)
        found = (*(entry.inspected or ()), *entry.proved, *flaky)
        return tuple(it for it in found if it.code not in self._settings.concerns.ignore)

    def _holds(self, entry: Entry, concerns: tuple[Concern, ...]) -> bool:
        hold = (
            self._settings.run.hold
            if entry.task.ticket and not entry.task.is_only_closing
            else "none"
        )
        return hold == "all" or (hold == "concerns" and bool(concerns))

    def _pin(self, entry: Entry, landing: Landing) -> None:
        """One ref keeps `git gc` off every landing that waits, as each holds those ahead of it."""
        self._database.swap(Move(self._ref, self._database.ref(self._ref), landing.commit), None)
        for behind in takewhile(lambda other: other is not entry, reversed(self._entries.values())):
            behind.parent = None

    def _cancel(self, entry: Entry) -> None:
        if entry.gate:
            entry.gate.stop()
            self._cancelled = [job for job in self._cancelled if not job.is_done] + [entry.gate]
            entry.gate = None
