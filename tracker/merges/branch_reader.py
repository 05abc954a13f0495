"""An integration branch's arrivals, with what its base has made of each."""

from functools import lru_cache

from tracker.git import history
from tracker.git.names import safe
from tracker.git.repository import Repository
from tracker.ledger.contents import Contents
from tracker.ledger.records import SpecRecord
from tracker.merges import messages
from tracker.merges.arrivals import Arrival, Arrivals, of_landing
from tracker.merges.cache import Cache
from tracker.merges.commit_range import CommitRange, RangeLog
from tracker.merges.in_base import as_in_base, still_holds
from tracker.merges.landed import Bases
from tracker.merges.unmerged import Unmerged
from tracker.tickets.catalog import Catalog
from tracker.tickets.store import Store


class BranchReader:
    """It reads only the new commits, where those cannot change what the older ones meant."""

    def __init__(self, repository: Repository, store: Store, cache: Cache) -> None:
        self._repository, self._store, self._cache = repository, store, cache

    def read(
        self, catalog: Catalog, ledger: Contents, spec: str, bases: Bases
    ) -> tuple[list[Arrival], list[tuple[str, str]]]:
        """Also gives the merges by hand that the ledger lacks."""
        record = ledger.spec(spec) or SpecRecord(spec, bases.branches[spec])
        tip, base, name = bases.tips[spec], bases.of(spec)[0], f"merged-{safe(spec)}"
        ids = [ticket.id for ticket in catalog.of(spec)]
        # Another spec's first run changes nothing here, but a ticket may have come from anywhere.
        said = [row for row in ledger.on_history if row[0] == spec or "/" in str(row[0])]
        key = record.branch, said, "\0".join(ids)
        old_key, old_tip, old_base, rows = self._cache.recall(name) or (None, "", "", [])
        if (old_key, old_tip, old_base) == (key, tip, base):
            return [*map(Arrival._make, rows)], []
        new = self._new_landings(record, old_tip, tip, base) if old_key == key else None
        found, unrecorded = [*map(Arrival._make, rows), *(new or ())], []
        if new is None or not still_holds(self._repository, found, old_base, base, tip):
            log = RangeLog(self._repository, CommitRange(record.branch, record.base, tip))
            reader = Arrivals(self._repository, self._store, catalog, ledger, log)
            found = self._in_base(
                record, [it for it in reader.of(ids) if it.spec == spec], tip, base
            )
            unrecorded = reader.unrecorded
        if not unrecorded:
            self._cache.remember(name, (key, tip, base, [(*it,) for it in found]))
        return found, unrecorded

    def _in_base(
        self, record: SpecRecord, arrivals: list[Arrival], tip: str, base: str
    ) -> list[Arrival]:
        if not arrivals or base in ("", record.base):
            return arrivals
        is_ticket = self._store.may_hold_tickets
        work = Unmerged(self._repository, record, tip, base, is_ticket)
        holders = {it.id: work.holder(it.sign) for it in arrivals}
        return as_in_base(self._repository, arrivals, holders, work.base_log, is_ticket)

    def _new_landings(
        self, record: SpecRecord, old: str, new: str, base: str
    ) -> list[Arrival] | None:
        """None if anything else has happened between two tips, or if the base may have them."""
        if old == new:
            return []
        commits = history.log(self._repository, new, old, "--first-parent")[::-1]
        if not commits or old not in commits[0].parents[:1]:
            return None
        found = [arrival for commit in commits for arrival in of_landing(commit)]
        own = [it.name for it in found if it.spec == record.spec]
        if own != [messages.landed_by(it.message) for it in commits]:
            return None
        # No copy of a commit is older than that commit.
        is_older = base in ("", record.base) or _time_of(self._repository, base) < commits[0].time
        return found if is_older else None


@lru_cache(16)
def _time_of(repository: Repository, commit: str) -> int:
    return history.log(repository, commit, None, "-1")[0].time
