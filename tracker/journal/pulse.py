"""When a run was last alive. One that is killed writes no entry, however long it has worked."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tracker.git.repository import Repository
from tracker.journal.entry import Entry
from tracker.ledger.attempt import timestamp
from tracker.system import disk


def beat(repository: Repository, spec: str) -> None:
    with suppress(OSError):
        (file := _file(repository, spec)).touch()
        disk.share(file)


def death(repository: Repository, spec: str, entries: Sequence[Entry]) -> Entry | None:
    """For a journal whose run is not live: the entry that it lacks at its end, if any."""
    with suppress(OSError):
        last = timestamp(_file(repository, spec).stat().st_mtime)
        if entries and entries[-1].kind != "closed" and last > entries[-1].time:
            return Entry(last, "note", "", "the run died")
    return None


def _file(repository: Repository, spec: str) -> Path:
    return repository.lock(f"pulse-{spec}")
