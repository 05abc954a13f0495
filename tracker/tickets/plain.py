"""Headers so plain that no YAML parser is needed: words, simple quotes, and lists of them.

Most headers are, and this reads them several times as fast. It takes a header whole or not at
all, and gives exactly the fields that `header.parsed` would.
"""

import re

from tracker.tickets.fields import Field, FieldItem
from tracker.tickets.words import field_name

_QUOTED = r"""'[^'\r\n]*'|"[^"\\\r\n]*\""""
_WORDS = r"\w[^:#\r\n]*(?::[^\s:#][^:#\r\n]*)*(?<![ ])"
_SCALAR = rf"(?:{_QUOTED}|{_WORDS})"
_IN_FLOW = r"""(?:\w[\w ./-]*(?<![ ])|'[\w ./@-]*'|"[\w ./@-]*")"""
_ENTRY = re.compile(
    rf"""(?P<key>[A-Za-z][\w-]{{0,60}}):(?:
        [ ]+(?P<scalar>{_SCALAR})
       |[ ]+(?P<flow>\[(?:{_IN_FLOW}(?:,[ ]?{_IN_FLOW})*)?\])
       |(?P<block>\r?\n(?P<dash>[ ]*-[ ]){_SCALAR}(?:\r?\n(?P=dash){_SCALAR})*)
       |(?P<nothing>)
    )\r?\n""",
    re.VERBOSE,
)


def read(text: str, start: int, end: int) -> list[Field] | None:
    """The fields between two offsets, or None if anything there is not plain."""
    if not text[start:end].replace("\r\n", "").replace("\n", "").isprintable():
        return None
    fields = []
    line = text.count("\n", 0, start) + 1
    while start < end:
        entry = _ENTRY.match(text, start, end)
        if not entry:
            return None
        key = entry["key"]
        kind = entry.lastgroup or ""
        low, high = entry.span(kind)
        value = entry[kind]
        height = 1
        if kind == "block":
            rows = value.splitlines()[1:]
            found = [(row[len(entry["dash"]) :], at) for at, row in enumerate(rows, line + 1)]
            height += len(rows)
        elif kind == "flow":
            found = [(word.lstrip(), line) for word in value[1:-1].split(",")]
        else:
            found = [] if value == "null" else [(value, line)]
        items = [
            FieldItem((word[1:-1] if word[0] in "'\"" else word).strip(), at, low, high)
            for word, at in found
            if word not in ("", "''", '""')
        ]
        place = line, start, entry.end(), low, high
        is_list = kind in ("flow", "block")
        fields.append(Field(field_name(key), key, "header", *place, tuple(items), is_list))
        start = entry.end()
        line = line + height
    return fields
