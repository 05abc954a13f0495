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
        found: list[Arrival] | None = None
        unrecorded: list[tuple[str, str]] = []
        if old_key == key:
            found = self._brought_up(
                record, [*map(Arrival._make, rows)], (old_tip, tip), (old_base, base)
            )
        if found is None:
            log = RangeLog(self._repository, CommitRange(record.branch, record.base, tip))
            reader = Arrivals(self._repository, self._store, catalog, ledger, log)
            found = [it for it in reader.of(ids) if it.spec == spec]
            unrecorded = reader.unrecorded
            if found and base and base != record.base:
                unmerged = Unmerged(
                    self._repository, record, tip, base, self._store.may_hold_tickets
                )
                found = [
                    as_in_base(it, unmerged.holder(it.sign), unmerged.base_log) for it in found
                ]
        if not unrecorded and (old_key, old_tip, old_base) != (key, tip, base):
            self._cache.remember(name, (key, tip, base, [(*it,) for it in found]))
        return found, unrecorded

    def _brought_up(
        self, record: SpecRecord, old: list[Arrival], tips: tuple[str, str], bases: tuple[str, str]
    ) -> list[Arrival] | None:
        new = self._new_landings(record, *tips, bases[1]) if tips[0] != tips[1] else []
        if new is None:
            return None
        found = [*old, *new]
        if bases[0] != bases[1]:
            changed = changed_quietly(self._repository, *bases)
            if changed is None:
                return None
            is_all_merged = all(it.in_base and it.fate == "stands" for it in found)
            if not is_all_merged and changed.intersection(
                history.changed_paths(self._repository, *bases[:1], tips[1])
            ):
                return None
        return found

    def _new_landings(
        self, record: SpecRecord, old: str, new: str, base: str
    ) -> list[Arrival] | None:
        """None if anything else has happened between two tips, or if the base may have them."""
        commits = history.log(self._repository, new, old, "--first-parent")[::-1]
        if not commits or old not in commits[0].parents[:1]:
            return None
        found = [arrival for commit in commits for arrival in of_landing(commit)]
        if [it.name for it in found if it.spec == record.spec] != [
            messages.landed_by(it.message) for it in commits
        ]:
            return None
        has_moved = base and base != record.base
        return None if has_moved and _time_of(self._repository, base) >= commits[0].time else found


def as_in_base(arrival: Arrival, holder: str | None, base: RangeLog) -> Arrival:
    """`holder` is the base's commit that has the arrival's work, if any."""
    if not holder:
        return arrival
    arrival = arrival._replace(in_base=base.via.get(holder, holder))
    is_undone = holder in base.undone and arrival.fate == "stands"
    return arrival._replace(fate="undone") if is_undone else arrival


@lru_cache(16)
def changed_quietly(repository: Repository, old: str, new: str) -> set[str] | None:
    """The paths that a branch changed, if it only gained commits that neither land nor revert."""
    if not (old and new and history.is_ancestor(repository, old, new)):
        return None
    commits = history.log(repository, new, old)
    if any(messages.may_land_or_undo(it.message) for it in commits):
        return None
    return {path for paths in history.changes(repository, commits).values() for path in paths}


@lru_cache(16)
def _time_of(repository: Repository, commit: str) -> int:
    return history.log(repository, commit, None, "-1")[0].time
