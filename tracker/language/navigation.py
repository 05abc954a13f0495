"""From a place to a ticket, from a ticket to those that it blocks, and what to say of one."""

from collections.abc import Iterator
from itertools import islice

from tracker.language.spans import Span, line_span
from tracker.language.state import File, State
from tracker.statuses.reasons import why_not_ready
from tracker.tickets.model import Ticket

_MOST_FOUND = 200
_LONGEST_HINT = 80


def target_at(file: File, offset: int) -> tuple[Ticket, Span | None] | None:
    """The ticket that is named at a place, with the name's span. Else the one around the place."""
    tickets = file.state.catalog.tickets
    for link in (it for it in file.links if it.span.holds(offset)):
        named = tickets.get(link.reference.meaning)
        return (named, link.span) if named else None
    own = file.ticket_at(offset)
    return (tickets[own.id], None) if own and own.id in tickets else None


def dependents(state: State, ticket: Ticket) -> list[Ticket]:
    return [it for it in state.catalog.tickets.values() if ticket.id in it.own_blockers]


def search(state: State, query: str) -> list[Ticket]:
    """The tickets whose id or title has every word."""
    wanted = query.casefold().split()
    found = (it for text, it in state.searchable if all(word in text for word in wanted))
    return list(islice(found, _MOST_FOUND))


def describe(state: State, ticket: Ticket) -> str:
    reason = why_not_ready(state.snapshot, ticket)
    lines = [f"{ticket.id}: {ticket.title}", _status(state, ticket)]
    if reason:
        lines += filter(None, [reason.cause, reason.remedy])
    return "\n".join(lines)


def hints(file: File) -> Iterator[tuple[int, str]]:
    """What to show after each place: a ticket's status and why it waits, and each blocker's."""
    state, tickets = file.state, file.state.catalog.tickets
    first = {it.id: it for it in reversed(file.tickets)}
    for own in (tickets[it.id] for it in file.tickets if it.id in tickets):
        # A fault is shown as a problem.
        reason = None if own.is_faulty else why_not_ready(state.snapshot, own)
        hint = _status(state, own) + (f": {reason.cause.splitlines()[0]}" if reason else "")
        cut = hint if len(hint) <= _LONGEST_HINT else f"{hint[: _LONGEST_HINT - 1]}…"
        yield line_span(file.text, file.line_of(first[own.id], "status")).end, cut
    for link in file.links:
        if named := tickets.get(link.reference.meaning):
            yield link.span.end, _status(state, named)


def _status(state: State, ticket: Ticket) -> str:
    return "ready" if ticket.id in state.ready else state.snapshot.statuses[ticket.id]
