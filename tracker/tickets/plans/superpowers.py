"""superpowers. A task is a `Task N` heading, at any level."""

import re

from tracker.tickets.lines import HEADING
from tracker.tickets.model import Unreadable
from tracker.tickets.plans.model import PlanItem
from tracker.tickets.plans.outline import Outline

_TASK = re.compile(r"\W*Task\s+([A-Z]?\d+(?:\.\d+)*[A-Za-z]?)\b[\s*:.)—–-]*(.*)", re.IGNORECASE)


def items(outline: Outline) -> list[PlanItem]:
    found = []
    for section in outline.sections(lambda heading: _TASK.match(heading.text)):
        if match := _TASK.match(section.heading.text):
            found.append(outline.of_section(section, match[2], match[1], f"Task {match[1]}"))
    _refuse_hidden(outline, found)
    return found


def recognises(outline: Outline) -> bool:
    return any(_TASK.match(heading.text) for heading in outline.headings)


def _refuse_hidden(outline: Outline, found: list[PlanItem]) -> None:
    """Raise if a code fence hides a task.

    A fence inside a fence ends it early, and its real end then opens one over the next task.
    """
    numbers = {item.numbers[0] for item in found}
    for item in (item for item in found if item.numbers[0].isdecimal()):
        fence = ""
        wanted = f"{float(item.numbers[0]) + 1:.0f}"
        for number, text in enumerate(item.text.split("\n"), item.line):
            fence = text.strip() if text.lstrip().startswith("```") else fence
            heading = fence == "```" and wanted not in numbers and HEADING.match(text)
            task = heading and not outline.lines[number - 1].text and _TASK.match(heading[2])
            if task and task[1] == wanted:
                message = "this task lies in a code fence; a fence around another needs ````"
                raise Unreadable(message, number)
