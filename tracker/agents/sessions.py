"""A task's sessions on this machine, so that its next call can continue one."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tracker.ledger.usage import Usage
from tracker.system import disk


class Session(NamedTuple):
    id: str
    # Where it last ran, and the figures that it last gave.
    folder: str
    reported: Usage

    def after(self, id_: str, folder: Path, usage: Usage) -> "Session":
        """The session after a call. One that was refused or cut short keeps the last figures."""
        figures = (new or old for new, old in zip(usage, self.reported, strict=True))
        return Session(id_, str(folder), Usage._make(figures))

    def share_of(self, usage: Usage, cumulative: tuple[str, ...]) -> Usage:
        """What a call that continued this has added, where a program counts from the start."""
        fields = zip(Usage._fields, usage, self.reported, strict=True)
        return Usage._make(
            round(now - before, 9)
            if name in cumulative and now and before and now >= before
            else now
            for name, now, before in fields
        )


def load(file: Path) -> dict[str, Session]:
    """The stored sessions, by worker. Without the file, the next call starts afresh."""
    with suppress(OSError, ValueError, TypeError, AttributeError):
        stored = json.loads(file.read_bytes()).items()
        return {name: Session(id_, at, Usage(*usage)) for name, (id_, at, usage) in stored}
    return {}


def store(file: Path, worker: str, session: Session) -> None:
    with suppress(OSError):
        disk.replace(file, json.dumps(load(file) | {worker: session}).encode(), durable=False)
