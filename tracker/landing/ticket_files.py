"""Ticket files inside commits: merging them, closing one, and undoing a worker's changes."""

import stat
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from functools import partial

from tracker.edits.merge_file import merge_versions
from tracker.errors import TrackerError, quoted
from tracker.git import history, merge_tree
from tracker.ledger.concern import Concern
from tracker.merges import messages
from tracker.project import Project
from tracker.tickets import checklists
from tracker.tickets.catalog import Catalog
from tracker.tickets.file_source import FileSource, file_source
from tracker.tickets.methods import method
from tracker.tickets.model import Status, Ticket
from tracker.tickets.source import TicketSource, source_of


class TicketFiles:
    def __init__(self, project: Project, catalog: Catalog) -> None:
        self.project, self.catalog = project, catalog
        self.repository, self.store = project.repository, project.store
        self._database = project.repository.database

    def source(self, ticket: Ticket) -> TicketSource:
        return source_of(self.store, self.catalog, ticket)

    def merge(self, ours: str, theirs: str, *, tip: str | None = None) -> tuple[str, list[str]]:
        """Merge two commits, and ticket files field by field. Gives the tree and the conflicts.

        If one is the integration `tip`, its version of a plan wins over a worker's that conflicts.
        """
        database = self._database
        repository = self.repository
        if ours in database.parents_and_message(theirs)[0]:
            return database.tree_of(theirs), []
        merged = merge_tree.merge(repository, ours, theirs)
        mended: dict[str, bytes | None] = {}
        for path, stages in merged.conflicts.items():
            if not self.store.may_hold_tickets(path):
                continue
            resolved = self._resolve(path, stages, ours, theirs)
            if resolved is not None:
                mended[path] = resolved
            elif replaced := self._replaced(path, stages):
                mended |= replaced
            elif tip and self._file(path).is_shared:
                mended[path] = repository.read(database.tree_of(tip), path)
        conflicts = [path for path in merged.conflicts if path not in mended]
        if not merged.clean and not merged.conflicts:
            conflicts = ["(a renamed folder)"]
        return repository.write(merged.tree, mended), conflicts

    def left_open(
        self, ticket: Ticket, before: str, after: str, said: Sequence[str]
    ) -> tuple[list[str], list[Concern]]:
        """The boxes that stay open in the worker's tree `after`, and its signs of doubt."""
        source, read = self.source(ticket), partial(self.repository.read, after)
        was = source.parts(self.repository.read(before, ticket.path))
        with suppress(TrackerError):
            was = was or source.parts(self.store.data(ticket.path))
        left = checklists.left_open(was, said)
        undone = [
            it
            for it in checklists.passed_over(was, source.parts(read(ticket.path)))
            if it not in left
        ]
        doubts = [f"its worker ticked other boxes, and not {quoted(it)}" for it in undone]
        doubts += method.doubts(ticket, read)
        return left + undone, [Concern("unmet", ticket.path, it) for it in doubts]

    def close(self, ticket: Ticket, tree: str, changed: Sequence[str], left: Sequence[str]) -> str:
        """The tree with the ticket's status set, if git tracks it. The worker may have moved it."""
        repository = self.repository
        source = self.source(ticket)
        paths = (ticket.path, *source.moved_to(changed))
        path = next((path for path in paths if self._database.entry(tree, path)), None)
        data = repository.read(tree, path) if path else None
        if data is None or not source.is_in(data):
            # It was committed after the integration branch began, so it is not in that yet.
            committed = repository.committed(ticket.path)
            if not committed or not source.status(committed):
                return tree
            data = self._file(ticket.path).caught_up(data, committed)
        data = source.with_status(data, "complete")
        return repository.write(
            tree, {path or ticket.path: source.leaving(data, left) if left else data}
        )

    def with_records(self, ticket: Ticket, tree: str, status: Status, summary: str = "") -> str:
        """The tree in which the other files of the ticket's tool have its status too."""
        if not self._database.entry(tree, ticket.path):
            return tree
        read = partial(self.repository.read, tree)
        return self.repository.write(tree, method.records(ticket, status, summary, read))

    def guard(self, own: str | None, before: str, tree: str, changed: Sequence[str]) -> str:
        """The tree without the changes to tickets that are not a worker's to make."""
        files: dict[str, bytes | None] = {}
        for path in changed:
            if method.is_a_record(self.store.roots, path, self.catalog.tickets.get(own or "")):
                files[path] = self.repository.read(before, path)
        for path in (path for path in changed if path in self.catalog.paths):
            old, new = self.repository.read(before, path), self.repository.read(tree, path)
            if old is None:
                # One that git does not track stays out of the branch, whoever copied it in.
                if self.repository.committed(path) is None:
                    files[path] = None
            else:
                files |= self._file(path).undo_statuses(old, new, own, changed)
        return self.repository.write(tree, files)

    def guard_resolved(self, tree: str, conflicts: Container[str], ours: str, theirs: str) -> str:
        """The tree in which each ticket whose file conflicted has the status of either side."""
        repository = self.repository
        for ticket in (it for it in self.catalog.tickets.values() if it.path in conflicts):
            source, path = self.source(ticket), ticket.path
            old, other = repository.file_at(ours, path), repository.file_at(theirs, path)
            new = repository.read(tree, path)
            if source.status(new) in (source.status(old), source.status(other)):
                continue
            can_mend = old and new and source.status(old) and source.status(new)
            mended = source.with_status_of(old, new) if old and new and can_mend else old
            tree = repository.write(tree, {path: mended})
        return tree

    def is_change(self, own: str, tip: str, work: str, changed: Sequence[str]) -> bool:
        """Whether any of what a worker `changed` would be left in its landing, but for ticks."""
        if not changed:
            return False
        is_on_the_tip = tip in self._database.parents_and_message(work)[0]
        base = tip if is_on_the_tip else history.merge_base(self.repository, tip, work) or work
        before, after = self._database.tree_of(base), self._database.tree_of(work)
        if any(self._differs(p, before, after) for p in changed if p not in self.catalog.paths):
            return True
        files = [path for path in changed if not self._file(path).is_shared]
        after = self.guard(own, before, after, files)
        return any(self._differs(path, before, after) for path in files)

    def _file(self, path: str) -> FileSource:
        return file_source(self.store, self.catalog, path)

    def _resolve(
        self, path: str, stages: Mapping[int, str], ours: str, theirs: str
    ) -> bytes | None:
        """Merge a ticket file that git could not. Gives None if it still conflicts."""
        if path not in self.catalog.paths or not {2, 3} <= stages.keys():
            return None
        versions = {n: self.repository.content(path, blob) for n, blob in stages.items()}
        base = versions.get(1) or self._first_version(path, ours, theirs)
        if not base:
            return None
        data, is_clean = merge_versions(self._file(path), base, versions[2], versions[3])
        return data if is_clean else None

    def _replaced(self, path: str, stages: Mapping[int, str]) -> dict[str, bytes | None]:
        """The side that says what a ticket asks for, where the other says nothing of that.

        A change of status gives way to a new text or to a removal, and a removal to a new text.
        """
        data = {n: self.repository.content(path, blob) for n, blob in stages.items()}
        found = {n: self._file(path).tickets_in(data.get(n)) for n in (1, 2, 3)}
        asked = {n: [it.wording for it in some] for n, some in found.items()}
        statuses = {n: [it.status for it in some] for n, some in found.items()}
        for one, other in ((2, 3), (3, 2)) if found[1] else ():
            only_moved = asked[one] == asked[1] and statuses[one] != statuses[1]
            is_removed = one not in data and found[other]
            if (only_moved or is_removed) and asked[other] != asked[1]:
                return {path: data.get(other)}
        return {}

    def _first_version(self, path: str, one: str, other: str) -> bytes | None:
        """What two sides had in common of a ticket that is new on both.

        It was committed after the integration branch began, so its landing brought a copy.
        """
        original = copy = None
        for tip, since in ((one, other), (other, one)):
            commits = history.log(self.repository, tip, since, *history.touching([path]))
            if not commits:
                continue
            added = commits[-1]
            if messages.landed_by(added.message) is None:
                original = self.repository.file_at(added.sha, path)
            else:
                copy = self.repository.file_at(added.sha, path)
        if not original or not copy:
            return None
        return self._file(path).before_landing(original, copy)

    def _differs(self, path: str, before: str, after: str) -> bool:
        """Whether a file really differs between two trees.

        `git add` rewrites a file that is older than its attributes, which is nobody's work.
        """
        old, new = self._database.entry(before, path), self._database.entry(after, path)
        if old and new and old != new and old[0] == new[0] and stat.S_ISREG(old[0]):
            return self.repository.filters.added_again(path, old[1]) != new[1]
        return old != new
