"""Writing what a spec's run does, one JSON object a line. The terminal hears each entry too."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from tracker.journal.entry import Activity, Entry, EntryKind, Halt
from tracker.journal.reader import NOW
from tracker.ledger.attempt import timestamp
from tracker.system import capped_log, disk

# It is called from several threads.
Listener = Callable[[Entry], None]


class _Doing(NamedTuple):
    text: str
    is_news: bool


class Journal:
    def __init__(self, file: Path, listener: Listener) -> None:
        self._file, self._listener = file, listener
        self._doing: dict[str, _Doing] = {}
        self._shown: dict[str, _Doing] | None = None

    def begin(self, death: Entry | None = None) -> None:
        """`death` ends the entries of a run that could not do so itself."""
        disk.make_folder(self._file.parent)
        capped_log.cap(self._file)
        if death:
            with suppress(OSError), self._file.open("ab") as file:
                file.write(_line(death))

    def add(
        self,
        kind: EntryKind,
        ticket: str = "",
        detail: str = "",
        log: Path | None = None,
        *,
        attempt: int | None = None,
        activity: Activity | None = None,
        halt: Halt | None = None,
    ) -> None:
        path = str(log) if log else None
        entry = Entry(timestamp(time.time()), kind, ticket, detail, path, attempt, activity, halt)
        # The ledger and the branches hold all that a run needs, so it can go on without this.
        with suppress(OSError), self._file.open("ab") as file:
            file.write(_line(entry))
            if kind == "opened":
                disk.share(self._file)
        self._listener(entry)

    @contextmanager
    def timing(self, activity: Activity, ticket: str, name: str) -> Iterator[None]:
        self.add("checking", ticket, name, activity=activity)
        began = time.monotonic()
        try:
            yield
            # The terminal shows a gate by itself. Without this, a slow `setup` looks like a worker.
            if activity == "setup":
                self.add("note", ticket, f"setup took {time.monotonic() - began:.1f} s")
        finally:
            self.add("checked", ticket, name, activity=activity)

    def show(self, ticket: str, text: str, *, is_news: bool = False) -> None:
        """Say what a task is doing now. Only the latest counts, so it is not appended."""
        self._doing[ticket] = _Doing(" ".join(text[-2000:].split())[:200], is_news)

    def flush(self) -> None:
        """Pass on what `show` was told. The listener hears only what is news."""
        doing = {id_: it for id_, it in dict(self._doing).items() if it.text}
        if doing == self._shown:
            return
        before, self._shown = self._shown or {}, doing
        now = timestamp(time.time())
        entries = [Entry(now, "doing", id_, it.text) for id_, it in doing.items()]
        with suppress(OSError):
            disk.replace(self._file.with_name(NOW), b"".join(map(_line, entries)), durable=False)
        for entry in entries:
            current = doing[entry.ticket]
            if current.is_news and current != before.get(entry.ticket):
                self._listener(entry)


def _line(entry: Entry) -> bytes:
    return f"{json.dumps(msgspec.to_builtins(entry))}\n".encode()
