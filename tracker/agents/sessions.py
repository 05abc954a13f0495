"""A task's sessions on this machine, so that its next call can continue one."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tracker.ledger.usage import Usage
from tracker.system import disk


class Session(NamedTuple):
    id: str
    # Where it last ran, and what it had spent by then, if its agent counts that.
    folder: str
    reported: Usage


def load(file: Path) -> dict[str, Session]:
    """The stored sessions, by worker. Without the file, the next call starts afresh."""
    with suppress(OSError, ValueError, TypeError, AttributeError):
        stored = json.loads(file.read_bytes()).items()
        return {name: Session(id_, at, Usage(*usage)) for name, (id_, at, usage) in stored}
    return {}


def store(file: Path, worker: str, session: Session) -> None:
    with suppress(OSError):
        disk.replace(file, json.dumps(load(file) | {worker: session}).encode(), durable=False)
