"""Where a ticket lies: a file of its own, or one task of a plan.

Each method is given one version of that file, and may raise `Unreadable`.
"""

from contextlib import suppress
from typing import NamedTuple, Protocol

from tracker.errors import Refused
from tracker.tickets import edits, wording
from tracker.tickets.catalog import Catalog
from tracker.tickets.document import Document
from tracker.tickets.model import FINISHED, Spec, Status, Ticket, Unreadable
from tracker.tickets.plans import keys, reading
from tracker.tickets.plans.model import PlanItem
from tracker.tickets.plans.plan import Plan
from tracker.tickets.store import Store


class TicketSource(Protocol):
    def status(self, data: bytes | None) -> Status | None:
        """None if this version does not have the ticket."""

    def wording(self, data: bytes | None) -> list[str]:
        """What it asks for, line by line."""

    def with_status(self, data: bytes, status: Status) -> bytes: ...

    def with_status_of(self, old: bytes, data: bytes) -> bytes:
        """With its status spelt as `old` has it."""


def source_of(store: Store, catalog: Catalog, ticket: Ticket) -> TicketSource:
    return (PlanTask if ticket.line else OwnFile)(store, catalog, ticket)


def says_finished(store: Store, catalog: Catalog, ticket: Ticket, data: bytes | None) -> bool:
    return source_of(store, catalog, ticket).status(data) in FINISHED


def text_of(store: Store, catalog: Catalog, ticket: Ticket) -> tuple[str, str]:
    """All of a ticket's text as it is now, and its body."""
    if not ticket.line:
        document = store.document(ticket.path)
        return document.text, document.body
    item = PlanTask(store, catalog, ticket).item(store.data(ticket.path))
    return (item.text, item.text) if item else ("", "")


class OwnFile(NamedTuple):
    store: Store
    catalog: Catalog
    ticket: Ticket

    def status(self, data: bytes | None) -> Status | None:
        found = self.store.read(self.ticket.path, data).ticket if data else None
        return found.status if found else None

    def wording(self, data: bytes | None) -> list[str]:
        return wording.lines(data)

    def with_status(self, data: bytes, status: Status) -> bytes:
        word = self.catalog.word_for(self.ticket, status)
        return edits.set_status(Document.decode(data), self.ticket.dialect, word).encode()

    def with_status_of(self, old: bytes, data: bytes) -> bytes:
        was, now = Document.decode(old), Document.decode(data)
        return edits.copy_field(was, now, self.ticket.dialect, "status").encode()


class PlanTask(NamedTuple):
    store: Store
    catalog: Catalog
    ticket: Ticket

    @property
    def anchor(self) -> tuple[str, str]:
        return self.catalog.specs[self.ticket.spec].tag, self.ticket.key

    def item(self, data: bytes | None) -> PlanItem | None:
        with suppress(Unreadable):
            return Plan.decode(self.ticket.path, data or b"").by_key.get(self.anchor)
        return None

    def status(self, data: bytes | None) -> Status | None:
        item = self.item(data)
        return item and (reading.status_of(item, self.store.team_words) or "blocked")

    def wording(self, data: bytes | None) -> list[str]:
        return keys.wording(item) if (item := self.item(data)) else []

    def with_status(self, data: bytes, status: Status) -> bytes:
        plan = Plan.decode(self.ticket.path, data)
        if not (item := plan.by_key.get(self.anchor)):
            return data
        if status not in item.values:
            raise not_in_format(self.ticket, f"the status {status}")
        return plan.with_status(item, status).encode()

    def with_status_of(self, old: bytes, data: bytes) -> bytes:
        was, now = (Plan.decode(self.ticket.path, it) for it in (old, data))
        own = {at: value for at, value in was.progress.items() if at[:2] == self.anchor}
        return now.with_progress(own).encode()


def not_in_format(it: Ticket | Spec, what: str) -> Refused:
    if isinstance(it, Spec):
        subject, place = f"{it.name} is a {it.plan} plan", it.folder
    else:
        subject, place = f"{it.id} is a task of a {it.dialect} plan", f"{it.path}:{it.line}"
    message = f"{subject}, where tracker cannot write {what}"
    return Refused("not-in-format", message, f"Change {place} in an editor.")
