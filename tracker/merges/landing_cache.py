"""What has landed, remembered so that history is read only when something has changed.

Each cached answer follows from its key alone, so deleting the cache changes nothing.
"""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tracker.git.names import safe
from tracker.ledger.contents import Contents
from tracker.ledger.store import Ledger
from tracker.merges.cache import Cache
from tracker.merges.landed import Bases, Landed, Merged
from tracker.tickets.catalog import Catalog
from tracker.tickets.store import Store

if TYPE_CHECKING:
    from tracker.merges.search import Search


class LandingCache:
    def __init__(self, ledger: Ledger, store: Store, folder: Path) -> None:
        self._ledger, self.store, self._cache = ledger, store, Cache(folder)
        self._is_first = True

    @cached_property
    def _search(self) -> "Search":
        from tracker.merges.search import Search

        return Search(self._ledger, self.store, self._cache)

    def landed(
        self, catalog: Catalog, content: Callable[[str], bytes], ledger: Contents, bases: Bases
    ) -> Landed:
        """`content` gives a ticket's file as the catalog has it."""
        if not (bases.tips or ledger.commit):
            return Landed.empty()
        key = catalog.version, ledger.on_landings, tuple(bases)
        old_key, old = self._cache.recall("landed") or (None, None)
        if old and old_key == key:
            return Landed(*old)
        # A run looks at every turn, and its later answers are soon out of date.
        found = self._search.landed(catalog, content, ledger, bases, on_disk=self._is_first)
        if self._search.is_all_recorded:
            self._cache.remember("landed", (key, (*found,)), on_disk=self._is_first)
        self._is_first = False
        return found

    def lacking(
        self,
        catalog: Catalog,
        ledger: Contents,
        spec: str,
        start: str,
        bases: Bases,
        blockers: Merged,
    ) -> list[str]:
        name = f"lacking-{safe(spec)}"
        key = start, bases.head, blockers
        old_key, found = self._cache.recall(name) or (None, [])
        if old_key != key:
            found = self._search.lacking(catalog, ledger, start, bases, blockers)
            self._cache.remember(name, (key, found))
        return list(found)

    def detached_at(self, head: str | None) -> str | None:
        """The ticket whose landing is checked out, on no branch."""
        is_detached = not self._ledger.repository.branch()
        return self._search.landed_in(head) if head and is_detached else None
