"""A task's own `Status:` line, which can say that it is finished where no box does."""

import re

from tracker.tickets import words
from tracker.tickets.model import FINISHED, Status
from tracker.tickets.plans.model import Mark, PlanItem
from tracker.tickets.plans.outline import Outline

STATUS = re.compile(r"(?i)[\s>]*(?:[-*+]\s+)?[*_]*(?:status|状态)[*_]*\s*[:：][*_]*\s*(\S.*)")


def with_own_status(outline: Outline, item: PlanItem) -> PlanItem:
    """A line below the first of its boxes or subheadings may be about only that."""
    if item.status == "done" or not re.search("(?i)status|状态", item.text):
        return item
    first = min((mark.start for mark in item.marks if mark.part), default=item.end)
    lines = outline.lines[item.line : item.last_line]
    said = [(line, match) for line in lines if (match := STATUS.match(line.text))]
    if not said:
        return item
    line, match = said[0]
    is_below = line.start > first or any(it.text[:1] == "#" for it in lines if it < line)
    is_own = not is_below or (not said[1:] and line.text.startswith(("**", "Status")))
    word = "done" if re.fullmatch(r"[✅✓✔\ufe0f]+", match[1]) else match[1]
    if not is_own or words.status_of(word, {}) not in FINISHED or (is_below and first < item.end):
        return item
    span = line.start + match.start(1), line.start + match.end(1)
    mark = Mark("Status", *span, match[1], frozenset[Status](["not-started"]), opens_as="TODO")
    return item._replace(status=word, marks=[*item.marks, mark])
