"""From a line and some words to their exact place in a text."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from tracker.tickets.model import Problem

_LABEL = re.compile(r"""[\s>*_"'+-]*[^\n:：]{1,40}[:：]""")


class Span(NamedTuple):
    start: int
    end: int

    def holds(self, offset: int) -> bool:
        return self.start <= offset <= self.end


def line_span(text: str, line: int) -> Span:
    """A line, counted from 1, without the space around it."""
    parts = text.split("\n", max(line, 1) - 1)
    start = len(text) - len(parts[-1])
    whole = parts[-1].partition("\n")[0].rstrip()
    return Span(start + len(whole) - len(whole.lstrip("\ufeff \t")), start + len(whole))


def find(text: str, start: int, words: str) -> Span | None:
    """The first place from `start` that has these words, and is no part of a longer name."""
    parts = (re.escape(it).replace(r"\-", "[-_]") for it in words.split()[:50])
    pattern = r"(?a)(?<![a-z0-9/.-])" + r"[\s*`]+".join(parts) + r"(?![a-z0-9/-])"
    found = re.compile(pattern, re.IGNORECASE).search(text, start)
    return Span(*found.span()) if found and words.strip() else None


def after_label(text: str, line: int) -> int:
    """Where the value on a line starts, or else the line."""
    start = line_span(text, line).start
    label = _LABEL.match(text, start)
    return label.end() if label else start


def place_of(text: str, problem: Problem) -> Span:
    """The words that a problem is about, or else its line."""
    line = line_span(text, problem.line)
    value = find(text, after_label(text, problem.line), problem.about)
    first = find(text, line.start, problem.about)
    if value and value.start < line.end and problem.code not in ("near-miss", "two-way-label"):
        return value
    return first or line


def line_changes(old: str, new: str) -> Iterator[tuple[Span, str]]:
    """The replacements of whole lines that make one text the other."""
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", it) for it in (old, new))
    starts = [0, *accumulate(map(len, before))]
    for kind, first, last, new_first, new_last in SequenceMatcher(a=before, b=after).get_opcodes():
        if kind != "equal":
            yield Span(starts[first], starts[last]), "".join(after[new_first:new_last])
