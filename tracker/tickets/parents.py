"""The edges that `parent` implies. An edge that a person wrote wins over them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from tracker.tickets.index import Index, Viewpoint
from tracker.tickets.model import Ticket
from tracker.tickets.references import references


def with_parents(tickets: dict[str, Ticket]) -> dict[str, Ticket]:
    """Add the edges that parents imply.

    A parent waits for its children, and a child for the blockers of all that it lies under.
    """
    index = Index(tickets)
    parents = {}
    for id_, ticket in tickets.items():
        if parent := _parent(index, ticket):
            parents[id_] = parent
    above = {id_: list(_ancestors(parents, id_)) for id_ in parents}
    implied: dict[str, dict[str, None]] = defaultdict(dict)
    for child, parent in parents.items():
        if parent not in tickets[child].blocked_by:
            implied[parent][child] = None
        for ancestor in above[child]:
            outside = (
                it for it in tickets[ancestor].blocked_by if ancestor not in above.get(it, ())
            )
            implied[child] |= dict.fromkeys(outside)
    for id_, more in implied.items():
        implied[id_] = {it: None for it in more if it not in tickets[id_].blocked_by}
    _break_cycles(tickets, parents, implied)
    return tickets | {
        id_: tickets[id_]._replace(
            blocked_by=(*tickets[id_].blocked_by, *implied[id_]),
            implied=tuple(implied[id_]),
            ancestors=tuple(above.get(id_, ())),
        )
        for id_ in {*implied, *parents}
    }


def _parent(index: Index, ticket: Ticket) -> str | None:
    """The ticket that `parent` names, if any.

    The value is often a forge's issue. If a ticket happens to have that number, it is told from a
    real parent by having the same value itself.
    """
    value = ticket.value("parent")
    found = references(value, Viewpoint(index, ticket), loose=True) if value else []
    ids = found[0].matches if found else []
    return ids[0] if len(ids) == 1 and index.tickets[ids[0]].value("parent") != value else None


def _ancestors(parents: Mapping[str, str], id_: str) -> Iterator[str]:
    seen = {id_}
    while id_ in parents and parents[id_] not in seen and len(seen) <= 32:
        id_ = parents[id_]
        seen.add(id_)
        yield id_


def _break_cycles(
    tickets: Mapping[str, Ticket], parents: Mapping[str, str], implied: dict[str, dict[str, None]]
) -> None:
    edges = {id_: {*ticket.blocked_by, *implied.get(id_, ())} for id_, ticket in tickets.items()}
    while True:
        try:
            return TopologicalSorter(edges).prepare()
        except CycleError as error:
            cycle = list(pairwise(error.args[1]))
        # A cycle that is all a person's is reported elsewhere, so any of its edges will do.
        made = [it for it in cycle if it[0] in implied.get(it[1], ())]
        named = {blocker for blocker, _ in set(cycle) - set(made)}
        blocker, id_ = max(
            made or cycle, key=lambda it: (parents.get(it[0]) == it[1], it[1] in named)
        )
        edges[id_].remove(blocker)
        implied.get(id_, {}).pop(blocker, None)
