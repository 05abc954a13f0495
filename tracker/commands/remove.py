"""`rm`. It changes the checkout's files, and commits nothing."""

import posixpath
import shlex
from pathlib import Path
from typing import NamedTuple

from tracker.commands.close import end_attempt
from tracker.commands.move import idle_file
from tracker.edits.creating import remember_names
from tracker.errors import Refused
from tracker.git.names import safe
from tracker.project import Project
from tracker.statuses.snapshot import Snapshot
from tracker.system import disk
from tracker.tickets.model import Ticket


class Removed(NamedTuple):
    """`copy` is where its text is kept, if git does not have that."""

    ticket: str
    result: str
    path: str
    copy: Path | None


def remove(project: Project, ticket: str) -> Removed:
    """Delete a ticket's file. Its work stays on its branch, and its number is not given again."""
    project.require_a_person("remove a ticket")
    repository, store = project.repository, project.store
    with store.locked():
        snapshot = project.snapshot()
        found = idle_file(project, snapshot, ticket, "its removal")
        _refuse_dependents(snapshot, found)
        data, copy = store.data(found.path), None
        if data != repository.file_at("HEAD", found.path):
            copy = repository.local / "removed" / safe(found.spec) / posixpath.basename(found.path)
            disk.replace(copy, data)
        remember_names(repository, snapshot.catalog.specs[found.spec], [found.key])
        if found.id in snapshot.merged or snapshot.attempt(found.id):
            # A ticket that is written again with the same text is new work.
            end_attempt(project, found.id, "removed", snapshot.tips.get(found.spec))
        store.writable(found.path)
        store.file(found.path).unlink()
    return Removed(found.id, "removed", found.path, copy)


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
