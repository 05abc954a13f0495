"""A ticket's text with its fields located. The text is never rebuilt, only spliced."""

import re
from functools import cached_property

from tracker.tickets import header, labels
from tracker.tickets.fields import Field
from tracker.tickets.lines import Heading, Line, headings, prose
from tracker.tickets.model import MAX_BYTES, Unreadable

CONFLICT = re.compile(r"^<{7}(?: .*)?\r?\n(?:(?!<{7}).*\n)*?>{7}(?: |\r?$)", re.MULTILINE)


class Document:
    """One version of a ticket's file, with its fields located.

    Raises `Unreadable` where the text cannot be understood.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.newline = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
        span = header.locate(text)
        self.header_end = span[1] if span else None
        self.body_start = span[2] if span else int(text.startswith("\ufeff"))
        self.header = header.read(text, span[0], span[1]) if span else []

    @classmethod
    def decode(cls, data: bytes) -> "Document":
        return cls(text_of(data))

    def encode(self) -> bytes:
        return self.text.encode()

    @property
    def body(self) -> str:
        return self.text[self.body_start :]

    @cached_property
    def lines(self) -> list[Line]:
        return prose(self.text, self.body_start)

    @cached_property
    def labels(self) -> list[Field]:
        """The fields in the body. Beside a header, only blockers count below a `---` rule."""
        found = labels.read(self.lines) if labels.may_hold_any(self.body) else []
        if self.header_end is None or not found:
            return found
        rule = next((line.start for line in self.lines if line.text == "---"), len(self.text))
        return [field for field in found if field.start < rule or field.name == "blocked_by"]

    @cached_property
    def heading(self) -> Heading | None:
        """The heading that serves as the title."""
        first = next(headings(self.lines), None)
        if first and first.level > 1:
            opens = not any(line.text for line in self.lines if line.start < first.line.start)
            is_label = any(field.start == first.line.start for field in self.labels)
            return first if opens and not is_label and self.header_end is None else None
        return first

    @cached_property
    def outline(self) -> list[Heading]:
        """The headings that open sections. An indented one is part of a note or a list item."""
        return [heading for heading in headings(self.lines) if heading.line.text[0] != " "]

    def end_of(self, section: Heading) -> int:
        """Where the next section of the same level or above starts, or else the text ends."""
        after = (h for h in self.outline if h.line > section.line and h.level <= section.level)
        return next((heading.line.start for heading in after), len(self.text))

    def field(self, name: str) -> Field | None:
        """The field of that name which counts: the header's, or else the body's first."""
        in_header = next((field for field in self.header if field.name == name), None)
        return in_header or next((field for field in self.labels if field.name == name), None)

    def text_of(self, field: Field) -> str:
        """A field's lines, without the last line end."""
        return self.text[field.start : field.end].rstrip("\r\n")

    def shares_line(self, field: Field) -> bool:
        return sum(other.start == field.start for other in self.labels) > 1

    def splice(self, start: int, end: int, new: str) -> "Document":
        """Replace a span. Line ends in `new` become the file's own."""
        new = new.replace("\r\n", "\n").replace("\n", self.newline)
        return Document(self.text[:start] + new + self.text[end:])


def text_of(data: bytes, limit: int = MAX_BYTES) -> str:
    if len(data) > limit:
        raise Unreadable(f"the file is over the limit of {limit >> 20} MiB", code="limit")
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Unreadable("the file is not UTF-8; save it as UTF-8", line) from error
    if "\0" in text:
        raise Unreadable("the file holds NUL bytes; save it as UTF-8")
    if "\r" in text and "\n" not in text.rstrip():
        raise Unreadable("lines end in a bare CR; save the file with LF or CRLF")
    return text


def refuse_conflict(text: str, lines: list[Line]) -> None:
    """Raise if the text has conflict markers.

    Markers count in `lines` and above them, but not in the code that they leave out.
    """
    shown = {line.start for line in lines if line.text}
    for marker in CONFLICT.finditer(text):
        if marker.start() in shown or marker.start() < lines[0].start:
            raise conflict(marker)


def conflict(marker: re.Match[str]) -> Unreadable:
    line = marker.string.count("\n", 0, marker.start()) + 1
    return Unreadable("conflict markers are left from a merge", line, "conflict-markers")
