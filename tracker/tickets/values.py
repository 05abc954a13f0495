"""What a person types as `KEY=VALUE`, and the field that it makes."""

import re
from collections.abc import Sequence

from tracker.errors import TrackerError
from tracker.tickets import edits, header, words
from tracker.tickets.dialects import DIALECTS
from tracker.tickets.document import Document

# Text as it is typed after `=`, or a list. None, like empty text, means no such field.
Typed = str | Sequence[str] | None

_NEVER_LISTS = ("title", "status", "priority")
# A comma inside quotes, or inside a glob's braces, separates nothing.
_ITEM = re.compile(rf"\s*({header.QUOTED})\s*(?=,|$)|((?:\{{[^{{}}]*\}}|[^,])+)")


def parse(key: str, typed: Typed, dialect: str, is_list: bool = False) -> edits.Value | None:
    """The value to write. `is_list` says that the file already has a list there."""
    if not re.fullmatch(r"[^\W\d_](?:[\w -]*\w)?", key):
        hint = "A key is a letter, and then letters, digits, `-` or `_`."
        raise TrackerError("bad-field", f"`{key}` cannot be a key", hint)
    name = words.field_name(key)
    if not isinstance(typed, str):
        return None if typed is None else [require_text(item).strip() for item in typed]
    text = require_text(typed).strip()
    if not text:
        return None
    number = words.priority_of(text) if name == "priority" else None
    if number is not None:
        return DIALECTS[dialect].priorities.get(number, text)
    if name in _NEVER_LISTS:
        return edits.one_line(text)
    bracketed = re.fullmatch(r"\[([^\[\]]*)\]", text)
    if not (bracketed or is_list or name in words.LIST_FIELDS):
        return text
    found = _ITEM.findall(bracketed[1] if bracketed else text)
    return list(filter(None, (quoted[1:-1] or bare.strip() for quoted, bare in found)))


def require_text(text: str) -> str:
    if re.search(r"[\x00\ud800-\udfff]", text):
        message = "the text is not UTF-8, or holds NUL bytes"
        raise TrackerError("bad-text", message, "Give it as UTF-8 text.")
    return text


def only_span(text: str, part: str, name: str) -> tuple[int, int]:
    """Where `part` lies in the text of `name`, which must hold it exactly once."""
    count = text.count(part)
    if count != 1:
        message = f"{name} has that text {count} times"
        raise TrackerError("bad-text", message, "Give text that is there exactly once.")
    start = text.index(part)
    return start, start + len(part)


def meaning(document: Document, dialect: str, name: str) -> object:
    """What a field says, such that two spellings of one value are equal."""
    field = edits.find(document, dialect, name)
    if not field or not field.items:
        heading = document.heading if name == "title" else None
        return (edits.one_line(heading.text),) if heading else None
    number = words.priority_of(field.text) if name == "priority" else None
    if number is not None:
        return number
    return tuple(edits.one_line(value).strip("`") for value in field.values)
