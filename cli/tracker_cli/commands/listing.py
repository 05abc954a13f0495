"""`list` and `ready`."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from tracker import listing
from tracker.listing import Listing
from tracker.views import TicketView
from tracker_cli import output
from tracker_cli.options import command, open_project, spec_argument

_FILTERS = {
    "status": ("status", "with this status"),
    "label": ("labels", "with this label"),
    "assignee": ("assignee", "assigned to this person"),
    "type": ("type", "of this type"),
    "parent": ("parent", "with this parent"),
    "priority": ("priority", "of this priority"),
}


def _filters(function: Callable[..., Any]) -> Callable[..., Any]:
    for flag, (field, which) in reversed(_FILTERS.items()):
        about = f"Only tickets {which}. Repeat for any of several."
        function = click.option(f"--{flag}", field, multiple=True, help=about)(function)
    return function


@command("list")
@spec_argument
@click.option("--all", "everything", is_flag=True, help="Include finished tickets.")
@_filters
def list_(spec: str | None, everything: bool, **where: Sequence[str]) -> None:
    """List the unfinished tickets."""
    found = listing.tickets(open_project(), spec, all=everything, where=where)
    empty = "No tickets." if everything or any(where.values()) else "No unfinished tickets."
    output.emit(found, lambda found: print_listing(found, empty))


@command()
@spec_argument
@_filters
def ready(spec: str | None, **where: Sequence[str]) -> None:
    """List the frontier: the tickets that can start now."""
    snapshot, spec, tickets = listing.frontier(open_project(), spec, where)
    if output.wants_json():
        output.json(listing.listing(snapshot, spec, tickets))
        return
    output.table(
        [(t.id, "ready", output.priority(t.priority), t.title) for t in tickets], statuses=True
    )
    if not tickets:
        output.tell("No ticket is ready.")
    output.report(snapshot.problems(spec))


def print_tickets(tickets: Sequence[TicketView]) -> None:
    rows = [
        (t.id, output.state(t), output.priority(t.priority), t.title + _waits(t)) for t in tickets
    ]
    output.table(rows, statuses=True)


def print_listing(found: Listing, empty: str) -> None:
    print_tickets(found.tickets)
    if not found.tickets:
        output.tell(empty)
    output.report(found.problems)


def _waits(ticket: TicketView) -> str:
    names = output.keys(ticket.waiting_on, ticket.spec)
    return names and f"  (waits on {names})"
