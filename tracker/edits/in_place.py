"""Setting a status in the user's own file, as where a landing cannot have."""

from tracker.edits.revision import Revision
from tracker.git.repository import Repository
from tracker.status.snapshot import Snapshot
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import FINISHED, Status, Ticket
from tracker.tickets.source import PlanTask
from tracker.tickets.store import Store, naming


class StatusChange:
    """Making one shows that it can be done. Hold `store.locked()` until `save` has returned."""

    def __init__(
        self, repository: Repository, store: Store, catalog: Catalog, ticket: Ticket, status: Status
    ) -> None:
        self._store, self._path, self._status = store, ticket.path, status
        self._task = PlanTask(store, catalog, ticket)
        self._revision = None
        if ticket.line:
            store.writable(ticket.path)
            self._changed(store.data(ticket.path))
        else:
            self._revision = Revision(repository, store, ticket.path, ticket.dialect)
            self._revision.set_status(catalog, ticket, status)

    def save(self) -> bool:
        """Says whether anything changed. A plan is read again, as its other tasks may have."""
        if self._revision:
            return self._revision.save()
        if (new := self._changed(old := self._store.data(self._path))) != old:
            self._store.write(self._path, new)
        return new != old

    def _changed(self, data: bytes) -> bytes:
        if self._task.status(data) == self._status:
            return data
        with naming(self._path):
            return self._task.with_status(data, self._status)


def close_in_place(
    repository: Repository, store: Store, catalog: Catalog, id_: str, branch: str | None
) -> None:
    """Mark a ticket complete in the checkout's own file, where no commit will do that.

    That is where git does not track the ticket, `branch` is checked out, or there is no `branch`.
    """
    ticket = catalog.tickets.get(id_)
    if not ticket or ticket.status in FINISHED:
        return
    data = repository.committed(ticket.path) if branch and repository.branch() != branch else None
    if data and (not ticket.line or PlanTask(store, catalog, ticket).item(data)):
        return
    with store.locked():
        StatusChange(repository, store, catalog, ticket, "complete").save()


def close_untracked(repository: Repository, store: Store, snapshot: Snapshot, spec: str) -> None:
    """Close each ticket that has landed, and that git does not track."""
    catalog = snapshot.catalog
    landed = [t for t in catalog.of(spec) if t.id in snapshot.merged and t.status not in FINISHED]
    tops = {repository.top, repository.home} if landed else ()
    untracked = {path for top in tops for path in repository.untracked(top, store.paths)}
    for ticket in (ticket for ticket in landed if ticket.line or ticket.path in untracked):
        close_in_place(repository, store, catalog, ticket.id, snapshot.branches[spec])
