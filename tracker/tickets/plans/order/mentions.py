"""Dependencies that are spelt out anywhere in a plan. They add edges, and free no task."""

from collections.abc import Sequence

from tracker.tickets.plans.model import PlanItem
from tracker.tickets.plans.order import sentences
from tracker.tickets.plans.order.graph import Order
from tracker.tickets.plans.outline import Outline


def read(order: Order, outline: Outline, items: Sequence[PlanItem], namer: sentences.Namer) -> None:
    """A sentence is about the task that it opens with, or else the one that it stands in."""
    inside = owners(items)
    for line in (it for it in outline.lines if sentences.has_a_cue(it.text[:1000])):
        for text in sentences.split(line.text[:1000].replace("_", " ")):
            names = sentences.lists(text, namer)
            subject = frozenset([inside[line.number]] if line.number in inside else [])
            at = 0
            if names and not sentences.has_a_cue(text[: names[0].start]):
                subject, at, names = names[0].tasks, names[0].end, names[1:]
            for said in sentences.said(text, names, at):
                if said.relation == "needs":
                    order.add(said.tasks, subject, line.number)


def owners(items: Sequence[PlanItem]) -> dict[int, int]:
    """For each line that is a task's, that task."""
    return {line: at for at, it in enumerate(items) for line in range(it.line, it.last_line + 1)}
