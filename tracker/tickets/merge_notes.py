"""Merging notes that both sides appended, which a text merge calls a conflict."""

import re
from difflib import SequenceMatcher
from itertools import takewhile

from tracker.tickets import words
from tracker.tickets.document import Document

# Backlog.md closes a section with a comment, and adds to it above that.
_END_MARK = re.compile(r"\s*\n<!--[^\n]*END -->")
_Span = tuple[int, int]


def settle(base: Document, ours: Document, theirs: Document) -> list[Document]:
    """The three versions, each with all the notes that either side appended."""
    versions = [base, ours, theirs]
    for title in sorted(_sections(ours).keys() | _sections(theirs).keys()) if base.text else ():
        marked = [_above_mark(each, title) for each in versions]
        if all(marked):
            versions = _settled(versions, list(filter(None, marked)))
        versions = _settled(versions, [_span(each, title) for each in versions])
    return versions


def _settled(versions: list[Document], spans: list[_Span]) -> list[Document]:
    old, *sides = (each.text[slice(*span)] for each, span in zip(versions, spans, strict=True))
    tails = [_appended(old, side) for side in sides]
    if not any(tails) or (old and not all(sides)):
        return versions
    joined = _joined(*sorted(tails))
    return [
        _with_tail(each, span, tail, joined, bool(old))
        for each, span, tail in zip(versions, spans, ("", *tails), strict=True)
    ]


def _sections(document: Document) -> dict[str, _Span]:
    """Where each section of notes lies, from its heading to its last character."""
    sections: dict[str, _Span] = {}
    end = 0
    for notes in document.outline:
        title = words.squash(notes.text)
        is_outermost = notes.line.start >= end
        if is_outermost and title.endswith((*words.NOTE_HEADINGS,)) and notes != document.heading:
            end = len(document.text[: document.end_of(notes)].rstrip())
            sections.setdefault(title, (notes.line.start, end))
    return sections


def _span(document: Document, title: str) -> _Span:
    return _sections(document).get(title, (len(document.text), len(document.text)))


def _above_mark(document: Document, title: str) -> _Span | None:
    start, end = _span(document, title)
    mark = _END_MARK.search(document.text, start, end)
    return (start, mark.start()) if mark else None


def _appended(old: str, new: str) -> str:
    """What follows the last old note, with the line break before it."""
    if not old:
        return new
    before, after = (re.split(r"(?<!\r)(?=\r?\n)", text) for text in (old, new))
    kind, _, _, start, _ = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()[-1]
    return "".join(after[start:]) if kind == "insert" else ""


def _joined(first: str, second: str) -> str:
    """Both tails, with what they begin with alike, such as a new heading, only once."""
    one, other = (re.split(r"(?<=\S)(?=[ \t]*(?:\r?\n)+\S)", tail) for tail in (first, second))
    shared = sum(takewhile(bool, map(str.__eq__, one, other)))
    rest = "".join(other[shared:])
    if first and rest and not shared and rest[0] == "#":
        return f"{first}\n\n{rest}"
    if one[shared:] and one[-1].lstrip().startswith("- ") and rest.lstrip().startswith("- "):
        return f"{first}\n{rest.lstrip()}"
    return first + rest


def _with_tail(
    document: Document, span: _Span, tail: str, joined: str, had_notes: bool
) -> Document:
    start, end = span
    if had_notes:
        return document.splice(end - len(tail), end, joined)
    rest = document.text[:start] + document.text[end:].lstrip("\r\n")
    return Document(rest).splice(len(rest.rstrip()), len(rest), f"\n\n{joined}\n")
