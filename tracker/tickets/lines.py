"""A markdown body as numbered lines, without its code and comments, and the headings among them."""

import re
from collections.abc import Iterator
from itertools import accumulate, count, repeat
from typing import NamedTuple

HEADING = re.compile(r" {0,3}(#{1,6})[ \t\u00a0]+(.*?)(?:(?<![ \t])[ \t]+#+)?$")
RULE = re.compile(r"\s*([-*_=])(?:\s*\1){2,}\s*$")
_FENCE = re.compile(r"[ \t>]*(?:[-*+] +)?(`{3,}(?!.*`)|~{3,})")


class Line(NamedTuple):
    number: int
    start: int
    end: int
    text: str


class Heading(NamedTuple):
    level: int
    text: str
    line: Line


def prose(text: str, start: int) -> list[Line]:
    """The lines from an offset on, with fenced code and HTML comments blanked."""
    body = text[start:]
    raw = body.split("\n")
    shown: Iterator[str] = map(str.rstrip, raw)
    if "```" in body or "~~~" in body or "<!--" in body:
        shown = _blanked(shown)
    starts = list(accumulate([len(line) + 1 for line in raw[:-1]], initial=start))
    numbers = count(text.count("\n", 0, start) + 1)
    rows = zip(numbers, starts, [*starts[1:], len(text)], shown, strict=False)
    return list(map(tuple.__new__, repeat(Line), rows))


def open_fence(text: str) -> Line | None:
    """The line that opens code or a comment which goes on to the end of the text."""
    lines = prose(f"{text}\nend", 0)
    if lines[-1].text:
        return None
    shown = max((at for at, line in enumerate(lines) if line.text), default=-1)
    return next(line for line in lines[shown + 1 :] if text[line.start : line.end].strip())


def _blanked(lines: Iterator[str]) -> Iterator[str]:
    fence = ""
    commented = False
    for line in lines:
        marker = _FENCE.match(line) if "``" in line or "~~" in line else None
        hidden = bool(fence or marker or commented)
        if commented or (not hidden and line.lstrip().startswith("<!--")):
            hidden = True
            commented = "-->" not in line
        elif marker and not fence:
            fence = marker[1]
        elif marker and marker[1].startswith(fence) and marker.end() == len(line):
            fence = ""
        yield "" if hidden else line


def headings(lines: list[Line]) -> Iterator[Heading]:
    above = None
    for line in lines:
        text = line.text
        match = HEADING.match(text) if "#" in text else None
        if match:
            yield Heading(len(match[1]), match[2], line)
            text = ""
        elif above and text[:3] == "===" and RULE.match(text):
            yield Heading(1, above.text.strip(), above)
        above = line if text else None
