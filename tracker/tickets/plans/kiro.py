"""Kiro. A task is a numbered box with its `1.1` children, which need not be indented."""

import re
from bisect import bisect_right

from tracker.tickets.lines import Heading
from tracker.tickets.plans.model import Item
from tracker.tickets.plans.outline import Box, Outline, Section

_PARENT = re.compile(r"\W*(?:(?i:task|phase)\s+)?(\d+)[.:)]?\s+(.*)")


def items(outline: Outline) -> list[Item]:
    families: list[list[Box]] = []
    for box in (box for box in outline.boxes if box.number[:1].isdigit() and not box.depth):
        if families and "." in box.number and _major(box) == _major(families[-1][0]):
            families[-1].append(box)
        else:
            families.append([box])
    starts = [heading.line.start for heading in outline.headings]
    return [_item(outline, starts, family) for family in families]


def recognises(outline: Outline) -> bool:
    tops = [box for box in outline.boxes if not box.depth]
    is_numbered = all(box.number[:1].isdigit() for box in tops)
    return is_numbered and any("." in box.number or box.is_optional for box in outline.boxes)


def _item(outline: Outline, starts: list[int], family: list[Box]) -> Item:
    first, end = family[0], outline.end_of(family[-1])
    if "." not in first.number:
        item = outline.of_box(first, end, has_optional=True)
        required = [box for box in outline.within(first.line.end, end) if not box.is_optional]
        is_done = first.is_ticked or (required and all(box.is_ticked for box in required))
        return item._replace(status="done" if is_done else "open")
    # The parent is a heading, or is missing.
    above = outline.headings[: bisect_right(starts, first.line.start)][::-1]
    matches = ((heading, _PARENT.match(heading.text)) for heading in above[:5])
    heading, subject = next(
        ((it, match[2]) for it, match in matches if match and match[1] == _major(first)),
        (Heading(0, first.title, first.line), first.subject),
    )
    boxes = outline.within(first.line.start, end)
    required = [box for box in boxes if not box.is_optional] or boxes
    return outline.of_section(Section(heading, end, required), subject, _major(first))


def _major(box: Box) -> str:
    return box.number.partition(".")[0]
