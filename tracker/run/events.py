"""What a run reports as it goes."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

Kind = Literal[
    "opened",
    "started",
    "working",
    "queued",
    "landed",
    "done",
    "sent back",
    "failed",
    "parked",
    "held",
    "stopped",
    "note",
]


class Event(NamedTuple):
    """`ticket` is empty for what concerns the whole run. `log` is where output is going now."""

    kind: Kind
    ticket: str
    detail: str = ""
    log: Path | None = None


# It is called from several threads.
Listener = Callable[[Event], None]
