"""Between offsets into a text and the protocol's lines and columns."""

import re
from bisect import bisect_right

from lsprotocol import types as lsp

from tracker.language import Span, line_changes

# For each way to count columns: the codec, and the bytes of one unit.
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Positions:
    """pygls would also end a line at a form feed or at U+2028, which editors do not."""

    def __init__(self, text: str, encoding: str) -> None:
        self._text = text
        self._codec, self._unit = _UNITS[encoding]
        self._starts = [0, *(it.end() for it in re.finditer(r"\r\n?|\n", text))]

    def offset(self, position: lsp.Position) -> int:
        if position.line >= len(self._starts):
            return len(self._text)
        start = self._starts[position.line]
        line = re.split(r"[\r\n]", self._text[start : start + position.character], maxsplit=1)[0]
        units = line.encode(self._codec, "replace")[: position.character * self._unit]
        return start + len(units.decode(self._codec, "ignore"))

    def position(self, offset: int) -> lsp.Position:
        line = bisect_right(self._starts, offset) - 1
        before = self._text[self._starts[line] : offset]
        return lsp.Position(line, len(before.encode(self._codec, "replace")) // self._unit)

    def range(self, span: Span) -> lsp.Range:
        return lsp.Range(self.position(span.start), self.position(span.end))

    def edits(self, new: str) -> list[lsp.TextEdit]:
        """Those that make the text `new`."""
        changes = line_changes(self._text, new)
        return [lsp.TextEdit(self.range(span), text) for span, text in changes]
