"""Refusing an edge that would close a cycle."""

import shlex

from tracker.errors import Refused
from tracker.graph import paths
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Ticket


def refuse_cycle(catalog: Catalog, ticket: Ticket, blocker: Ticket) -> None:
    """An edge that only a parent implies gives way to the new one."""
    graph = {id_: one.own_blockers for id_, one in catalog.tickets.items()}
    if blocker.is_in_order and blocker.spec == ticket.spec and blocker.turn > ticket.turn:
        graph[blocker.id] = (ticket.id,)
    if way_back := paths.route(graph, [blocker.id], ticket.id):
        message = f"that would make a cycle: {paths.spell([ticket.id, *way_back])}"
        if len(way_back) == 1:
            raise Refused("cycle", message, "A ticket cannot wait for itself.")
        waiting = catalog.tickets[way_back[0]]
        by = waiting.blocked_by[0] if waiting.is_in_order else way_back[1]
        unblock = shlex.join(["tracker", "unblock", waiting.id, "--by", by])
        raise Refused("cycle", message, f"Remove an edge first: `{unblock}`.")
