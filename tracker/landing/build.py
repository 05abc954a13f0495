"""The landing: one commit that holds a ticket's code and closes it, and one ref update.

It is built in memory, so that nothing exists until the update and everything does after it.
"""

import posixpath
from contextlib import suppress
from typing import NamedTuple

from tracker.edits.merge_file import merge_ticket
from tracker.git import merge_tree
from tracker.git.names import HEADS, Move, ticket_branch
from tracker.git.worktrees import holder
from tracker.landing.rejection import Rejection
from tracker.ledger import transitions
from tracker.ledger.contents import Contents
from tracker.ledger.store import Change
from tracker.project import Project
from tracker.statuses import messages
from tracker.tickets import edits
from tracker.tickets.catalog import Catalog
from tracker.tickets.document import Document
from tracker.tickets.model import Status, Ticket, Unreadable


class Candidate(NamedTuple):
    """A landing on top of `parent`, not yet published."""

    parent: str
    commit: str


def build(
    project: Project, catalog: Catalog, ticket: Ticket, work: str | None, parent: str
) -> Candidate | Rejection:
    database = project.repository.database
    before = database.tree_of(parent)
    tree, conflicts = combine(project, catalog, parent, work) if work else (before, [])
    if conflicts:
        reason = f"it conflicts with the integration branch in {_some(conflicts)}"
        return Rejection(reason, "\n".join(conflicts[:200]), code="conflict")
    changed = [path for path, blob in database.changes(before, tree) if blob]
    tree = database.write(tree, _tickets_guarded(project, catalog, ticket, before, tree))
    try:
        tree = database.write(tree, _closed(project, catalog, ticket, changed, tree))
    except Unreadable as error:
        reason = f"its status cannot be set in {ticket.path}:{error.line}: {error.message}"
        return Rejection(reason, code="unreadable")
    parents = [parent, work] if work else [parent]
    commit = database.commit(tree, parents, messages.landing(ticket))
    return Candidate(parent, commit)


def publish(
    project: Project,
    ticket: Ticket,
    attempt: int,
    branch: str,
    candidate: Candidate,
    work: str | None,
) -> None:
    """Move the integration branch and end the attempt. May raise `BranchMoved`."""
    repository, ledger = project.repository, project.ledger
    move = Move(HEADS + branch, candidate.parent, candidate.commit)

    def decide(contents: Contents) -> Change:
        record = transitions.end(contents.record(ticket.id), attempt, "accepted", ledger.now())
        return Change(f"{ticket.id}: attempt {attempt} landed", [record], move, [ticket.path])

    ledger.update(decide)
    own = ticket_branch(ticket.id)
    if work and not holder(repository, own):
        repository.database.swap(Move(HEADS + own, work, candidate.commit), "land")


def combine(project: Project, catalog: Catalog, ours: str, theirs: str) -> tuple[str, list[str]]:
    """Merge two commits, and ticket files field by field. Gives the tree and the conflicts."""
    database = project.repository.database
    if ours in database.parents_and_message(theirs)[0]:
        return database.tree_of(theirs), []
    merged = merge_tree.merge(project.repository, ours, theirs)
    mended: dict[str, bytes] = {}
    for path, stages in merged.conflicts.items():
        if path in catalog.by_path and len(stages) == 3:
            text, clean = merge_ticket(
                project, path, *(database.blob(stages[n]) for n in (1, 2, 3))
            )
            mended |= {path: text} if clean else {}
    conflicts = [path for path in merged.conflicts if path not in mended]
    if not merged.clean and not merged.conflicts:
        conflicts = ["(a renamed folder)"]
    return database.write(merged.tree, mended), conflicts


def only_status_differs(project: Project, ticket: Ticket, one: str, other: str) -> bool:
    """Whether the ticket's file is the same in two commits, but for its status."""
    database = project.repository.database
    old, new = (database.read(database.tree_of(commit), ticket.path) for commit in (one, other))
    return bool(old and new and _with_status_of(old, new, ticket) == old)


def _some(paths: list[str]) -> str:
    return ", ".join(paths[:5]) + (f" and {len(paths) - 5} more" if paths[5:] else "")


def _closed(
    project: Project, catalog: Catalog, ticket: Ticket, changed: list[str], tree: str
) -> dict[str, bytes]:
    """The ticket's file with its status set, if git tracks it. The worker may have moved it."""
    if not ticket.has_file:
        return {}
    database = project.repository.database
    moved = _moved_to(catalog, ticket, changed)
    path = moved[0] if moved and not database.entry(tree, ticket.path) else ticket.path
    # A ticket that was committed after the integration branch began is not in it yet.
    data = (
        database.read(tree, path)
        if database.entry(tree, path)
        else project.repository.committed(path)
    )
    if data is None:
        return {}
    word = catalog.word_for(ticket, "complete")
    return {path: edits.set_status(Document.decode(data), ticket.dialect, word).encode()}


def _tickets_guarded(
    project: Project, catalog: Catalog, own: Ticket, before: str, tree: str
) -> dict[str, bytes | None]:
    """What undoes a worker's changes to tickets, where those are not a worker's to make."""
    database = project.repository.database
    changed = [path for path, _ in database.changes(before, tree)]
    files: dict[str, bytes | None] = {}
    for ticket in filter(None, map(catalog.by_path.get, changed)):
        path = ticket.path
        old, new = database.read(before, path), database.read(tree, path)
        if old is None:
            # One that git does not track stays out of the branch, whoever copied it in.
            if project.repository.committed(path) is None:
                files[path] = None
            continue
        mended = new and _with_status_of(old, new, ticket)
        if mended and _status(project, path, mended) == _status(project, path, old):
            files[path] = mended
        elif ticket.id != own.id:
            # Deleting it, breaking it or moving it to `done/` would change its status too.
            files |= dict.fromkeys(_moved_to(catalog, ticket, changed)) | {path: old}
    return files


def _status(project: Project, path: str, data: bytes) -> Status | None:
    ticket = project.store.read(path, data).ticket
    return ticket.status if ticket else None


def _moved_to(catalog: Catalog, ticket: Ticket, changed: list[str]) -> list[str]:
    name = f"/{posixpath.basename(ticket.path)}"
    namesakes = (path for path in changed if path.endswith(name) and path != ticket.path)
    return [path for path in namesakes if catalog.spec_at(path) == ticket.spec]


def _with_status_of(old: bytes, new: bytes, ticket: Ticket) -> bytes:
    with suppress(Unreadable):
        was, now = Document.decode(old), Document.decode(new)
        return edits.copy_field(was, now, ticket.dialect, "status").encode()
    return new
