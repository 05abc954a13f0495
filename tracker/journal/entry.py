"""One event of a run, which is one line of its spec's journal."""

from typing import Literal

from msgspec import Struct

FORMAT = 2

EntryKind = Literal[
    "opened", "started", "working", "queued", "landed", "done", "sent back",
    "failed", "parked", "error", "stopped", "denied", "note", "closed", "paused", "doing", "held",
    "checking", "checked", "halted", "unchecked",
]  # fmt: skip
# These say nothing of the stage that a task is at.
ASIDES: tuple[EntryKind, ...] = ("note", "denied", "checking", "checked", "halted", "unchecked")

# What runs in a worktree, other than a worker.
Activity = Literal["setup", "gate", "proof"]
HaltCode = Literal["budget", "outage", "worker-broken", "gate-red", "requested"]


class Halt(Struct, frozen=True):
    """Why a run starts no more workers."""

    code: HaltCode
    reason: str
    evidence: str = ""
    # The tip, if a person made it and the gate fails on it.
    tip: str | None = None

    def __str__(self) -> str:
        return f"{self.reason}. {self.evidence}" if self.evidence else self.reason


class Entry(Struct, frozen=True):
    """`detail` is for people. Code reads the fields after it."""

    time: str
    kind: EntryKind
    # Empty for what concerns the whole run.
    ticket: str = ""
    detail: str = ""
    # Where output is going now.
    log: str | None = None
    # The attempt that has `started`.
    attempt: int | None = None
    # What a task is `checking`, has `checked`, or is `working` on in place of a call.
    activity: Activity | None = None
    halt: Halt | None = None
    format: int = FORMAT

    @property
    def stage(self) -> str:
        """The named stage that this begins, such as a step or the gate."""
        if self.kind == "queued" and self.log:
            return "gate"
        return self.detail if self.kind == "working" else ""
