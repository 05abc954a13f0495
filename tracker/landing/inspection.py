"""The concerns in a landing: those that its diff shows, and those about its own ticket."""

from contextlib import suppress

from tracker.checks import diff
from tracker.errors import TrackerError
from tracker.landing.build import Landing
from tracker.landing.ticket_files import TicketFiles
from tracker.ledger.attempt import Attempt
from tracker.ledger.concern import Concern
from tracker.settings.schema import Settings
from tracker.tickets import wording
from tracker.workflow.task import Task


def inspect(
    files: TicketFiles, settings: Settings, task: Task, attempt: Attempt, landing: Landing
) -> list[Concern]:
    repository, ticket = files.repository, task.ticket
    before, after = map(repository.database.tree_of, (landing.parent, landing.commit))
    if task.commit:
        # The base's own commits are a person's, so of an update only its worker's part counts.
        before = files.merge(landing.parent, task.commit)[0]
    scope, skip = ticket.values("files") if ticket else (), files.catalog.paths
    found = diff.of_change(repository, before, after, settings, scope=scope, skip=skip)
    if not ticket:
        return found
    old, new = (
        files.source(ticket).wording(repository.read(tree, ticket.path)) for tree in (before, after)
    )
    if new and not all(line in " ".join(new) for line in old):
        found.append(Concern("ticket-changed", ticket.path, "the worker reworded its own ticket"))
    elif attempt.wording and attempt.wording != wording_of(files, task):
        message = "the ticket has been reworded since its worker read it"
        found.append(Concern("ticket-changed", ticket.path, message))
    return found


def wording_of(files: TicketFiles, task: Task) -> str | None:
    with suppress(TrackerError):
        if task.ticket:
            data = files.store.data(task.ticket.path)
            return wording.checksum(files.source(task.ticket).wording(data))
    return None
