"""What a spec's runs have done, one JSON object a line. The terminal and `watch` show this."""

import json
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from tracker import logs
from tracker.git.repository import Repository
from tracker.ledger.attempt import timestamp
from tracker.system import capped_log, disk

FORMAT = 1
# Beside the journal: what each task is doing now.
_NOW = "now.jsonl"
Kind = Literal[
    "opened", "started", "working", "queued", "landed", "done", "sent back",
    "failed", "parked", "error", "stopped", "denied", "note", "closed", "paused", "doing", "held",
    "checking", "checked", "halted",
]  # fmt: skip

# These say nothing of the stage that a task is at. A check is a gate, a part of a proof or `setup`.
ASIDES = ("note", "denied", "checking", "checked", "halted")


class Entry(NamedTuple):
    """`ticket` is empty for what concerns the whole run. `log` is where output is going now."""

    time: str
    kind: Kind
    ticket: str
    detail: str
    log: str | None
    format: int = FORMAT

    @property
    def stage(self) -> str:
        return {"working": self.detail, "queued": "gate" if self.log else ""}.get(self.kind, "")


# It is called from several threads.
Listener = Callable[[Entry], None]


class Journal:
    def __init__(self, file: Path, listener: Listener) -> None:
        self._file, self._listener = file, listener
        self._doing: dict[str, tuple[str, bool]] = {}
        self._shown: dict[str, tuple[str, bool]] | None = None

    def begin(self) -> None:
        disk.make_folder(self._file.parent)
        capped_log.cap(self._file)

    def show(self, ticket: str, text: str, *, is_news: bool = False) -> None:
        """Say what a task is doing now. Only the latest counts, so it is not appended."""
        self._doing[ticket] = " ".join(text[-2000:].split())[:200], is_news

    def flush(self) -> None:
        """Pass on what `show` was told. The listener hears only what is news."""
        now, before = {id_: it for id_, it in dict(self._doing).items() if it[0]}, self._shown
        if now == before:
            return
        self._shown, time_ = now, timestamp(time.time())
        entries = {id_: Entry(time_, "doing", id_, text, None) for id_, (text, _) in now.items()}
        lines = "".join(f"{json.dumps(entry._asdict())}\n" for entry in entries.values())
        with suppress(OSError):
            disk.replace(self._file.with_name(_NOW), lines.encode(), durable=False)
        for id_, entry in entries.items():
            if now[id_][1] and now[id_] != (before or {}).get(id_):
                self._listener(entry)

    @contextmanager
    def timing(self, ticket: str, name: str) -> Iterator[None]:
        self.add("checking", ticket, name)
        began = time.monotonic()
        try:
            yield
            # The terminal shows a gate by itself. Without this, a slow `setup` looks like a worker.
            if name == "setup":
                self.add("note", ticket, f"setup took {time.monotonic() - began:.1f} s")
        finally:
            self.add("checked", ticket, name)

    def add(self, kind: Kind, ticket: str = "", detail: str = "", log: Path | None = None) -> None:
        entry = Entry(timestamp(time.time()), kind, ticket, detail, str(log) if log else None)
        # The ledger and the branches hold all that a run needs, so it can go on without this.
        with suppress(OSError), self._file.open("ab") as file:
            file.write(f"{json.dumps(entry._asdict())}\n".encode())
            if kind == "opened":
                disk.share(self._file)
        self._listener(entry)


def file_of(repository: Repository, spec: str) -> Path:
    return logs.folder(repository, spec) / "journal.jsonl"


def entries(file: Path) -> list[Entry]:
    """As `read`, and remembered while the file stays as it is."""
    try:
        about = file.stat()
    except OSError:
        return []
    return _entries(file, about.st_size, about.st_mtime_ns)


@lru_cache(64)
def _entries(file: Path, *_version: int) -> list[Entry]:
    return list(read(file))


def stages(files: Iterable[Path]) -> dict[str, str]:
    """The named stage, such as a step or the gate, that each task was last seen to begin."""
    last = {e.ticket: e for file in files for e in entries(file) if e.kind not in ASIDES}
    return {id_: entry.stage for id_, entry in last.items() if entry.stage}


def doing(files: Iterable[Path]) -> dict[str, str]:
    return {entry.ticket: entry.detail for file in files for entry in read(file.with_name(_NOW))}


def read(file: Path) -> Iterator[Entry]:
    """Oldest first. A line that is cut short, or in another format, is passed over."""
    with suppress(OSError), file.open("rb") as lines:
        for line in lines:
            with suppress(ValueError, LookupError, TypeError):
                if (stored := json.loads(line))["format"] == FORMAT:
                    yield Entry._make(stored[name] for name in Entry._fields)
