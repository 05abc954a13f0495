"""`mv`. It changes the checkout's files, and commits nothing."""

from contextlib import suppress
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
        old = idle_file(project, snapshot, ticket, "a new name")
        renaming = Renaming(project, snapshot, old, new_id)
        new = renaming.ticket
        if new.id == old.id:
            return Moved(old.id, "already-moved", old.id, old.path, [])
        if snapshot.ledger.record(new.id).attempts or project.repository.tip(ticket_branch(new.id)):
            message = f"{new.id} was another ticket's id, and still has its history"
            raise Refused("id-taken", message, "Choose another.")
        work = TicketBranch(project.ledger, old.id).take_over()
        tip = snapshot.tips.get(snapshot.landed_in.get(old.id, old.spec), "")
        # The new branch comes first and the old one goes last, so a kill loses no work.
        if work:
            project.repository.database.swap(
                Move(HEADS + ticket_branch(new.id), None, work), "move"
            )
        Attempts(project.ledger).rename(old.id, new.id, tip, snapshot.merged.get(old.id, ("",))[0])
        edited = renaming.save()
        if work:
            project.repository.database.delete({HEADS + ticket_branch(old.id): work})
        for folder in (logs.folder, folders.context, folders.brief):
            with suppress(OSError):
                source, target = (
                    folder(project.repository, old.id),
                    folder(project.repository, new.id),
                )
                if source.exists():
                    disk.make_folder(target.parent)
                    source.rename(target)
    return Moved(old.id, "moved", new.id, new.path, edited)


def idle_file(project: Project, snapshot: Snapshot, name: str, what: str) -> Ticket:
    """The ticket with this name, if it is a file of its own and nobody is at work on it."""
    ticket = project.ticket(snapshot.catalog, name)
    require_own_files(ticket, what)
    attempt = snapshot.attempt(ticket.id)
    if attempt and attempt.is_live(snapshot.now):
        raise snapshot.ledger.record(ticket.id).leased(attempt)
    return ticket
