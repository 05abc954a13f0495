"""Whether a ticket still asks for what its work was built from."""

from collections.abc import Iterator

from tracker.checks.built import Built
from tracker.errors import TrackerError
from tracker.git.repository import Repository
from tracker.ledger.concern import Concern
from tracker.tickets import wording
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Ticket
from tracker.tickets.source import source_of
from tracker.tickets.store import Store


def changes(
    repository: Repository, store: Store, catalog: Catalog, built: Built
) -> Iterator[Concern]:
    if not built.ticket:
        return
    ticket = catalog.tickets.get(built.id, built.ticket)
    source, database = source_of(store, catalog, ticket), repository.database
    old = source.wording(repository.read(database.tree_of(built.parent), ticket.path))
    new = source.wording(repository.read(database.tree_of(built.commit), ticket.path))
    if new and not all(line in " ".join(new) for line in old):
        yield Concern("ticket-changed", ticket.path, "the worker reworded its own ticket")
    elif built.wording and built.wording != checksum(store, catalog, ticket):
        message = "the ticket has been reworded since its worker read it"
        yield Concern("ticket-changed", ticket.path, message)


def checksum(store: Store, catalog: Catalog, ticket: Ticket) -> str | None:
    """Of what a ticket's file asks for now. None if it cannot be read."""
    try:
        lines = source_of(store, catalog, ticket).wording(store.data(ticket.path))
    except TrackerError:
        return None
    return wording.checksum(lines)
