"""Where a ticket lies: a file of its own, or one task of a plan. `source_of` chooses.

A method that is given one version of that file may raise `Unreadable`.
"""

import posixpath
from collections.abc import Collection, Container, Iterable
from contextlib import suppress
from typing import NamedTuple, Protocol

from tracker.errors import Refused
from tracker.tickets import checklists, edits, wording
from tracker.tickets.catalog import Catalog
from tracker.tickets.document import Document
from tracker.tickets.methods.method import METHODS
from tracker.tickets.model import FINISHED, Part, Spec, Status, Ticket, Unreadable
from tracker.tickets.plans import keys, reading
from tracker.tickets.plans.model import PlanItem
from tracker.tickets.plans.plan import Plan
from tracker.tickets.store import Store


class TicketSource(Protocol):
    @property
    def can_name_dependents(self) -> bool:
        """Whether it can have a `blocking` list."""

    def text(self) -> tuple[str, str]:
        """All of its text as it is now, and its body."""

    def moved_to(self, changed: Iterable[str]) -> list[str]:
        """Those of the changed paths that it may have been moved to."""

    def may_be_untracked(self, untracked: Container[str]) -> bool:
        """Whether git may lack it, given the files that git does not track."""

    def is_in(self, data: bytes) -> bool:
        """Whether this version of its file holds it."""

    def status(self, data: bytes | None) -> Status | None:
        """Its status, or None if this version does not have the ticket."""

    def wording(self, data: bytes | None) -> list[str]:
        """What it asks for, line by line."""

    def parts(self, data: bytes | None) -> list[Part]:
        """The boxes of its checklist."""

    def leaving(self, data: bytes, left: Collection[str]) -> bytes:
        """The version in which the boxes with these texts are open, whatever its status is."""

    def with_status(self, data: bytes, status: Status) -> bytes: ...

    def with_status_of(self, old: bytes, data: bytes) -> bytes:
        """The version `data`, with its status spelt as `old` has it."""


def source_of(store: Store, catalog: Catalog, ticket: Ticket) -> TicketSource:
    return (PlanTask if ticket.line else OwnFile)(store, catalog, ticket)


def says_finished(store: Store, catalog: Catalog, ticket: Ticket, data: bytes | None) -> bool:
    return source_of(store, catalog, ticket).status(data) in FINISHED


def text_of(store: Store, catalog: Catalog, ticket: Ticket) -> tuple[str, str]:
    """All of a ticket's text as it is now, and its body."""
    return source_of(store, catalog, ticket).text()


def is_in_plan(it: Ticket | Spec) -> bool:
    return bool(it.plan if isinstance(it, Spec) else it.line)


def require_own_files(it: Ticket | Spec, what: str) -> None:
    """Refuse to write `what`, unless a ticket is a file of its own or a spec is a folder."""
    if is_in_plan(it):
        raise not_in_format(it, what)


def not_in_format(it: Ticket | Spec, what: str) -> Refused:
    if isinstance(it, Spec):
        subject = f"{it.name} is a {it.plan} plan"
        place = it.folder
    else:
        subject = f"{it.id} is a task of a {it.dialect} plan"
        place = f"{it.path}:{it.line}"
    message = f"{subject}, where tracker cannot write {what}"
    return Refused("not-in-format", message, f"Change {place} in an editor.")


class OwnFile(NamedTuple):
    store: Store
    catalog: Catalog
    ticket: Ticket

    @property
    def can_name_dependents(self) -> bool:
        return True

    def text(self) -> tuple[str, str]:
        document = self.store.document(self.ticket.path)
        return document.text, document.body

    def moved_to(self, changed: Iterable[str]) -> list[str]:
        name = f"/{posixpath.basename(self.ticket.path)}"
        namesakes = (path for path in changed if path.endswith(name) and path != self.ticket.path)
        return [path for path in namesakes if self.catalog.spec_at(path) == self.ticket.spec]

    def may_be_untracked(self, untracked: Container[str]) -> bool:
        return self.ticket.path in untracked

    def is_in(self, data: bytes) -> bool:
        return True

    def status(self, data: bytes | None) -> Status | None:
        found = self.store.read(self.ticket.path, data).ticket if data else None
        # Another file has closed it, and its own has never said so.
        is_closed_beside = found and self.ticket.dialect in METHODS and self.ticket.shelf
        return found and (self.ticket.shelf if is_closed_beside else found.status)

    def wording(self, data: bytes | None) -> list[str]:
        return wording.lines(data)

    def parts(self, data: bytes | None) -> list[Part]:
        text, method = (data or b"").decode(errors="replace"), METHODS.get(self.ticket.dialect)
        return checklists.in_markdown(text) + (method.parts(text) if method else [])

    def leaving(self, data: bytes, left: Collection[str]) -> bytes:
        return checklists.unticked(Document.decode(data).text, left).encode()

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
    def can_name_dependents(self) -> bool:
        return False

    @property
    def key_in_plan(self) -> tuple[str, str]:
        return self.catalog.specs[self.ticket.spec].tag, self.ticket.key

    def item(self, data: bytes | None) -> PlanItem | None:
        with suppress(Unreadable):
            return Plan.decode(self.ticket.path, data or b"").by_key.get(self.key_in_plan)
        return None

    def text(self) -> tuple[str, str]:
        item = self.item(self.store.data(self.ticket.path))
        return (item.text, item.text) if item else ("", "")

    def moved_to(self, changed: Iterable[str]) -> list[str]:
        return []

    def may_be_untracked(self, untracked: Container[str]) -> bool:
        # Git may track the plan, and have only a version from before this task was added.
        return True

    def is_in(self, data: bytes) -> bool:
        return self.item(data) is not None

    def status(self, data: bytes | None) -> Status | None:
        item = self.item(data)
        return item and (reading.status_of(item, self.store.team_words) or "blocked")

    def wording(self, data: bytes | None) -> list[str]:
        item = self.item(data)
        return keys.wording(item) if item else []

    def parts(self, data: bytes | None) -> list[Part]:
        item = self.item(data)
        return item.parts if item else []

    def leaving(self, data: bytes, left: Collection[str]) -> bytes:
        item = self.item(data)
        return Plan.decode(self.ticket.path, data).leaving(item, left).encode() if item else data

    def with_status(self, data: bytes, status: Status) -> bytes:
        plan = Plan.decode(self.ticket.path, data)
        item = plan.by_key.get(self.key_in_plan)
        if not item:
            return data
        if status not in item.values:
            raise not_in_format(self.ticket, f"the status {status}")
        return plan.with_status(item, status).encode()

    def with_status_of(self, old: bytes, data: bytes) -> bytes:
        was, now = (Plan.decode(self.ticket.path, it) for it in (old, data))
        own = {at: value for at, value in was.progress.items() if at[:2] == self.key_in_plan}
        return now.with_progress(own).encode()
