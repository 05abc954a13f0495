"""What a ticket asks for: its text less its notes, its labelled lines and its ticks."""

import re
import zlib
from collections.abc import Sequence
from contextlib import suppress

from tracker.tickets import words
from tracker.tickets.document import Document
from tracker.tickets.fields import Field
from tracker.tickets.model import Unreadable

# The headings under which people and tools tell of the work, and ask for none.
_REPORTS = words.NOTE_HEADINGS | {"implementationnotes", "finalsummary", "resolution", "worklog"}


def lines(data: bytes | None) -> list[str]:
    """The lines of a ticket's wording, evenly spaced. An unreadable file has none."""
    with suppress(Unreadable):
        document = Document.decode(data or b"")
        notes = (h for h in document.outline if words.squash(h.text) in _REPORTS)
        cuts = [(heading.line.start, document.end_of(heading)) for heading in notes]
        cuts += [
            (field.start, field.end) for field in document.labels if not _is_prose(field, document)
        ]
        title = document.field("title")
        at = document.body_start
        text = f"{title.text}\n" if title else ""
        for start, end in sorted(cuts):
            text = text + document.text[at:start]
            at = max(at, end)
        text = re.sub(r"\[[ xX]\]", "", text + document.text[at:])
        return [" ".join(line.split()) for line in text.splitlines() if line.strip()]
    return []


def _is_prose(field: Field, document: Document) -> bool:
    """Whether a label opens a part of the request, as `What to build:` does."""
    if field.name in words.KNOWN_FIELDS and (field.name != "expect" or words.are_codes(field.text)):
        return False
    return document.header_end is not None or len(f"{field.label} {field.text}".split()) > 4


def checksum(lines: Sequence[str]) -> str:
    return f"{zlib.crc32(' '.join(lines).encode()):08x}"
