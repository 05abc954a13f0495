"""`mv`. It changes the checkout's files, and commits nothing."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from tracker import folders, logs
from tracker.edits.renaming import Renaming
from tracker.errors import Refused
from tracker.git.names import HEADS, Move, ticket_branch
from tracker.ledger.attempts import Attempts
from tracker.project import Project
from tracker.statuses.snapshot import Snapshot
from tracker.system import disk
from tracker.tickets.model import Ticket
from tracker.tickets.source import require_own_files
from tracker.work.branch import TicketBranch
from tracker.workflow.task import spec_of


class Moved(NamedTuple):
    """`edited` are the other files that named it."""

    ticket: str
    result: str
    id: str
    path: str
    edited: list[str]


def move(project: Project, ticket: str, new_id: str) -> Moved:
    """Give a ticket another key or spec. Its edges, its landing and its attempts go with it."""
    project.require_a_person("move a ticket")
    with project.store.locked():
        snapshot = project.snapshot()
        old, renaming = planned(project, snapshot, ticket, new_id)
        new = renaming.ticket
        if new.id == old.id:
            return Moved(old.id, "already-moved", old.id, old.path, [])
        with history_moved(project, snapshot, old.id, new.id):
            edited = renaming.save()
    return Moved(old.id, "moved", new.id, new.path, edited)


def planned(
    project: Project, snapshot: Snapshot, name: str, new_id: str
) -> tuple[Ticket, Renaming]:
    """A ticket, and the changes to files that would rename it. Raises if it may not be."""
    old = idle_file(project, snapshot, name, "a new name")
    renaming = Renaming(project, snapshot, old, new_id)
    id_ = renaming.ticket.id
    has_history = snapshot.ledger.record(id_).attempts or project.repository.tip(ticket_branch(id_))
    if has_history and id_ != old.id:
        message = f"{id_} was another ticket's id, and still has its history"
        raise Refused("id-taken", message, "Choose another.")
    return old, renaming


@contextmanager
def history_moved(project: Project, before: Snapshot, old: str, new: str) -> Iterator[None]:
    """Give a ticket's branch, attempts and logs to its new id, around the change to its files."""
    repository = project.repository
    work = TicketBranch(project.ledger, old).take_over()
    tip = before.tips.get(before.landed_in.get(old, spec_of(old)), "")
    # The new branch comes first and the old one goes last, so a kill loses no work.
    if work:
        repository.database.swap(Move(HEADS + ticket_branch(new), None, work), "move")
    Attempts(project.ledger).rename(old, new, tip, before.merged.get(old, ("",))[0])
    yield
    if work:
        repository.database.delete({HEADS + ticket_branch(old): work})
    for folder in (logs.folder, folders.context, folders.brief):
        with suppress(OSError):
            source, target = folder(repository, old), folder(repository, new)
            if source.exists():
                disk.make_folder(target.parent)
                source.rename(target)


def idle_file(project: Project, snapshot: Snapshot, name: str, what: str) -> Ticket:
    """The ticket with this name, if it is a file of its own and nobody is at work on it."""
    ticket = project.ticket(snapshot.catalog, name)
    require_own_files(ticket, what)
    attempt = snapshot.attempt(ticket.id)
    if attempt and attempt.is_live(snapshot.now):
        raise snapshot.ledger.record(ticket.id).leased(attempt)
    return ticket
