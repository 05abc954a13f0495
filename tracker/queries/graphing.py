"""The graph of tickets in an order fit to draw, with its critical path."""

from typing import NamedTuple

from tracker.graph import paths
from tracker.project import Project
from tracker.statuses.problems import cycles
from tracker.tickets.model import Problem
from tracker.views import TicketView, ticket_view


class Graph(NamedTuple):
    """In a spec, blockers come first. The critical path is the longest chain left to do."""

    tickets: list[TicketView]
    # Each is a blocker and a ticket that it blocks.
    edges: list[tuple[str, str]]
    critical_path: list[str]
    problems: list[Problem]


def graph(project: Project, spec: str | None = None) -> Graph:
    """One spec's tickets with their blockers from other specs, or every ticket."""
    snapshot = project.snapshot()
    spec, tickets = project.scope(snapshot, spec), snapshot.catalog.tickets
    own = {ticket.id: snapshot.blockers(ticket) for ticket in snapshot.catalog.of(spec)}
    edges = [(blocker, id_) for id_, blockers in own.items() for blocker in blockers]
    drawn = own | {blocker: () for blocker, _ in edges if blocker not in own}
    depth, left = paths.depths(drawn), snapshot.edges(None)
    order = sorted(drawn, key=lambda id_: (tickets[id_].spec, depth.get(id_, len(drawn))))
    order.sort(key=lambda id_: id_ in own)
    return Graph(
        [ticket_view(snapshot, tickets[id_]) for id_ in order],
        edges,
        paths.critical_path({id_: drawn[id_] for id_ in drawn if id_ in left}),
        [*snapshot.problems(spec), *cycles(project.store, snapshot, spec)],
    )
