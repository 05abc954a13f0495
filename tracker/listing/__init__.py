"""Lists of tickets. Agents ask for `ready` constantly, so nothing slow is imported here."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from tracker.project import Project
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import Problem, Ticket
from tracker.views import TicketView, ticket_view

# For each of status, labels, assignee, type, parent and priority, the values that may match.
FieldFilters = Mapping[str, Sequence[str]]


class Listing(NamedTuple):
    """Tickets, and whatever may be keeping others out of the list."""

    tickets: list[TicketView]
    problems: list[Problem]


def tickets(
    project: Project,
    spec: str | None = None,
    *,
    all: bool = False,
    where: FieldFilters | None = None,
) -> Listing:
    """The unfinished tickets of one spec or of every spec. With `all`, the finished ones too."""
    snapshot = project.snapshot()
    spec = project.scope(snapshot, spec)
    everything = all or (where and where.get("status"))
    found = snapshot.catalog.of(spec) if everything else snapshot.unfinished(spec)
    return listing(snapshot, spec, _filtered(project, snapshot, found, where))


def ready(
    project: Project, spec: str | None = None, *, where: FieldFilters | None = None
) -> Listing:
    """The frontier: tickets that are not started, with every blocker finished."""
    return listing(*frontier(project, spec, where))


def frontier(
    project: Project, spec: str | None, where: FieldFilters | None
) -> tuple[Snapshot, str | None, list[Ticket]]:
    """What `ready` is made from. A table needs no more, and views of thousands take time."""
    snapshot = project.snapshot()
    spec = project.scope(snapshot, spec)
    return snapshot, spec, _filtered(project, snapshot, snapshot.frontier(spec), where)


def listing(snapshot: Snapshot, spec: str | None, found: Iterable[Ticket]) -> Listing:
    return Listing([ticket_view(snapshot, t) for t in found], snapshot.problems(spec))


def _filtered(
    project: Project, snapshot: Snapshot, found: list[Ticket], where: FieldFilters | None
) -> list[Ticket]:
    if not where or not any(where.values()):
        return found
    from tracker.listing.filters import matching

    find = partial(project.ticket, snapshot.catalog)
    return matching(snapshot, project.store, find, found, where)
