"""What a spec's journal says of its latest run on this machine."""

from typing import NamedTuple

from tracker.git.repository import Repository
from tracker.journal import reader, stop_requests
from tracker.journal.entry import Entry, EntryKind, Halt


class LatestRun(NamedTuple):
    """`entries` are that run's. A run is dead if it never closed, and no process has its lock."""

    entries: list[Entry]
    is_live: bool
    is_dead: bool

    @property
    def halt(self) -> Halt | None:
        """Why it stopped starting workers, unless something has landed since."""
        for entry in reversed(self.entries):
            if entry.halt or entry.kind == "landed":
                return entry.halt
        return None

    def left_at(self, kind: EntryKind) -> list[Entry]:
        """The last entry of each task whose last entry is of this kind."""
        last = {entry.ticket: entry for entry in self.entries}
        return [entry for entry in last.values() if entry.kind == kind]


def latest(repository: Repository, spec: str) -> LatestRun:
    file = reader.file_of(repository, spec)
    if not _is_open(reader.entries(file)):
        return LatestRun(_of_last(reader.entries(file)), False, False)
    is_live = stop_requests.is_running(repository, spec)
    # They are read again, since the run may have closed before its lock was tried.
    entries = reader.entries(file)
    return LatestRun(_of_last(entries), is_live, _is_open(entries) and not is_live)


def _is_open(entries: list[Entry]) -> bool:
    return bool(entries) and entries[-1].kind != "closed"


def _of_last(entries: list[Entry]) -> list[Entry]:
    starts = (index for index, entry in enumerate(entries) if entry.kind == "opened")
    return entries[max(starts, default=0) :]
