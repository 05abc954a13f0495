"""Choosing which tasks start together."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tracker.graph import paths
from tracker.graph.overlap import collides, collisions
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
        under = task.ahead.holds if task.ahead else ()
        others = (it.ticket for it in (*ours, *theirs, *chosen) if it.ticket and it.id not in under)
        overlaps = task.ticket and collides(task.ticket, others)
        # Red work lands once, so one ticket at a time builds on it.
        if task.carries:
            carried = {it.work for other in (*ours, *theirs, *chosen) for it in other.carries}
            overlaps = overlaps or any(it.work in carried for it in task.carries)
        if overlaps or (_runs_alone(task) and (ours or chosen)):
            continue
        chosen.append(task)
        if len(chosen) == slots or _runs_alone(task):
            break
    return chosen


def rehearse(
    tickets: Sequence[Ticket], slots: int, rank: Callable[[Ticket], Any]
) -> list[list[Ticket]]:
    """What `choose` would start together, if every ticket took as long as every other."""
    ranked = sorted(tickets, key=rank)
    # Sets of tickets are bit masks, so a round costs only as much as it chooses.
    bits = {ticket.id: 1 << place for place, ticket in enumerate(ranked)}
    rivals = collisions(ranked)
    alone = sum(bits[ticket.id] for ticket in ranked if ticket.needs_checkout)
    dependents = paths.reverse({ticket.id: ticket.blocked_by for ticket in tickets})
    waits = {t.id: sum(blocker in bits for blocker in t.blocked_by) for t in tickets}
    ready = sum(bits[id_] for id_ in bits if not waits[id_])
    rounds = []
    while ready:
        free, chosen = ready, list[Ticket]()
        while free and len(chosen) < slots:
            best = free & -free
            place = best.bit_length() - 1
            chosen.append(ranked[place])
            ready ^= best
            free = 0 if best & alone else free & ~(best | rivals[place] | alone)
        rounds.append(chosen)
        for id_ in (id_ for ticket in chosen for id_ in dependents[ticket.id]):
            waits[id_] -= 1
            if not waits[id_]:
                ready |= bits[id_]
    return rounds


def _runs_alone(task: Task) -> bool:
    return task.needs_checkout or task.traits.runs_alone
