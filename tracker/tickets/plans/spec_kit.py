"""spec-kit. A task is a phase, since one `T001` box may be only a test that fails."""

import re

from tracker.tickets.plans.model import PlanItem
from tracker.tickets.plans.outline import Box, Outline

_PHASE = re.compile(r".*?\b(?i:phase)\s+(\d+(?:\.\d+)*[A-Za-z]?|[A-Z](?:\+\d)?)\b[\s:.—–-]*(.*)")


def items(outline: Outline) -> list[PlanItem]:
    """The plan's tasks.

    Boxes with ids that were added outside every phase are tasks too, section by section.
    """
    if not any(map(_has_id, outline.boxes)):
        return []
    phases = outline.sections(lambda heading: _PHASE.match(heading.text))
    starts = {section.heading for section in phases}
    level = min((heading.level for heading in starts), default=2)
    found = []
    seen: set[str] = set()
    for section in outline.sections(lambda heading: heading in starts or heading.level >= level):
        boxes = list(filter(_has_id, section.boxes))
        phase = _PHASE.match(section.heading.text)
        names = (phase[2], phase[1], f"Phase {phase[1]}") if phase else (section.heading.text, "")
        # A closing section often lists earlier tasks or phases again.
        if not phase and seen.issuperset(box.number for box in boxes):
            continue
        if not boxes and names[1] not in seen:
            boxes = section.boxes
        if boxes:
            seen.update([names[1], *(box.number for box in boxes)])
            found.append(outline.of_section(section._replace(boxes=boxes), *names))
    return outline.with_loose(found, lambda box: _has_id(box) and box.number not in seen)


def recognises(outline: Outline) -> bool:
    return 2 * sum(map(_has_id, outline.boxes)) > sum(not box.depth for box in outline.boxes)


def _has_id(box: Box) -> bool:
    return box.number.startswith("T")
