"""Any checklist, such as `TODO.md`. A task is a box that lies inside no other."""

from tracker.tickets.plans.model import PlanItem
from tracker.tickets.plans.outline import Outline


def items(outline: Outline) -> list[PlanItem]:
    return outline.with_loose([], lambda _: True)


def recognises(outline: Outline) -> bool:
    return bool(outline.boxes)
