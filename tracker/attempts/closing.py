"""Closing and reopening. Both make every rule of the status agree, not only the file."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tracker.attempts.lifecycle import Lifecycle
from tracker.edits.editing import LEFT_TO_LANDING
from tracker.edits.revision import Revision
from tracker.git import branches
from tracker.git.merge_tree import absorbs
from tracker.git.names import HEADS, Move, ticket_branch
from tracker.git.repository import Repository
from tracker.git.worktrees import holder
from tracker.ledger.attempt import LEASED
from tracker.project import Project
from tracker.statuses import messages
from tracker.statuses.snapshot import Snapshot
from tracker.tickets import edits
from tracker.tickets.document import Document
from tracker.tickets.model import FINISHED, Problem, Ticket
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
        revisions = _revisions(project, snapshot, tickets)
        if project.repository.is_managed:
            left = [Outcome(ticket.id, LEFT_TO_LANDING) for ticket, _ in revisions]
            return Outcomes(LEFT_TO_LANDING, left)
        for ticket, revision in revisions:
            # Where a landing has closed it, an edit here would only be in the way of the merge.
            if ticket.id not in snapshot.merged:
                revision.set_status(snapshot.catalog, ticket, "complete")
        changed = {ticket.id: revision.save() for ticket, revision in revisions}
        for id_ in changed:
            attempt = snapshot.attempt(id_)
            # On its own branch a ticket is closed only there, so its lease lasts until the merge.
            if attempt and attempt.is_open and project.repository.branch() != ticket_branch(id_):
                Lifecycle(project).close(id_, "closed by hand")
    left_out = [p for t, _ in revisions for p in _unmerged(project.repository, snapshot, t)]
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
        revisions = _revisions(project, snapshot, tickets)
        for ticket, revision in revisions:
            revision.set_status(snapshot.catalog, ticket, "not-started")
        if any(ticket.id in snapshot.merged for ticket, _ in revisions):
            project.repository.require_commits()
        changed = {t.id: _reopen(project, snapshot, t, revision) for t, revision in revisions}
    return _outcomes(changed, "reopened", "already-open")


def _revisions(
    project: Project, snapshot: Snapshot, names: Iterable[str]
) -> list[tuple[Ticket, Revision]]:
    tickets = {t.id: t for t in (project.ticket(snapshot.catalog, name) for name in names)}
    return [(ticket, Revision.of(project, ticket)) for ticket in tickets.values()]


def _outcomes(changed: dict[str, bool], done: str, already: str) -> Outcomes:
    each = [Outcome(id_, done if did else already) for id_, did in changed.items()]
    return Outcomes(done if any(changed.values()) else already, each)


def _reopen(project: Project, snapshot: Snapshot, ticket: Ticket, revision: Revision) -> bool:
    """The file goes last: while it says finished, running this again carries on."""
    merged = ticket.id in snapshot.merged
    while merged and not _undo_merge(project, snapshot, ticket):
        pass
    freed = _free(project, snapshot, ticket)
    return revision.save() or merged or freed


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
    was = project.store.read(ticket.path, old).ticket if old else None
    with naming(ticket.path):
        document = Document.decode(data)
        if old and was and was.status == "not-started":
            return edits.copy_field(Document.decode(old), document, was.dialect, "status").encode()
        word = snapshot.catalog.word_for(ticket, "not-started")
        return edits.set_status(document, ticket.dialect, word).encode()


def _free(project: Project, snapshot: Snapshot, ticket: Ticket) -> bool:
    """Clear what the ledger holds against a ticket, and say whether there was anything."""
    status, attempt = snapshot.statuses[ticket.id], snapshot.attempt(ticket.id)
    is_live = attempt and attempt.state in LEASED and status not in FINISHED
    stopped = attempt if attempt and attempt.state != "ended" and not is_live else None
    # Git has no history of an untracked file to show that the ticket was opened again.
    spent = status in FINISHED and not project.repository.file_at("HEAD", ticket.path)
    return Lifecycle(project).reopen(ticket.id, stopped, snapshot.head if spent else None)
