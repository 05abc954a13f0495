"""Lines that look as if they name a blocker. One that was not taken as a blocker is reported."""

import re
from collections.abc import Iterable, Iterator

from tracker.tickets.lines import Line
from tracker.tickets.links import Mention
from tracker.tickets.words import NOTE_HEADINGS, squash

_VERBS = (
    r"blocked (?:by|on)|depend(?:s|ent|ing)?(?: up| )?on|wait(?:s|ing)? (?:for|on)|requires|after"
)
_LABELS = rf"{_VERBS}|depend\w*|needs?|required?|pre-?req\w*|follows|predecessors?|builds on|deps"
# In a sentence, a bare `2` is more often a count.
_TICKET = (
    r"(?:(?:issues?|tickets?|tasks?|phase) #?\d|#\d|0\d\b|\d+-[a-z]+-|`\d+-|(?-i:[A-Z]+-?\d)"
    r"|\S*\d+-\S*\.md|\[[^\]]*\]\(\S*\d+-)"
)
_PHRASE = re.compile(
    rf"(?<!\bnot )(?<!n't )(?<!\bno )(?<![^\W_])(?:(?:{_LABELS})[*_ ]*[:：=][*_ \[]*(?=[^\s*_])"
    rf"|(?:{_VERBS}|needs|follows|builds on)[*_ ]+(?={_TICKET}))",
    re.IGNORECASE,
)
_HEADING = re.compile(rf"[#*\s]*(?:{_LABELS})[*:\s]*$", re.IGNORECASE)
_KEY = re.compile(r"[\w-]+:|---")
_STEMS = ("block", "dep", "wait", "req", "after", "need", "follow", "predec", "builds")


def in_lines(lines: Iterable[Line]) -> Iterator[Mention]:
    """The lines that may name a blocker.

    Notes tell of the past, and what follows a blocker in brackets is its reason.
    """
    is_listed = is_note = False
    for line in (line for line in lines if line.text):
        text = line.text[:500]
        if text[0] == "#":
            is_note = squash(text) in NOTE_HEADINGS
        if is_listed := is_listed and not (text.startswith(("#", "**")) or _KEY.match(text)):
            yield Mention(re.sub(r"^\s*(?:[-*+]|\d+[.)])\s+", "", text), line.number, False, False)
        elif is_note or not may_hold_any(text):
            continue
        elif not (is_listed := bool(_HEADING.match(text))):
            text = re.sub(r"(?<=\d) ?\([^()]*\)", "", text)
            for match in _PHRASE.finditer(text):
                yield Mention(text[match.end() :].rstrip("*_] "), line.number, False, False)


def may_hold_any(text: str) -> bool:
    """Whether a text is worth searching. Far quicker than the patterns."""
    return any(map(text.lower().__contains__, _STEMS))
