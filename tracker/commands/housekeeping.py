"""`mv`, `rm` and `archive`. Each changes the checkout's files, and commits nothing."""

import posixpath
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tracker import folders, logs
from tracker.attempts.lifecycle import Lifecycle
from tracker.edits.creating import remember_names
from tracker.edits.in_place import StatusChange
from tracker.edits.renaming import Renaming
from tracker.errors import Refused, command_line
from tracker.git import history
from tracker.git.names import HEADS, Move, safe, ticket_branch
from tracker.project import Project
from tracker.status.snapshot import Snapshot
from tracker.system import disk
from tracker.tickets.model import ARCHIVE, Problem, Ticket
from tracker.tickets.source import not_in_format
from tracker.work.branch import TicketBranch
from tracker.work.recovery import sole_run


class Moved(NamedTuple):
    """`edited` are the other files that named it."""

    ticket: str
    result: str
    id: str
    path: str
    edited: list[str]


class Removed(NamedTuple):
    """`copy` is where its text is kept, if git does not have that."""

    ticket: str
    result: str
    path: str
    copy: Path | None


class Archived(NamedTuple):
    spec: str
    result: str
    path: str
    problems: Sequence[Problem] = ()


def move(project: Project, ticket: str, new_id: str) -> Moved:
    """Give a ticket another key or spec. Its edges, its landing and its attempts go with it."""
    project.require_a_person("move a ticket")
    with project.store.locked():
        snapshot = project.snapshot()
        old = _idle_file(project, snapshot, ticket, "a new name")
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
        Lifecycle(project).rename(old.id, new.id, tip, snapshot.merged.get(old.id, ("",))[0])
        edited = renaming.save()
        if work:
            project.repository.database.delete({HEADS + ticket_branch(old.id): work})
        for folder in (logs.folder, folders.context, folders.brief):
            with suppress(OSError):
                if (source := folder(project.repository, old.id)).exists():
                    disk.make_folder((target := folder(project.repository, new.id)).parent)
                    source.rename(target)
    return Moved(old.id, "moved", new.id, new.path, edited)


def remove(project: Project, ticket: str) -> Removed:
    """Delete a ticket's file. Its work stays on its branch, and its number is not given again."""
    project.require_a_person("remove a ticket")
    repository, store = project.repository, project.store
    with store.locked():
        snapshot = project.snapshot()
        found = _idle_file(project, snapshot, ticket, "its removal")
        _refuse_dependents(snapshot, found)
        data, copy = store.data(found.path), None
        if data != repository.file_at("HEAD", found.path):
            copy = repository.local / "removed" / safe(found.spec) / posixpath.basename(found.path)
            disk.replace(copy, data)
        remember_names(repository, snapshot.catalog.specs[found.spec], [found.key])
        if found.id in snapshot.merged or snapshot.attempt(found.id):
            # A ticket that is written again with the same text is new work.
            Lifecycle(project).close(found.id, "removed", snapshot.tips.get(found.spec))
        store.writable(found.path)
        store.file(found.path).unlink()
    return Removed(found.id, "removed", found.path, copy)


def archive(project: Project, spec: str) -> Archived:
    """Move a finished spec out of every listing. Its tickets keep their ids."""
    project.require_a_person("archive a spec")
    repository, store = project.repository, project.store
    found = project.spec(project.snapshot(), spec)
    if found.is_archived:
        return Archived(found.name, "already-archived", found.folder)
    if found.plan:
        raise not_in_format(found, "that it is archived")
    root, name = posixpath.split(found.folder)
    target = f"{root}/{ARCHIVE}/{name}"
    if root not in store.roots or store.file(target).exists():
        why = f"{target} exists" if root in store.roots else "it is a whole folder of tickets"
        raise Refused(
            "not-archivable", f"{found.name} cannot be archived: {why}", "Move it by hand."
        )
    with sole_run(repository, found.name), store.locked():
        snapshot = project.snapshot()
        left = [f"{t.id} is {snapshot.statuses[t.id]}" for t in snapshot.unfinished(found.name)]
        left += [str(it) for it in snapshot.problems(found.name) if it.severity == "error"]
        if left:
            hint = f"See `tracker list {shlex.quote(found.name)}`."
            raise Refused("unfinished", f"{found.name} is not finished: {left[0]}", hint)
        # The files must say so themselves, since the integration branch will be deleted.
        open_ = (t for t in snapshot.catalog.of(found.name) if t.status != snapshot.statuses[t.id])
        for change in [
            StatusChange(repository, store, snapshot.catalog, t, "complete") for t in open_
        ]:
            change.save()
        disk.make_folder(store.writable(target).parent)
        store.file(found.folder).rename(store.file(target))
    tip, problems = snapshot.tips.get(found.name), []
    if tip and snapshot.head and not history.is_ancestor(repository, tip, snapshot.head):
        merge = command_line("merge", found.name)
        message = f"{snapshot.branches[found.name]} is not merged; commit this, then `{merge}`"
        problems.append(Problem("unmerged-work", "warning", target, 1, message))
    return Archived(found.name, "archived", target, problems)


def _idle_file(project: Project, snapshot: Snapshot, name: str, what: str) -> Ticket:
    ticket = project.ticket(snapshot.catalog, name)
    if ticket.line:
        raise not_in_format(ticket, what)
    if (attempt := snapshot.attempt(ticket.id)) and attempt.is_live(snapshot.now):
        raise snapshot.ledger.record(ticket.id).leased(attempt)
    return ticket


def _refuse_dependents(snapshot: Snapshot, ticket: Ticket) -> None:
    tickets = snapshot.catalog.tickets.values()
    waiting = [it.id for it in tickets if ticket.id in it.own_blockers]
    children = [it.id for it in tickets if it.ancestors[:1] == (ticket.id,)]
    if waiting or children:
        mend = (
            ["unblock", waiting[0], "--by", ticket.id]
            if waiting
            else ["set", children[0], "parent="]
        )
        message = f"{ticket.id} is needed by {', '.join(dict.fromkeys(waiting + children))}"
        raise Refused("has-dependents", message, f"First: `{shlex.join(['tracker', *mend])}`.")
