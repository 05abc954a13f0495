"""Ticket files inside commits: merging them, closing one, and undoing a worker's changes."""

import posixpath
import stat
from collections.abc import Sequence
from contextlib import suppress

from tracker.edits.merge_file import merge_ticket
from tracker.edits.revision import completed
from tracker.git import history, merge_tree
from tracker.git.repository import Repository
from tracker.statuses import messages
from tracker.tickets import edits
from tracker.tickets.catalog import Catalog
from tracker.tickets.document import Document
from tracker.tickets.model import Status, Ticket, Unreadable
from tracker.tickets.store import Store


class TicketFiles:
    def __init__(self, repository: Repository, store: Store, catalog: Catalog) -> None:
        self.repository, self.catalog = repository, catalog
        self.store, self._database = store, repository.database

    def merge(self, ours: str, theirs: str) -> tuple[str, list[str]]:
        """Merge two commits, and ticket files field by field. Gives the tree and the conflicts."""
        database = self._database
        if ours in database.parents_and_message(theirs)[0]:
            return database.tree_of(theirs), []
        merged = merge_tree.merge(self.repository, ours, theirs)
        mended: dict[str, bytes] = {}
        for path, stages in merged.conflicts.items():
            if path in self.catalog.by_path and {2, 3} <= stages.keys():
                versions = {n: self.repository.content(path, blob) for n, blob in stages.items()}
                if base := versions.get(1) or self._first_version(path, ours, theirs):
                    text, clean = merge_ticket(self.store, path, base, versions[2], versions[3])
                    mended |= {path: text} if clean else {}
        conflicts = [path for path in merged.conflicts if path not in mended]
        if not merged.clean and not merged.conflicts:
            conflicts = ["(a renamed folder)"]
        return self.repository.write(merged.tree, mended), conflicts

    def close(self, ticket: Ticket, tree: str, changed: Sequence[str]) -> str:
        """The tree with the ticket's status set, if git tracks it. The worker may have moved it."""
        repository = self.repository
        paths = (ticket.path, *self._moved_to(ticket, changed))
        path = next((path for path in paths if self._database.entry(tree, path)), None)
        # A ticket that was committed after the integration branch began is not in it yet.
        data = repository.read(tree, path) if path else repository.committed(ticket.path)
        if data is None:
            return tree
        return repository.write(tree, {path or ticket.path: completed(self.catalog, ticket, data)})

    def guard(self, own: str, before: str, tree: str, changed: Sequence[str]) -> str:
        """The tree without the changes to tickets that are not a worker's to make."""
        files: dict[str, bytes | None] = {}
        for ticket in filter(None, map(self.catalog.by_path.get, changed)):
            path = ticket.path
            old, new = self.repository.read(before, path), self.repository.read(tree, path)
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
        return self.repository.write(tree, files)

    def is_change(self, own: str, tip: str, work: str, changed: Sequence[str]) -> bool:
        """Whether any of what a worker `changed` would be left in its landing."""
        if not changed:
            return False
        base = history.merge_base(self.repository, tip, work) or work
        before, after = self._database.tree_of(base), self._database.tree_of(work)
        if any(self._differs(p, before, after) for p in changed if p not in self.catalog.by_path):
            return True
        after = self.guard(own, before, after, changed)
        return any(self._differs(path, before, after) for path in changed)

    def _first_version(self, path: str, one: str, other: str) -> bytes | None:
        """What two sides had in common of a ticket that is new on both.

        It was committed after the integration branch began, so its landing brought a copy.
        """
        repository, firsts = self.repository, {}
        for tip, since in ((one, other), (other, one)):
            for added in history.log(repository, tip, since, *history.touching([path]))[-1:]:
                is_copy = messages.landed_by(added.message) is not None
                firsts[is_copy] = repository.file_at(added.sha, path)
        original, copy = firsts.get(False), firsts.get(True)
        return (
            _with_status_of(original, copy, self.catalog.by_path[path])
            if original and copy
            else None
        )

    def _differs(self, path: str, before: str, after: str) -> bool:
        """`git add` rewrites a file that is older than its attributes, which is nobody's work."""
        old, new = self._database.entry(before, path), self._database.entry(after, path)
        if old and new and old != new and old[0] == new[0] and stat.S_ISREG(old[0]):
            return self.repository.filters.added_again(path, old[1]) != new[1]
        return old != new

    def _status(self, path: str, data: bytes) -> Status | None:
        ticket = self.store.read(path, data).ticket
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
