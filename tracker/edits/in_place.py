"""Closing a ticket in the user's own file, where a landing cannot have."""

from tracker.edits.revision import Revision
from tracker.git.repository import Repository
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import FINISHED
from tracker.tickets.store import Store


def close_in_place(
    repository: Repository, store: Store, catalog: Catalog, id_: str, branch: str | None
) -> None:
    """That is so if git does not track the file, or `branch` is checked out and the file edited."""
    ticket = catalog.tickets.get(id_)
    if not ticket or ticket.status in FINISHED:
        return
    if branch and repository.branch() != branch and repository.committed(ticket.path):
        return
    with store.locked():
        revision = Revision(repository, store, ticket.path, ticket.dialect)
        revision.set_status(catalog, ticket, "complete")
        revision.save()


def close_untracked(repository: Repository, store: Store, snapshot: Snapshot, spec: str) -> None:
    """Close each ticket that has landed, and that git does not track."""
    catalog = snapshot.catalog
    landed = [t for t in catalog.of(spec) if t.id in snapshot.merged and t.status not in FINISHED]
    tops = {repository.top, repository.home} if landed else ()
    untracked = {path for top in tops for path in repository.untracked(top, store.roots)}
    for ticket in (ticket for ticket in landed if ticket.path in untracked):
        close_in_place(repository, store, catalog, ticket.id, snapshot.branches[spec])
