"""Finding the ticket that an edge leads to, and refusing an edge that would close a cycle."""

import shlex
from typing import NamedTuple

from tracker.errors import Refused
from tracker.graph import paths
from tracker.project import Project
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Ticket


class Rename(NamedTuple):
    """One ticket of the catalog `before`, under its old id and under its new one."""

    before: Catalog
    old: Ticket
    new: Ticket

    def now(self, id_: str) -> Ticket:
        """The ticket that had this id before."""
        return self.new if id_ == self.old.id else self.before.tickets[id_]


def find_blocker(project: Project, catalog: Catalog, spec: str, name: str) -> Ticket:
    """The ticket that a person means by a blocker's name.

    As in a ticket's file, a shorthand means a ticket of the same spec before any other.
    """
    near = catalog.index.named(spec, name)
    return catalog.tickets[near[0]] if len(near) == 1 else project.ticket(catalog, name)


def refuse_cycle(catalog: Catalog, ticket: Ticket, blocker: Ticket) -> None:
    """Raise if waiting for `blocker` would close a cycle.

    An edge that only a parent implies gives way to the new one.
    """
    graph = {id_: one.own_blockers for id_, one in catalog.tickets.items()}
    if blocker.is_in_the_chain and blocker.spec == ticket.spec and blocker.turn > ticket.turn:
        graph[blocker.id] = (ticket.id,)
    if way_back := paths.route(graph, [blocker.id], ticket.id):
        message = f"that would make a cycle: {paths.spell([ticket.id, *way_back])}"
        if len(way_back) == 1:
            raise Refused("cycle", message, "A ticket cannot wait for itself.")
        waiting = catalog.tickets[way_back[0]]
        by = waiting.blocked_by[0] if waiting.is_in_the_chain else way_back[1]
        unblock = shlex.join(["tracker", "unblock", waiting.id, "--by", by])
        raise Refused("cycle", message, f"Remove an edge first: `{unblock}`.")
