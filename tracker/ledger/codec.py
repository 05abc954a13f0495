"""An entry of the ledger as JSON. A field from a later release is kept, and written back."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

from tracker.ledger.attempt import (
    Attempt,
    Ending,
    Launch,
    Lease,
    StepRecord,
    Submission,
    WorkerReport,
    state_after,
)
from tracker.ledger.concern import Concern
from tracker.ledger.records import Record, SpecRecord
from tracker.ledger.usage import Usage

# An attempt is stored flat, with the fields of these parts among its own.
_PARTS: dict[str, Any] = {
    "lease": Lease,
    "report": WorkerReport,
    "submission": Submission,
    "launch": Launch,
    "ending": Ending,
    "usage": Usage,
}
_NOT_STORED = {*_PARTS, "state", "unknown"}
_STORED_AS = {"checked_under": "terms"}

# The fields that hold anybody's words.
_SAID = {
    *("note", "return_text", "reason", "evidence", "response", "handoff"),
    *("summary", "denied", "title", "message", "left", "tests", "workers"),
}


def encode(entry: Record | SpecRecord, mask: Callable[[str], str] = str) -> bytes:
    text = json.dumps(_stored(entry, mask), indent=1, ensure_ascii=False)
    return f"{text}\n".encode(errors="backslashreplace")


def record(data: bytes) -> Record:
    stored = json.loads(data)
    attempts = tuple(map(_attempt, stored.pop("attempts", ())))
    own = _take(Record, stored)
    own |= {
        name: tuple(map(tuple, own[name])) for name in ("former", "merged_by_hand") if name in own
    }
    return Record(**own, attempts=attempts, unknown=stored)


def spec(data: bytes) -> SpecRecord:
    stored = json.loads(data)
    usage = Usage(**_take(Usage, stored))
    caught_up = tuple(map(tuple, stored.pop("caught_up", ())))
    return SpecRecord(**_take(SpecRecord, stored), usage=usage, caught_up=caught_up, unknown=stored)


def check(entry: Record | SpecRecord) -> None:
    """Raise `ValueError` unless every field has its declared type.

    This is apart from decoding because msgspec is slow to import, and a file is checked only once.
    """
    import msgspec

    try:
        # Given the named tuple itself, msgspec would take its fields on trust.
        msgspec.convert(msgspec.to_builtins(entry), type(entry))
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from error


def _attempt(stored: dict[str, Any]) -> Attempt:
    parts = {name: kind(**_take(kind, stored)) for name, kind in _PARTS.items()}
    own = _take(Attempt, stored)
    own["steps"] = tuple(
        StepRecord(**_take(StepRecord, step), unknown=step) for step in own.get("steps", ())
    )
    for name in ("concerns", "remarks"):
        own[name] = tuple(Concern(**_take(Concern, one)) for one in own.get(name, ()))
    own["judge_usage"] = Usage(**_take(Usage, own.get("judge_usage", {})))
    own |= {
        name: tuple(own[name]) for name in ("denied", "left", "tests", "workers") if name in own
    }
    state = state_after(parts["report"], parts["ending"], own.get("held"))
    return Attempt(**own, **parts, state=state, unknown=stored)


def _take(kind: Any, stored: dict[str, Any]) -> dict[str, Any]:
    """Take a type's fields out of a stored object, which leaves those that we do not know."""
    return {name: stored.pop(key) for name, key in _keys(kind) if key in stored}


@cache
def _keys(kind: Any) -> list[tuple[str, str]]:
    """Each stored field of a type, and its key."""
    names = (name for name in kind._fields if name not in _NOT_STORED)
    return [(name, _STORED_AS.get(name, name)) for name in names]


def _stored(value: Any, mask: Callable[[str], str], is_said: bool = False) -> Any:
    if isinstance(value, str):
        return mask(value) if is_said else value
    if not hasattr(value, "_fields"):
        return [_stored(it, mask, is_said) for it in value] if isinstance(value, tuple) else value
    stored: dict[str, Any] = {}
    for name, field in value._asdict().items():
        if name in _PARTS:
            stored |= _stored(field, mask)
        elif name not in _NOT_STORED and field != value._field_defaults.get(name, ...):
            stored[_STORED_AS.get(name, name)] = _stored(field, mask, name in _SAID)
    return stored | getattr(value, "unknown", {})
