"""OpenSpec. A task is a section, such as `## 1. Schema`, and every box in it counts."""

import re

from tracker.tickets.plans.model import PlanItem
from tracker.tickets.plans.outline import Outline

_NUMBERED = re.compile(r"(?:(?i:phase|task|step)\s+)?(\d+(?:\.\d+)*[a-z]?)[.:)]?\s+(.*)")


def items(outline: Outline) -> list[PlanItem]:
    """The plan's tasks.

    OpenSpec counts a box wherever it is, so one that lies in no section is a task itself.
    """
    numbered = outline.sections(lambda heading: _NUMBERED.match(heading.text))
    level = min((section.heading.level for section in numbered if section.boxes), default=2)
    found = []
    for section in outline.sections(lambda heading: heading.level >= level):
        match = _NUMBERED.match(section.heading.text)
        if section.boxes:
            names = (match[2], match[1]) if match else (section.heading.text, "")
            found.append(outline.of_section(section, *names))
    return outline.with_loose(found, lambda _: True)


def recognises(outline: Outline) -> bool:
    tops = [box for box in outline.boxes if not box.depth]
    is_dotted = all("." in box.number for box in tops)
    return bool(tops and is_dotted and any(_NUMBERED.match(it.text) for it in outline.headings))
