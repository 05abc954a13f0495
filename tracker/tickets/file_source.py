"""What a whole file holds: one ticket, or the tasks of a plan. `file_source` chooses."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

from tracker.tickets import merge_fields, wording
from tracker.tickets.catalog import Catalog
from tracker.tickets.document import Document
from tracker.tickets.merge_fields import TextMerge
from tracker.tickets.model import Status, Unreadable
from tracker.tickets.plans import keys, merging, reading
from tracker.tickets.plans.plan import Plan
from tracker.tickets.source import OwnFile, PlanTask
from tracker.tickets.store import Store


class TicketVersion(NamedTuple):
    id: str
    title: str
    status: Status | None
    wording: list[str]


class FileSource(Protocol):
    @property
    def is_shared(self) -> bool:
        """Whether many workers' tickets lie in it, so that editing it is no worker's job."""

    def tickets_in(self, data: bytes | None) -> list[TicketVersion]:
        """What one version of it holds. The file need not be there now."""

    def merge(
        self, base: bytes, ours: bytes, theirs: bytes, merge_text: TextMerge
    ) -> tuple[bytes, bool] | None:
        """The merged file and whether it is clean, or None if it can only be merged as text."""

    def undo_statuses(
        self, old: bytes, new: bytes | None, own: str | None, changed: Sequence[str]
    ) -> dict[str, bytes | None]:
        """The files to write, or with None to delete, so that a worker has closed nothing.

        The worker had the ticket `own`, and `changed` these paths.
        """

    def before_landing(self, original: bytes, landed: bytes) -> bytes:
        """The copy that a landing brought, with the statuses of the `original`."""

    def caught_up(self, behind: bytes | None, committed: bytes) -> bytes:
        """The committed version, with what has been closed in a version that is `behind` it."""


def file_source(store: Store, catalog: Catalog, path: str) -> FileSource:
    return (WholePlan if path in catalog.plans else OneTicket)(store, catalog, path)


class OneTicket(NamedTuple):
    store: Store
    catalog: Catalog
    path: str

    @property
    def is_shared(self) -> bool:
        return False

    def tickets_in(self, data: bytes | None) -> list[TicketVersion]:
        found = self.store.read(self.path, data).ticket if data else None
        if not found:
            return []
        return [TicketVersion(found.id, found.title, found.status, wording.lines(data))]

    def merge(
        self, base: bytes, ours: bytes, theirs: bytes, merge_text: TextMerge
    ) -> tuple[bytes, bool] | None:
        ticket = self.store.read(self.path, ours).ticket
        if not ticket or not self.store.read(self.path, theirs).ticket:
            return None
        with suppress(Unreadable):
            was, here, there = map(Document.decode, (base, ours, theirs))
            text, is_clean = merge_fields.merge(
                was, here, there, ticket.dialect, self.store.team_words, merge_text
            )
            if not is_clean or self.store.read(self.path, text.encode()).ticket:
                return text.encode(), is_clean
        return None

    def undo_statuses(
        self, old: bytes, new: bytes | None, own: str | None, changed: Sequence[str]
    ) -> dict[str, bytes | None]:
        mended = self._with_status_of(old, new) if new else None
        if mended:
            return {self.path: mended}
        if self.source.ticket.id == own:
            return {}
        # Deleting it, breaking it or moving it to `done/` would change its status too.
        return {**dict.fromkeys(self.source.moved_to(changed)), self.path: old}

    def before_landing(self, original: bytes, landed: bytes) -> bytes:
        return self._with_status_of(original, landed) or landed

    def caught_up(self, behind: bytes | None, committed: bytes) -> bytes:
        return committed

    @property
    def source(self) -> OwnFile:
        return OwnFile(self.store, self.catalog, self.catalog.by_path[self.path])

    def _with_status_of(self, old: bytes, new: bytes) -> bytes | None:
        """The version `new` with the status of `old`, or None if that cannot be written."""
        source = self.source
        with suppress(Unreadable):
            new = source.with_status_of(old, new)
        return new if source.status(new) == source.status(old) else None


class WholePlan(NamedTuple):
    store: Store
    catalog: Catalog
    path: str

    @property
    def is_shared(self) -> bool:
        return True

    def tickets_in(self, data: bytes | None) -> list[TicketVersion]:
        names = {it.tag: it.name for it in self.catalog.specs.values() if it.folder == self.path}
        try:
            items = Plan.decode(self.path, data or b"").items
        except Unreadable:
            return []
        return [
            TicketVersion(
                f"{names[item.spec]}/{item.key}",
                item.title,
                reading.status_of(item, self.store.team_words),
                keys.wording(item),
            )
            for item in items
            if item.spec in names
        ]

    def merge(
        self, base: bytes, ours: bytes, theirs: bytes, merge_text: TextMerge
    ) -> tuple[bytes, bool] | None:
        with suppress(Unreadable):
            was, here, there = (Plan.decode(self.path, it) for it in (base, ours, theirs))
            text, is_clean = merging.merge(was, here, there, merge_text)
            return text.encode(), is_clean
        return OneTicket(*self).merge(base, ours, theirs, merge_text)

    def undo_statuses(
        self, old: bytes, new: bytes | None, own: str | None, changed: Sequence[str]
    ) -> dict[str, bytes | None]:
        task = self.catalog.tickets.get(own or "")
        key = None
        if task and task.path == self.path:
            key = PlanTask(self.store, self.catalog, task).key_in_plan
        return {self.path: merging.guarded(self.path, old, new, key)}

    def before_landing(self, original: bytes, landed: bytes) -> bytes:
        return merging.guarded(self.path, original, landed, None)

    def caught_up(self, behind: bytes | None, committed: bytes) -> bytes:
        return merging.with_ticks_of(self.path, behind, committed) if behind else committed
