"""Setting a status in the user's own file, as where a landing cannot have."""

from collections.abc import Sequence

from tracker.edits.editor import editor_of
from tracker.git.repository import Repository
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import FINISHED, Status, Ticket
from tracker.tickets.source import source_of
from tracker.tickets.store import Store


class StatusChange:
    """A change of status that is known to work. Hold `store.locked()` until `save` has returned."""

    def __init__(
        self, repository: Repository, store: Store, catalog: Catalog, ticket: Ticket, status: Status
    ) -> None:
        self._save = editor_of(ticket).prepare_status(repository, store, catalog, ticket, status)

    def save(self) -> bool:
        """Write the status, and say whether anything changed."""
        return self._save()


def close_in_place(
    repository: Repository,
    store: Store,
    catalog: Catalog,
    id_: str,
    branch: str | None,
    left: Sequence[str],
) -> None:
    """Mark a ticket complete in the checkout's own file, where no commit will do that.

    That is where git does not track the ticket, `branch` is checked out, or there is no `branch`.
    """
    ticket = catalog.tickets.get(id_)
    if not ticket or ticket.status in FINISHED:
        return
    data = repository.committed(ticket.path) if branch and repository.branch() != branch else None
    if data and source_of(store, catalog, ticket).is_in(data):
        return
    with store.locked():
        StatusChange(repository, store, catalog, ticket, "complete").save()
        if left:
            source = source_of(store, catalog, ticket)
            store.write(ticket.path, source.leaving(store.data(ticket.path), left))


def close_untracked(repository: Repository, store: Store, snapshot: Snapshot, spec: str) -> None:
    """Close each ticket that has landed, and that git does not track."""
    catalog = snapshot.catalog
    landed = [t for t in catalog.of(spec) if t.id in snapshot.merged and t.status not in FINISHED]
    tops = {repository.top, repository.home} if landed else ()
    untracked = {path for top in tops for path in repository.untracked(top, store.paths)}
    for ticket in landed:
        if source_of(store, catalog, ticket).may_be_untracked(untracked):
            left = snapshot.ledger.record(ticket.id).left
            close_in_place(repository, store, catalog, ticket.id, snapshot.branches[spec], left)


def reopen_untracked(
    repository: Repository, store: Store, snapshot: Snapshot, spec: str
) -> list[str]:
    """Open each ticket whose landing has been undone, where git could not undo its status too."""
    catalog, reopened = snapshot.catalog, []
    for ticket in (catalog.tickets[id_] for id_ in snapshot.landed.overruled):
        committed = repository.committed(ticket.path)
        if ticket.spec == spec and not source_of(store, catalog, ticket).status(committed):
            if ticket.status == "complete":
                with store.locked():
                    StatusChange(repository, store, catalog, ticket, "not-started").save()
            reopened.append(ticket.id)
    return reopened
