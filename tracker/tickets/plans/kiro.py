"""Kiro. A task is a numbered box with its `1.1` children, which need not be indented."""

import re
from bisect import bisect_right

from tracker.tickets.lines import Heading
from tracker.tickets.plans.model import PlanItem
from tracker.tickets.plans.outline import Box, Outline, Section

_PARENT = re.compile(r"\W*(?:(?i:task|phase)\s+)?(\d+)[.:)]?\s+(.*)")


def items(outline: Outline) -> list[PlanItem]:
    """The plan's tasks.

    A box with no number is a task if it stands among numbered ones, and else a criterion.
    """
    starts = [heading.line.start for heading in outline.headings]
    tops = [(bisect_right(starts, box.at), box) for box in outline.boxes if not box.depth]
    numbered = {section for section, box in tops if box.number[:1].isdigit()}
    families: list[list[Box]] = []
    last = 0
    for box in (box for section, box in tops if section in numbered):
        if families and "." in box.number and _major(box) == _major(families[last][0]):
            # A box with no number that lies between two children is one too.
            del families[last + 1 :]
            families[last].append(box)
        else:
            last = len(families) if box.number else last
            families.append([box])
    return [_item(outline, starts, family) for family in families]


def recognises(outline: Outline) -> bool:
    tops = [box for box in outline.boxes if not box.depth]
    is_numbered = all(box.number[:1].isdigit() for box in tops)
    return is_numbered and any("." in box.number or box.is_optional for box in outline.boxes)


def _item(outline: Outline, starts: list[int], family: list[Box]) -> PlanItem:
    first = family[0]
    end = outline.end_of(family[-1])
    if "." not in first.number:
        item = outline.of_box(first, end, has_optional=True)
        required = [box for box in outline.within(first.line.end, end) if not box.is_optional]
        required = [box for box in required if not box.is_manual] or required
        is_done = first.is_ticked or (required and all(box.is_ticked for box in required))
        return item._replace(status="done" if is_done else "open")
    # The parent is a heading, or is missing.
    at = bisect_right(starts, first.line.start)
    above = reversed(outline.headings[max(at - 5, 0) : at])
    matches = ((heading, _PARENT.match(heading.text)) for heading in above)
    heading, subject = next(
        ((it, match[2]) for it, match in matches if match and match[1] == _major(first)),
        (Heading(0, first.title, first.line), first.subject),
    )
    boxes = outline.within(first.line.start, end)
    required = [box for box in boxes if not box.is_optional] or boxes
    return outline.of_section(Section(heading, end, required), subject, _major(first))


def _major(box: Box) -> str:
    return box.number.partition(".")[0]
