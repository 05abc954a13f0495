"""Ticket files inside commits: merging them, closing one, and undoing a worker's changes."""

import posixpath
from collections.abc import Sequence
from contextlib import suppress

from tracker.edits.merge_file import merge_ticket
from tracker.edits.revision import completed
from tracker.git import history, merge_tree
from tracker.git.repository import Repository
from tracker.tickets import edits
from tracker.tickets.catalog import Catalog
from tracker.tickets.document import Document
from tracker.tickets.model import Status, Ticket, Unreadable
from tracker.tickets.store import Store


class TicketFiles:
    def __init__(self, repository: Repository, store: Store, catalog: Catalog) -> None:
        self.repository, self.catalog = repository, catalog
        self._store, self._database = store, repository.database

    def merge(self, ours: str, theirs: str) -> tuple[str, list[str]]:
        """Merge two commits, and ticket files field by field. Gives the tree and the conflicts."""
        database = self._database
        if ours in database.parents_and_message(theirs)[0]:
            return database.tree_of(theirs), []
        merged = merge_tree.merge(self.repository, ours, theirs)
        mended: dict[str, bytes] = {}
        for path, stages in merged.conflicts.items():
            if path in self.catalog.by_path and len(stages) == 3:
                versions = (database.blob(stages[n]) for n in (1, 2, 3))
                text, clean = merge_ticket(self._store, path, *versions)
                mended |= {path: text} if clean else {}
        conflicts = [path for path in merged.conflicts if path not in mended]
        if not merged.clean and not merged.conflicts:
            conflicts = ["(a renamed folder)"]
        return database.write(merged.tree, mended), conflicts

    def close(self, ticket: Ticket, tree: str, changed: Sequence[str]) -> str:
        """The tree with the ticket's status set, if git tracks it. The worker may have moved it."""
        database = self._database
        paths = (ticket.path, *self._moved_to(ticket, changed))
        path = next((path for path in paths if database.entry(tree, path)), None)
        # A ticket that was committed after the integration branch began is not in it yet.
        data = database.read(tree, path) if path else self.repository.committed(ticket.path)
        if data is None:
            return tree
        return database.write(tree, {path or ticket.path: completed(self.catalog, ticket, data)})

    def guard(self, own: str, before: str, tree: str, changed: Sequence[str]) -> str:
        """The tree without the changes to tickets that are not a worker's to make."""
        files: dict[str, bytes | None] = {}
        for ticket in filter(None, map(self.catalog.by_path.get, changed)):
            path = ticket.path
            old, new = self._database.read(before, path), self._database.read(tree, path)
            if old is None:
                # One that git does not track stays out of the branch, whoever copied it in.
                if self.repository.committed(path) is None:
                    files[path] = None
                continue
            mended = new and _with_status_of(old, new, ticket)
            if mended and self._status(path, mended) == self._status(path, old):
                files[path] = mended
            elif ticket.id != own:
                # Deleting it, breaking it or moving it to `done/` would change its status too.
                files |= dict.fromkeys(self._moved_to(ticket, changed)) | {path: old}
        return self._database.write(tree, files)

    def is_change(self, own: str, tip: str, work: str, changed: Sequence[str]) -> bool:
        """Whether any of what a worker `changed` would be left in its landing."""
        if not changed or any(path not in self.catalog.by_path for path in changed):
            return bool(changed)
        before = self._database.tree_of(history.merge_base(self.repository, tip, work) or work)
        return self.guard(own, before, self._database.tree_of(work), changed) != before

    def only_status_differs(self, path: str, one: str, other: str) -> bool:
        """Whether a file is a ticket's, and the same in two commits but for its status."""
        database, ticket = self._database, self.catalog.by_path.get(path)
        old, new = (database.read(database.tree_of(commit), path) for commit in (one, other))
        return bool(ticket and old and new and _with_status_of(old, new, ticket) == old)

    def _status(self, path: str, data: bytes) -> Status | None:
        ticket = self._store.read(path, data).ticket
        return ticket.status if ticket else None

    def _moved_to(self, ticket: Ticket, changed: Sequence[str]) -> list[str]:
        name = f"/{posixpath.basename(ticket.path)}"
        namesakes = (path for path in changed if path.endswith(name) and path != ticket.path)
        return [path for path in namesakes if self.catalog.spec_at(path) == ticket.spec]


def _with_status_of(old: bytes, new: bytes, ticket: Ticket) -> bytes:
    with suppress(Unreadable):
        was, now = Document.decode(old), Document.decode(new)
        return edits.copy_field(was, now, ticket.dialect, "status").encode()
    return new
