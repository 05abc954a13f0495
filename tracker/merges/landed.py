"""What each integration branch holds, remembered so that history is read only when it moves."""

import zlib
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tracker.errors import TrackerError
from tracker.git.names import safe
from tracker.git.repository import Repository
from tracker.ledger.contents import Contents
from tracker.system import disk
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import FINISHED
from tracker.tickets.store import Store

if TYPE_CHECKING:
    from tracker.merges.landed_search import Landings, Search


class LandingCache:
    def __init__(self, repository: Repository, store: Store, cache: Path) -> None:
        self._repository = repository
        self._store = store
        self._cache = cache
        self._known: dict[str, Any] = {}

    @cached_property
    def _search(self) -> "Search":
        from tracker.merges.landed_search import Search

        return Search(self._repository, self._store)

    def into(
        self, catalog: Catalog, ledger: Contents, spec: str, branch: str, tip: str
    ) -> "Landings":
        """The spec's tickets that have merged into its integration branch."""
        name = f"merged-{safe(spec)}"
        record = ledger.spec(spec)
        base = record.base if record else None
        spent = {i: (r.spent, r.former) for i, r in ledger.records.items() if r.spent or r.former}
        key = branch, base, spent, zlib.crc32("\0".join(t.id for t in catalog.of(spec)).encode())
        old_key, old_tip, old = self._recall(name) or (None, "", {})
        if (old_key, old_tip) == (key, tip):
            return dict(old)
        newer = self._search.since(spec, old_tip, tip) if old_key == key else None
        found = newer | old if newer else self._search.all(catalog, ledger, spec, branch, base, tip)
        self._remember(name, (key, tip, found))
        return found

    def lacking(
        self,
        catalog: Catalog,
        ledger: Contents,
        spec: str,
        tips: tuple[str, str],
        blockers: "Landings",
    ) -> list[str]:
        name = f"lacking-{safe(spec)}"
        key = (*tips, blockers)
        old_key, found = self._recall(name) or (None, [])
        if old_key != key:
            found = self._search.lacking(catalog, ledger, *key)
            self._remember(name, (key, found))
        return list(found)

    def unticked(
        self, catalog: Catalog, ledger: Contents, merged: "Landings", head: str
    ) -> list[str]:
        """The tasks of plans that were ticked by a landing in `head`, and are open there again."""
        tasks = catalog.tasks_among(merged)
        open_ = {task.id: merged[task.id] for task in tasks if task.status not in FINISHED}
        if not open_:
            return []
        key = head, open_, [len(ledger.record(id_).attempts) for id_ in open_]
        old_key, found = self._recall("unticked") or (None, [])
        if old_key != key:
            found = self._search.unticked(catalog, ledger, open_, head)
            self._remember("unticked", (key, found))
        return list(found)

    def outdated(self, catalog: Catalog, ledger: Contents, merged: "Landings") -> list[str]:
        """The open tasks of plans that no longer ask for what their landings were built from.

        A task is known only by its title, and another may have taken that. One that was reworded
        under its worker has a concern instead.
        """
        built = {}
        for task in catalog.tasks_among(merged):
            attempts = ledger.record(task.id).attempts
            accepted = [it for it in attempts if it.ending.verdict == "accepted"]
            if not accepted or task.status in FINISHED:
                continue
            attempt = accepted[-1]
            is_flagged = any(it.code == "ticket-changed" for it in attempt.concerns)
            if attempt.wording and not is_flagged:
                built[task.id] = attempt.wording
        if not built:
            return []
        files = {}
        for path in {catalog.tickets[id_].path for id_ in built}:
            with suppress(TrackerError):
                files[path] = self._store.data(path)
        key = built, {path: zlib.crc32(data) for path, data in files.items()}
        old_key, found = self._recall("outdated") or (None, [])
        if old_key != key:
            found = self._search.outdated(catalog, built, files)
            self._remember("outdated", (key, found))
        return list(found)

    def detached_at(self, head: str | None) -> str | None:
        """The ticket whose landing is checked out, on no branch."""
        return self._search.landed_in(head) if head and not self._repository.branch() else None

    def _recall(self, name: str) -> Any:
        if name not in self._known:
            self._known[name] = disk.recall(self._cache / name)
        return self._known[name]

    def _remember(self, name: str, value: Any) -> None:
        self._known[name] = value
        disk.remember(self._cache / name, value)
