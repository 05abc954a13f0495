"""Whether the tickets still ask for what they did when a worker began."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from tracker.checks.built import Built
from tracker.errors import TrackerError
from tracker.ledger.concern import Concern
from tracker.project import Project
from tracker.settings import CODES
from tracker.tickets import fingerprint
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Ticket
from tracker.tickets.source import source_of
from tracker.workflow.task import Task


def changes(project: Project, catalog: Catalog, built: Built) -> Iterator[Concern]:
    if built.ticket:
        yield from _to_its_own(project, catalog, built, catalog.tickets.get(built.id, built.ticket))
    yield from _to_others(project, catalog, built)
    yield from _granted(project, catalog, built)


def _to_its_own(
    project: Project, catalog: Catalog, built: Built, ticket: Ticket
) -> Iterator[Concern]:
    repository, database = project.repository, project.repository.database
    source = source_of(project.store, catalog, ticket)
    old = source.wording(repository.read(database.tree_of(built.parent), ticket.path))
    new = source.wording(repository.read(database.tree_of(built.commit), ticket.path))
    if new and not all(line in " ".join(new) for line in old):
        yield Concern("ticket-changed", ticket.path, "the worker reworded its own ticket")
    elif built.wording and not fingerprint.is_alike(
        built.wording, fingerprint_of(project, catalog, ticket)
    ):
        message = "the ticket has been reworded since its worker read it"
        yield Concern("ticket-changed", ticket.path, message)


def _to_others(project: Project, catalog: Catalog, built: Built) -> Iterator[Concern]:
    """An epic closes with no worker, and a ticket that loses a blocker starts without its code."""
    assert built.without_work
    repository = project.repository
    trees = built.without_work, repository.database.tree_of(built.commit)
    for path, _ in repository.database.changes(*trees):
        ticket = catalog.by_path.get(path)
        if not ticket or ticket.id == built.id or path in built.conflicts:
            continue
        old, new = (project.store.read(path, repository.read(tree, path) or b"") for tree in trees)
        if old.ticket and not new.ticket and repository.database.entry(trees[1], path):
            yield Concern("ticket-changed", path, "the worker made another ticket unreadable")
        if not (old.ticket and new.ticket):
            continue
        if {it.text for it in old.mentions} - {it.text for it in new.mentions}:
            yield Concern("ticket-changed", path, "the worker removed a blocker of another ticket")
        if _family(old.ticket) != _family(new.ticket):
            yield Concern(
                "ticket-changed", path, "the worker changed another ticket's parent or type"
            )


def _granted(project: Project, catalog: Catalog, built: Built) -> Iterator[Concern]:
    """Once it is merged, a worker's copy of a ticket would be the person's."""
    assert built.without_work
    repository = project.repository
    trees = built.without_work, repository.database.tree_of(built.commit)
    for path, _ in repository.database.changes(*trees):
        if path in catalog.paths and path not in built.conflicts:
            old, new = (repository.read(tree, path) for tree in trees)
            if _expecting(new) - _expecting(old or repository.committed(path)):
                yield Concern("ticket-changed", path, "the worker added to a ticket's `expect`")


def _expecting(data: bytes | None) -> Counter[bytes]:
    labels = re.findall(rb"(?im)^\W*expect\W*:(.*(?:\n\s*- .*)*)", data or b"")
    words = re.findall(rb"[a-z-]+", b" ".join(labels).lower())
    return Counter(it for it in words if it.decode() in CODES)


def _family(ticket: Ticket) -> tuple[bool, str | None]:
    return ticket.is_epic, ticket.value("parent")


def asked_by(project: Project, catalog: Catalog, task: Task) -> tuple[str, str]:
    """A task's title, and its whole text as the person's copy has it."""
    lines = [task.title, task.text]
    with suppress(TrackerError):
        if task.ticket:
            source = source_of(project.store, catalog, task.ticket)
            lines += source.wording(project.text_at(task.ticket.path))
    return task.title, "" if task.brings else "\n".join(lines)


def is_there(project: Project, catalog: Catalog, ticket: Ticket) -> bool:
    with suppress(TrackerError):
        return source_of(project.store, catalog, ticket).is_in(project.text_at(ticket.path))
    return False


def fingerprint_of(project: Project, catalog: Catalog, ticket: Ticket) -> str | None:
    """Of what a ticket's file asks for now. None if it cannot be read."""
    try:
        lines = source_of(project.store, catalog, ticket).wording(project.text_at(ticket.path))
    except TrackerError:
        return None
    return fingerprint.of(lines)
