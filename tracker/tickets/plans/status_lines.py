"""A task's own `Status:` line, which can say that it is finished where no box does."""

import re

from tracker.tickets import words
from tracker.tickets.model import FINISHED, Status
from tracker.tickets.plans.model import Mark, PlanItem
from tracker.tickets.plans.outline import Outline

STATUS = re.compile(r"(?i)[\s>]*(?:[-*+]\s+)?[*_]*(?:status|状态)[*_]*\s*[:：][*_]*\s*(\S.*)")
# A field that the task describes may be called status too, and has other values beside this one.
_VERDICT = re.compile(r"[\W_]*[^\W\d_]*[\W_]*(?:\(?\d[\d\s:./-]*\)?)?")


def with_own_status(outline: Outline, item: PlanItem) -> PlanItem:
    """The line counts among the first few, or where it stands out. In a box it must stand out."""
    if item.status == "done" or not re.search("Status|STATUS|状态", item.text):
        return item
    lines = [it for it in outline.lines[item.line : item.last_line] if it.text]
    said = next(
        ((at, it) for at, line in enumerate(lines) if (it := STATUS.match(line.text))), None
    )
    if not said or not _VERDICT.fullmatch(said[1][1][:100]):
        return item
    (at, match), line = said, lines[said[0]]
    first = min((mark.start for mark in item.marks if mark.part), default=item.end)
    is_of_a_part = line.start > first or any(it.text[0] == "#" for it in lines[:at])
    stands_out = match[1].isupper() or not match[1].isascii()
    is_near = at < 5 and item.text.startswith("#") and "status" not in line.text
    word = "done" if re.fullmatch(r"[✅✓✔\ufe0f]+", match[1]) else match[1]
    if is_of_a_part or not (stands_out or is_near) or words.status_of(word, {}) not in FINISHED:
        return item
    span = line.start + match.start(1), line.start + match.end(1)
    mark = Mark("Status", *span, match[1], frozenset[Status](["not-started"]), opens_as="TODO")
    return item._replace(status=word, marks=[*item.marks, mark])
