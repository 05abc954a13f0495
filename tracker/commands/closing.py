"""Closing and reopening. Both make every rule of the status agree, not only the file."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tracker.attempts.lifecycle import Lifecycle
from tracker.edits.editing import LEFT_TO_LANDING
from tracker.edits.in_place import StatusChange
from tracker.git import branches
from tracker.git.merge_tree import absorbs
from tracker.git.names import HEADS, Move, ticket_branch
from tracker.git.repository import Repository
from tracker.git.worktrees import holder
from tracker.ledger.attempt import LEASED
from tracker.merges import messages
from tracker.project import Project
from tracker.status.snapshot import Snapshot
from tracker.tickets.model import FINISHED, Problem, Status, Ticket
from tracker.tickets.source import source_of
from tracker.tickets.store import naming
from tracker.views import Outcome


class Outcomes(NamedTuple):
    """`result` starts with `already-` only if that is so for every ticket."""

    result: str
    tickets: list[Outcome]
    problems: Sequence[Problem] = ()


def close(project: Project, *tickets: str) -> Outcomes:
    """Mark tickets complete, and end their attempts. One bad name changes nothing.

    In a worker's worktree it changes nothing either: the work there has yet to pass the gate.
    """
    with project.store.locked():
        snapshot = project.snapshot()
        found = _tickets(project, snapshot, tickets)
        if project.repository.is_managed:
            return Outcomes(LEFT_TO_LANDING, [Outcome(t.id, LEFT_TO_LANDING) for t in found])
        # Where a landing has closed it, an edit here would only be in the way of the merge.
        due = [ticket for ticket in found if ticket.id not in snapshot.merged]
        changes = {t.id: _change(project, snapshot, t, "complete") for t in due}
        changed = {t.id: t.id in changes and changes[t.id].save() for t in found}
        for id_ in changed:
            attempt = snapshot.attempt(id_)
            # On its own branch a ticket is closed only there, so its lease lasts until the merge.
            if attempt and attempt.is_open and project.repository.branch() != ticket_branch(id_):
                Lifecycle(project).close(id_, "closed by hand")
    left_out = [p for t in found for p in _unmerged(project.repository, snapshot, t)]
    return _outcomes(changed, "closed", "already-closed")._replace(problems=left_out)


def _unmerged(repository: Repository, snapshot: Snapshot, ticket: Ticket) -> Iterator[Problem]:
    """Closing by hand lands nothing, and the ticket's dependents will start without its work."""
    branch = ticket_branch(ticket.id)
    work, start = repository.tip(branch), snapshot.tips.get(ticket.spec) or snapshot.head
    if not (work and start) or ticket.id in snapshot.merged or repository.branch() == branch:
        return
    tree = holder(repository, branch)
    is_dirty = tree and tree.exists and (tree.modified() or tree.untracked())
    if is_dirty or not absorbs(repository, start, work):
        message = f"its work on {branch} has not merged, so its dependents will start without it"
        yield Problem("unmerged-work", "warning", ticket.path, 1, message)


def reopen(project: Project, *tickets: str) -> Outcomes:
    """Make tickets not started, whatever finished or stopped them. A live attempt is left alone."""
    with project.store.locked():
        snapshot = project.snapshot()
        found = _tickets(project, snapshot, tickets)
        changes = {t.id: _change(project, snapshot, t, "not-started") for t in found}
        if any(ticket.id in snapshot.merged for ticket in found):
            project.repository.require_commits()
        changed = {t.id: _reopen(project, snapshot, t, changes[t.id]) for t in found}
    return _outcomes(changed, "reopened", "already-open")


def _tickets(project: Project, snapshot: Snapshot, names: Iterable[str]) -> list[Ticket]:
    return [*{t.id: t for t in (project.ticket(snapshot.catalog, it) for it in names)}.values()]


def _change(project: Project, snapshot: Snapshot, ticket: Ticket, status: Status) -> StatusChange:
    return StatusChange(project.repository, project.store, snapshot.catalog, ticket, status)


def _outcomes(changed: dict[str, bool], done: str, already: str) -> Outcomes:
    each = [Outcome(id_, done if did else already) for id_, did in changed.items()]
    return Outcomes(done if any(changed.values()) else already, each)


def _reopen(project: Project, snapshot: Snapshot, ticket: Ticket, change: StatusChange) -> bool:
    """The file goes last: while it says finished, running this again carries on."""
    merged = ticket.id in snapshot.merged
    while merged and not _undo_merge(project, snapshot, ticket):
        pass
    freed = _free(project, snapshot, ticket)
    return change.save() or merged or freed


def _undo_merge(project: Project, snapshot: Snapshot, ticket: Ticket) -> bool:
    """Commit the reopening on the integration branch. False if another commit got there first."""
    repository, branch = project.repository, snapshot.branches[ticket.spec]
    database, tip = repository.database, repository.tip(branch)
    if tip is None:
        return True
    tree = database.tree_of(tip)
    if repository.branch() != branch and (data := repository.read(tree, ticket.path)):
        tree = repository.write(tree, {ticket.path: as_open(project, snapshot, ticket, data)})
    commit = database.commit(tree, [tip], f"Reopen {ticket.id}\n\n{messages.REOPENS}: {ticket.id}")
    return branches.advance(repository, Move(HEADS + branch, tip, commit), f"reopen {ticket.id}")


def as_open(project: Project, snapshot: Snapshot, ticket: Ticket, data: bytes) -> bytes:
    """The branch's copy of a ticket, with the status line that it had before it landed."""
    old = project.repository.file_at(f"{snapshot.merged[ticket.id][0]}^", ticket.path)
    source = source_of(project.store, snapshot.catalog, ticket)
    with naming(ticket.path):
        if old and source.status(old) == "not-started":
            return source.with_status_of(old, data)
        return source.with_status(data, "not-started")


def _free(project: Project, snapshot: Snapshot, ticket: Ticket) -> bool:
    """Clear what the ledger holds against a ticket, and say whether there was anything."""
    status, attempt = snapshot.statuses[ticket.id], snapshot.attempt(ticket.id)
    is_live = attempt and attempt.state in LEASED and status not in FINISHED
    stopped = attempt if attempt and attempt.state != "ended" and not is_live else None
    # Git has no history of an untracked file to show that the ticket was opened again.
    source = source_of(project.store, snapshot.catalog, ticket)
    spent = status in FINISHED and not source.status(
        project.repository.file_at("HEAD", ticket.path)
    )
    return Lifecycle(project).reopen(ticket.id, stopped, snapshot.head if spent else None)
