"""Ticket files inside commits: merging them, closing one, and undoing a worker's changes."""

import posixpath
import stat
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress

from tracker.edits.merge_file import merge_ticket
from tracker.git import history, merge_tree
from tracker.git.repository import Repository
from tracker.merges import messages
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import FINISHED, Ticket, Unreadable
from tracker.tickets.plans import merging as plans
from tracker.tickets.source import PlanTask, TicketSource, source_of
from tracker.tickets.store import Store


class TicketFiles:
    def __init__(self, repository: Repository, store: Store, catalog: Catalog) -> None:
        self.repository, self.catalog = repository, catalog
        self.store, self._database = store, repository.database

    def source(self, ticket: Ticket) -> TicketSource:
        return source_of(self.store, self.catalog, ticket)

    def merge(self, ours: str, theirs: str, *, tip: str | None = None) -> tuple[str, list[str]]:
        """Merge two commits, and ticket files field by field. Gives the tree and the conflicts.

        If one is the integration `tip`, its version of a plan wins over a worker's that conflicts.
        """
        database, repository = self._database, self.repository
        if ours in database.parents_and_message(theirs)[0]:
            return database.tree_of(theirs), []
        merged = merge_tree.merge(repository, ours, theirs)
        mended: dict[str, bytes | None] = {}
        for path, stages in merged.conflicts.items():
            if path in self.catalog.paths and {2, 3} <= stages.keys():
                versions = {n: repository.content(path, blob) for n, blob in stages.items()}
                if base := versions.get(1) or self._first_version(path, ours, theirs):
                    text, clean = merge_ticket(
                        self.store,
                        path,
                        base,
                        versions[2],
                        versions[3],
                        is_plan=path in self.catalog.plans,
                    )
                    mended |= {path: text} if clean else {}
            if tip and path in self.catalog.plans and path not in mended:
                mended[path] = repository.read(database.tree_of(tip), path)
        conflicts = [path for path in merged.conflicts if path not in mended]
        if not merged.clean and not merged.conflicts:
            conflicts = ["(a renamed folder)"]
        return repository.write(merged.tree, mended), conflicts

    def close(self, ticket: Ticket, tree: str, changed: Sequence[str]) -> str:
        """The tree with the ticket's status set, if git tracks it. The worker may have moved it."""
        repository, source = self.repository, self.source(ticket)
        paths = (ticket.path, *(() if ticket.line else self._moved_to(ticket, changed)))
        path = next((path for path in paths if self._database.entry(tree, path)), None)
        data = repository.read(tree, path) if path else None
        if data is None or (ticket.line and not source.status(data)):
            # It was committed after the integration branch began, so it is not in that yet.
            if not source.status(late := repository.committed(ticket.path)) or not late:
                return tree
            data = plans.with_ticks_of(ticket.path, data, late) if data else late
        return repository.write(tree, {path or ticket.path: source.with_status(data, "complete")})

    def with_ticks(self, tree: str, base: str, is_done: Mapping[str, bool]) -> str:
        """The tree with one plan's tasks that `base` has open: ticked, or else as they are."""
        tickets = [self.catalog.tickets[id_] for id_ in is_done]
        path = tickets[0].path if tickets else ""
        old = self.repository.file_at(base, path) if path else None
        if not (old and (data := self.repository.read(tree, path))):
            return tree
        for ticket, source in zip(tickets, map(self.source, tickets), strict=True):
            if source.status(old) in (None, *FINISHED) or not (status := source.status(data)):
                continue
            if not is_done[ticket.id]:
                data = source.with_status_of(old, data)
            elif status not in FINISHED:
                data = source.with_status(data, "complete")
        return self.repository.write(tree, {path: data})

    def guard(self, own: str | None, before: str, tree: str, changed: Sequence[str]) -> str:
        """The tree without the changes to tickets that are not a worker's to make."""
        files: dict[str, bytes | None] = {}
        for path in (path for path in changed if path in self.catalog.paths):
            old, new = self.repository.read(before, path), self.repository.read(tree, path)
            if old is None:
                # One that git does not track stays out of the branch, whoever copied it in.
                if self.repository.committed(path) is None:
                    files[path] = None
            elif not (ticket := self.catalog.by_path.get(path)):
                task = self.catalog.tickets.get(own or "")
                anchor = PlanTask(self.store, self.catalog, task).anchor if task else None
                files[path] = plans.guarded(path, old, new, anchor)
            elif mended := new and self._with_status_of(old, new, ticket):
                files[path] = mended
            elif ticket.id != own:
                # Deleting it, breaking it or moving it to `done/` would change its status too.
                files |= dict.fromkeys(self._moved_to(ticket, changed)) | {path: old}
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
        base = history.merge_base(self.repository, tip, work) or work
        before, after = self._database.tree_of(base), self._database.tree_of(work)
        if any(self._differs(p, before, after) for p in changed if p not in self.catalog.paths):
            return True
        files = [path for path in changed if path not in self.catalog.plans]
        after = self.guard(own, before, after, files)
        return any(self._differs(path, before, after) for path in files)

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
        if not (original and copy):
            return None
        ticket = self.catalog.by_path.get(path)
        if not ticket:
            return plans.guarded(path, original, copy, None)
        return self._with_status_of(original, copy, ticket) or copy

    def _differs(self, path: str, before: str, after: str) -> bool:
        """`git add` rewrites a file that is older than its attributes, which is nobody's work."""
        old, new = self._database.entry(before, path), self._database.entry(after, path)
        if old and new and old != new and old[0] == new[0] and stat.S_ISREG(old[0]):
            return self.repository.filters.added_again(path, old[1]) != new[1]
        return old != new

    def _with_status_of(self, old: bytes, new: bytes, ticket: Ticket) -> bytes | None:
        source = self.source(ticket)
        with suppress(Unreadable):
            new = source.with_status_of(old, new)
        return new if source.status(new) == source.status(old) else None

    def _moved_to(self, ticket: Ticket, changed: Sequence[str]) -> list[str]:
        name = f"/{posixpath.basename(ticket.path)}"
        namesakes = (path for path in changed if path.endswith(name) and path != ticket.path)
        return [path for path in namesakes if self.catalog.spec_at(path) == ticket.spec]
