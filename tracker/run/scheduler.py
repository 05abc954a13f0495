"""Choosing which tasks start together."""

from bisect import insort
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tracker.graph import paths
from tracker.graph.overlap import collides
from tracker.tickets.model import Ticket
from tracker.workflow.task import Task


def choose(
    ranked: Iterable[Task], slots: int, ours: Sequence[Task], theirs: Sequence[Task] = ()
) -> list[Task]:
    """The best tasks that may start beside those that we, and others, have under way."""
    chosen: list[Task] = []
    if slots <= 0 or any(map(_runs_alone, ours)):
        return chosen
    for task in ranked:
        others = (other.ticket for other in (*ours, *theirs, *chosen) if other.ticket)
        overlaps = task.ticket and collides(task.ticket, others)
        if overlaps or (_runs_alone(task) and (ours or chosen)):
            continue
        chosen.append(task)
        if len(chosen) == slots or _runs_alone(task):
            break
    return chosen


def rehearse(
    tickets: Sequence[Ticket], slots: int, rank: Callable[[Ticket], Any]
) -> list[list[Ticket]]:
    """What would start together, if every ticket took as long as every other."""
    by_id = {ticket.id: ticket for ticket in tickets}
    dependents = paths.reverse({ticket.id: ticket.blocked_by for ticket in tickets})
    waits = {t.id: sum(blocker in by_id for blocker in t.blocked_by) for t in tickets}
    ready = sorted((ticket for ticket in tickets if not waits[ticket.id]), key=rank)
    rounds = []
    while ready:
        rounds.append([by_id[task.id] for task in choose(map(Task.of, ready), slots, ())])
        for ticket in rounds[-1]:
            ready.remove(ticket)
            for id_ in dependents[ticket.id]:
                waits[id_] -= 1
                if not waits[id_]:
                    insort(ready, by_id[id_], key=rank)
    return rounds


def _runs_alone(task: Task) -> bool:
    """What is done for the whole spec must see all of it."""
    return task.needs_checkout or not task.ticket
