"""The frontier rule, and the order in which its tickets are taken."""

from collections.abc import Container, Mapping

from tracker.tickets.model import FINISHED, Status, Ticket

# A ticket with no priority goes after the medium ones and before the low.
_UNSET_PRIORITY = 2.5


def waiting_on(
    ticket: Ticket, statuses: Mapping[str, Status], absent: Container[tuple[str, str]]
) -> list[str]:
    """The blockers that hold a ticket back.

    `absent` has (spec, blocker) where the blocker is complete, but its work is not in the
    branch that the spec's tickets start from.
    """
    return [
        blocker
        for blocker in ticket.blocked_by
        if statuses[blocker] not in FINISHED or (ticket.spec, blocker) in absent
    ]


def is_ready(
    ticket: Ticket, statuses: Mapping[str, Status], absent: Container[tuple[str, str]]
) -> bool:
    return (
        statuses[ticket.id] == "not-started"
        and not ticket.is_faulty
        and not (ticket.blocked_by and waiting_on(ticket, statuses, absent))
    )


def urgency(ticket: Ticket) -> float:
    return _UNSET_PRIORITY if ticket.priority is None else ticket.priority


def rank(ticket: Ticket, heights: Mapping[str, int]) -> tuple[float, int]:
    """By priority, and then by the longest path that waits on the ticket."""
    return urgency(ticket), -heights.get(ticket.id, 1)
