"""What a worker is started for: a ticket, or what a spec needs before and after its tickets."""

from typing import Literal, NamedTuple

from tracker.tickets.model import Ticket

Kind = Literal["ticket", "explore", "review", "fix", "tip", "update", "merge", "revert", "plan"]


class Task(NamedTuple):
    id: str
    title: str
    kind: Kind = "ticket"
    ticket: Ticket | None = None
    # What there is to do, where no ticket says so.
    text: str = ""
    # For an update, the base's commit. For a tip, the ticket whose landing it is.
    commit: str | None = None
    stands_for: str | None = None
    # An epic whose children are finished has only its status to land.
    is_only_closing: bool = False
    # An update may bring in a commit of another spec, and not of the base.
    is_from_a_spec: bool = False

    @classmethod
    def of(cls, ticket: Ticket) -> "Task":
        return cls(ticket.id, ticket.title, "ticket", ticket)

    @classmethod
    def for_spec(cls, spec: str, kind: Kind, title: str, text: str = "") -> "Task":
        return cls(task_id(spec, kind), title, kind, None, text)

    @property
    def spec(self) -> str:
        return spec_of(self.id)

    @property
    def needs_checkout(self) -> bool:
        return bool(self.ticket and self.ticket.needs_checkout)


def task_id(spec: str, kind: Kind) -> str:
    """No ticket's key starts with a dot."""
    return f"{spec}/.{kind}"


def spec_of(id_: str) -> str:
    return id_.partition("/")[0]
