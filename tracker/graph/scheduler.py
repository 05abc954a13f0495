"""Choosing which tickets start. This is pure: no clock, no processes and no git."""

from bisect import insort
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tracker.graph import paths
from tracker.graph.overlap import shared_file
from tracker.tickets.model import Ticket


def choose(
    ranked: Iterable[Ticket], slots: int, ours: Sequence[Ticket], theirs: Sequence[Ticket] = ()
) -> list[Ticket]:
    """The best tickets that may start beside those that we, and others, have under way."""
    chosen: list[Ticket] = []
    if slots <= 0 or any(ticket.needs_checkout for ticket in ours):
        return chosen
    for ticket in ranked:
        if collides(ticket, (*ours, *theirs, *chosen)) or (
            ticket.needs_checkout and (ours or chosen)
        ):
            continue
        chosen.append(ticket)
        if len(chosen) == slots or ticket.needs_checkout:
            break
    return chosen


def collides(ticket: Ticket, others: Iterable[Ticket]) -> bool:
    return bool(ticket.values("files")) and any(shared_file(ticket, other) for other in others)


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
        rounds.append(choose(ready, slots, ()))
        for ticket in rounds[-1]:
            ready.remove(ticket)
            for id_ in dependents[ticket.id]:
                waits[id_] -= 1
                if not waits[id_]:
                    insort(ready, by_id[id_], key=rank)
    return rounds
