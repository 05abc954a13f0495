"""superpowers. A task is a `Task N` heading, at any level."""

import re

from tracker.tickets.plans.model import Item
from tracker.tickets.plans.outline import Outline

_TASK = re.compile(r"\W*Task\s+([A-Z]?\d+(?:\.\d+)*[A-Za-z]?)\b[\s*:.)—–-]*(.*)", re.IGNORECASE)


def items(outline: Outline) -> list[Item]:
    return [
        outline.of_section(section, match[2], match[1], f"Task {match[1]}")
        for section in outline.sections(lambda heading: _TASK.match(heading.text))
        if (match := _TASK.match(section.heading.text))
    ]


def recognises(outline: Outline) -> bool:
    return any(_TASK.match(heading.text) for heading in outline.headings)
