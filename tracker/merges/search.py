"""Reading history for what has landed. `ready` comes here only when something has changed."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from tracker.errors import TrackerError
from tracker.git import history
from tracker.ledger.contents import Contents
from tracker.ledger.records import Record
from tracker.ledger.store import Change, Ledger
from tracker.merges import blockers, lost
from tracker.merges.arrivals import Arrival
from tracker.merges.branch_reader import BranchReader
from tracker.merges.cache import Cache
from tracker.merges.landed import Bases, Landed, Merged
from tracker.merges.messages import landed_by
from tracker.merges.verdicts import Verdicts
from tracker.merges.versions import Versions
from tracker.system import disk
from tracker.tickets.catalog import Catalog
from tracker.tickets.store import Store


class Search:
    def __init__(self, ledger: Ledger, store: Store, cache: Cache) -> None:
        self._ledger, self._store, self._cache = ledger, store, cache
        self._repository = ledger.repository
        self._branches = BranchReader(ledger.repository, store, cache)
        self._lost = lost.LostLandings(ledger.repository, store, cache)
        # False after a search that found a merge by hand, which the ledger did not have yet.
        self.is_all_recorded = True

    def landed(
        self,
        catalog: Catalog,
        content: Callable[[str], bytes],
        ledger: Contents,
        bases: Bases,
        *,
        on_disk: bool,
    ) -> Landed:
        known = self._cache.recall("versions")
        versions = Versions(self._repository, self._store, catalog, content, known)
        arrivals: list[Arrival] = []
        self.is_all_recorded = True
        for spec in bases.tips:
            found, unrecorded = self._branches.read(catalog, ledger, spec, bases)
            arrivals += found
            if unrecorded:
                self.is_all_recorded = False
                self._record(unrecorded, catalog, versions)
        arrivals += [*self._lost.beside(arrivals, catalog, ledger, versions, bases)]
        landed = Verdicts(catalog, ledger, versions, bases).on(arrivals)
        if versions.used != known:
            self._cache.remember("versions", versions.used, on_disk=on_disk)
        return landed

    def _record(
        self, merges: Sequence[tuple[str, str]], catalog: Catalog, versions: Versions
    ) -> None:
        """Only branches and reflogs show these merges, and both get deleted.

        Even a command that only reads records them, unless it may not write or would have to wait.
        """

        def change(contents: Contents) -> Change | None:
            records: dict[str, Record] = {}
            for id_, commit in merges:
                record = records.get(id_) or contents.record(id_)
                if commit not in dict(record.merged_by_hand):
                    merge = commit, versions.now(catalog.tickets[id_])
                    records[id_] = record._replace(merged_by_hand=(*record.merged_by_hand, merge))
            message = f"{', '.join(records)}: merged by hand"
            return Change(message, [*records.values()]) if records else None

        with suppress(TrackerError, OSError):
            if not disk.is_locked(self._repository.lock("ledger")):
                self._ledger.update(change)

    def landed_in(self, commit: str) -> str | None:
        return landed_by(history.log(self._repository, commit, None, "-1")[0].message)

    def lacking(
        self, catalog: Catalog, ledger: Contents, start: str, bases: Bases, complete: Merged
    ) -> list[str]:
        return blockers.lacking(
            self._repository, self._store, catalog, ledger, start, bases, complete
        )
