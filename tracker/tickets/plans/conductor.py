"""conductor. A task is a box that lies inside no other, and its tool writes a commit after it."""

import re

from tracker.tickets.plans.model import PlanItem
from tracker.tickets.plans.outline import Outline

_COMMIT = re.compile(r" [(\[]?(?:commit:? )?(?=[a-f]*\d)[0-9a-f]{7,10}[)\]]?$")
_CRITERIA = re.compile(r"(?i)\W*(?:(?:success|acceptance) criteria|definition of done)")


def items(outline: Outline) -> list[PlanItem]:
    criteria = outline.sections(lambda heading: _CRITERIA.match(heading.text))
    passed_over = {box.at for section in criteria for box in section.boxes}
    found = outline.with_loose([], lambda box: box.at not in passed_over)
    return [item._replace(subject=_COMMIT.sub("", item.subject)) for item in found]


def recognises(outline: Outline) -> bool:
    return any("Conductor - User Manual Verification" in box.title for box in outline.boxes)
