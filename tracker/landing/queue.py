"""The landing queue. It is speculative: each ticket is merged onto the candidate ahead of it, and
their gates run at once.

A result counts only when the candidate's parent is the real tip. So what lands is exactly what
passed, and no ticket is blamed for the code of one that was ahead of it and never landed.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from tracker.errors import Refused, TrackerError
from tracker.execution.job import Job
from tracker.git.branches import InTheWay
from tracker.landing import build
from tracker.landing.build import Candidate
from tracker.landing.gate import Gate
from tracker.landing.integration import tip_of
from tracker.landing.rejection import Rejection
from tracker.ledger.store import BranchMoved
from tracker.project import Project
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Ticket

# The landing, why the work is sent back, or an error that is no fault of the work.
Fate = Candidate | Rejection | TrackerError | OSError


@dataclass
class Entry:
    ticket: Ticket
    attempt: int
    work: str | None
    in_checkout: bool = False
    # What it was last merged onto, what came of that, and the gate while it runs.
    parent: str | None = None
    fate: Fate | None = None
    gate: Job[Rejection | None] | None = None


class Queue:
    def __init__(
        self, project: Project, branch: str, gate: Gate | None, wake: Callable[[], None]
    ) -> None:
        self._project = project
        self._branch = branch
        self._gate = gate
        self._wake = wake
        self._entries: dict[str, Entry] = {}
        self._called_off: list[Job[Rejection | None]] = []

    def add(self, entry: Entry) -> None:
        self._entries[entry.ticket.id] = entry

    def drop(self, ticket: str) -> None:
        if entry := self._entries.pop(ticket, None):
            self._call_off(entry)

    def advance(self, catalog: Catalog) -> Iterator[tuple[Entry, Fate]]:
        """Do all that can be done without waiting, and give each ticket that leaves the queue."""
        while self._entries:
            tip = tip_of(self._project, self._branch)
            head = next(iter(self._entries.values()))
            self._speculate(catalog, tip)
            if head.gate or head.fate is None:
                return
            try:
                fate = (
                    self._publish(head, head.fate)
                    if isinstance(head.fate, Candidate)
                    else head.fate
                )
            except BranchMoved:
                continue
            del self._entries[head.ticket.id]
            yield head, fate

    def close(self) -> None:
        for ticket in list(self._entries):
            self.drop(ticket)
        for job in self._called_off:
            job.join()

    def _speculate(self, catalog: Catalog, parent: str) -> None:
        room = self._gate.width if self._gate else 0
        for entry in self._entries.values():
            if entry.parent != parent:
                self._rebuild(entry, catalog, parent)
            if entry.gate and entry.gate.is_done:
                entry.fate, entry.gate = _verdict(entry.gate) or entry.fate, None
            if isinstance(entry.fate, Candidate):
                parent = entry.fate.commit
            room -= bool(entry.gate)
            if room <= 0:
                break

    def _rebuild(self, entry: Entry, catalog: Catalog, parent: str) -> None:
        self._call_off(entry)
        entry.ticket = catalog.tickets.get(entry.ticket.id, entry.ticket)
        entry.parent = parent
        entry.fate = build.build(self._project, catalog, entry.ticket, entry.work, parent)
        if self._gate and isinstance(entry.fate, Candidate):
            about = entry.ticket.id, entry.attempt, entry.fate.commit
            entry.gate = Job(
                partial(self._gate.check, *about, in_checkout=entry.in_checkout), self._wake
            )

    def _publish(self, entry: Entry, candidate: Candidate) -> Fate:
        try:
            build.publish(
                self._project, entry.ticket, entry.attempt, self._branch, candidate, entry.work
            )
        except (InTheWay, Refused) as error:
            return error
        return candidate

    def _call_off(self, entry: Entry) -> None:
        if entry.gate:
            entry.gate.stop()
            self._called_off = [job for job in self._called_off if not job.is_done] + [entry.gate]
            entry.gate = None


def _verdict(gate: Job[Rejection | None]) -> Fate | None:
    error = gate.join()
    return error if isinstance(error, TrackerError | OSError) else gate.result()
