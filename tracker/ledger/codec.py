"""An entry of the ledger as JSON. A field from a later release is kept, and written back."""

import json
from typing import Any

from tracker.ledger.attempt import (
    Attempt,
    Ending,
    Launch,
    Lease,
    Report,
    StepRecord,
    Submission,
    state_after,
)
from tracker.ledger.concern import Concern
from tracker.ledger.records import Record, SpecRecord
from tracker.ledger.usage import Usage

# An attempt is stored flat, with the fields of these parts among its own.
_PARTS: dict[str, Any] = {
    part.__name__.lower(): part for part in (Lease, Report, Submission, Launch, Ending, Usage)
}
_NOT_STORED = {*_PARTS, "state", "unknown"}


def encode(entry: Record | SpecRecord) -> bytes:
    text = json.dumps(_stored(entry), indent=1, ensure_ascii=False)
    return f"{text}\n".encode(errors="backslashreplace")


def record(data: bytes) -> Record:
    stored = json.loads(data)
    attempts = tuple(map(_attempt, stored.pop("attempts", ())))
    former = tuple((id_, tip, landing) for id_, tip, landing in stored.pop("former", ()))
    return Record(**_take(Record, stored), attempts=attempts, former=former, unknown=stored)


def spec(data: bytes) -> SpecRecord:
    stored = json.loads(data)
    usage = Usage(**_take(Usage, stored))
    return SpecRecord(**_take(SpecRecord, stored), usage=usage, unknown=stored)


def _attempt(stored: dict[str, Any]) -> Attempt:
    parts = {name: kind(**_take(kind, stored)) for name, kind in _PARTS.items()}
    steps = tuple(StepRecord(**_take(StepRecord, s), unknown=s) for s in stored.pop("steps", ()))
    denied = tuple(stored.pop("denied", ()))
    concerns = tuple(Concern(**_take(Concern, one)) for one in stored.pop("concerns", ()))
    own: dict[str, Any] = _take(Attempt, stored) | {
        "steps": steps,
        "denied": denied,
        "concerns": concerns,
    }
    state = state_after(parts["report"], parts["ending"], own.get("held"))
    return Attempt(**own, **parts, state=state, unknown=stored)


def _take(kind: Any, stored: dict[str, Any]) -> dict[str, Any]:
    """Take a type's fields out of a stored object, which leaves those that we do not know."""
    names = (name for name in kind._fields if name in stored and name not in _NOT_STORED)
    return {name: stored.pop(name) for name in names}


def _stored(value: Any) -> Any:
    if not hasattr(value, "_fields"):
        return list(map(_stored, value)) if isinstance(value, tuple) else value
    stored: dict[str, Any] = {}
    for name, field in value._asdict().items():
        if name in _PARTS:
            stored |= _stored(field)
        elif name not in _NOT_STORED and field != value._field_defaults.get(name, ...):
            stored[name] = _stored(field)
    return stored | getattr(value, "unknown", {})
