"""spec-kit. A task is a phase, since one `T001` box may be only a test that fails."""

import re

from tracker.tickets.plans.model import Item
from tracker.tickets.plans.outline import Outline

_PHASE = re.compile(r".*?\b(?i:phase)\s+(\d+(?:\.\d+)*[A-Za-z]?|[A-Z](?:\+\d)?)\b[\s:.—–-]*(.*)")


def items(outline: Outline) -> list[Item]:
    """Numbered boxes that were added outside every phase are tasks too, section by section."""
    phases = outline.sections(lambda heading: _PHASE.match(heading.text))
    starts = {section.heading for section in phases}
    level = min((heading.level for heading in starts), default=2)
    found, seen = [], set[str]()
    for section in outline.sections(lambda heading: heading in starts or heading.level >= level):
        boxes = [box for box in section.boxes if box.number.startswith("T")]
        phase = _PHASE.match(section.heading.text)
        names = (phase[2], phase[1], f"Phase {phase[1]}") if phase else (section.heading.text, "")
        # A closing section often lists earlier tasks again.
        if boxes and (phase or not seen.issuperset(box.number for box in boxes)):
            seen.update(box.number for box in boxes)
            found.append(outline.of_section(section._replace(boxes=boxes), *names))
    return found


def recognises(outline: Outline) -> bool:
    return 2 * sum(box.number.startswith("T") for box in outline.boxes) > sum(
        not box.depth for box in outline.boxes
    )
