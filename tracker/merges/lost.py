"""The landings that the ledger records, and that no integration branch shows any more.

A person may have deleted the branch after a merge, amended a landing, or thrown work away.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from tracker.git import checkouts, history
from tracker.git.history import Commit
from tracker.git.names import safe
from tracker.git.repository import Repository
from tracker.ledger.attempt import Attempt
from tracker.ledger.contents import Contents
from tracker.merges import reversals
from tracker.merges.arrivals import Arrival
from tracker.merges.cache import Cache
from tracker.merges.commit_range import CommitRange, RangeLog, is_landing
from tracker.merges.copies import copies, holders_of_landings
from tracker.merges.in_base import as_in_base, still_holds
from tracker.merges.landed import Bases
from tracker.merges.messages import REOPENS_LANDING, trailers
from tracker.merges.versions import Versions
from tracker.tickets import fingerprint
from tracker.tickets.catalog import Catalog
from tracker.tickets.store import Store
from tracker.workflow.task import is_for_a_spec


class LostLandings:
    def __init__(self, repository: Repository, store: Store, cache: Cache) -> None:
        self._repository, self._store, self._cache = repository, store, cache

    def beside(
        self,
        shown: Sequence[Arrival],
        catalog: Catalog,
        ledger: Contents,
        versions: Versions,
        bases: Bases,
    ) -> Iterator[Arrival]:
        """What has become of each that is not among those `shown`."""
        known = {it.id for it in shown} | {it.sign for it in shown}
        lost: dict[str, list[Arrival]] = defaultdict(list)
        for arrival in _last_landings(ledger):
            if arrival.spec in catalog.specs and known.isdisjoint((arrival.id, arrival.sign)):
                lost[arrival.spec].append(arrival)
        for spec, some in lost.items():
            is_doubtful = spec in bases.tips or any(
                self._is_doubtful(it, catalog, versions, bases) for it in some
            )
            if is_doubtful:
                record = ledger.spec(spec)
                yield from self._cached(spec, some, record.base if record else None, bases)

    def _is_doubtful(
        self, arrival: Arrival, catalog: Catalog, versions: Versions, bases: Bases
    ) -> bool:
        """With no branch left the files decide, unless git cannot have kept this one right."""
        ticket = catalog.tickets.get(arrival.name)
        if not (ticket and fingerprint.is_alike(versions.now(ticket), arrival.text)):
            return True
        return ticket.status == "complete" and ticket.path not in _tracked(
            self._repository, self._store.paths, bases.head
        )

    def _cached(
        self, spec: str, lost: list[Arrival], start: str | None, bases: Bases
    ) -> list[Arrival]:
        name, tip, base = f"lost-{safe(spec)}", bases.tips.get(spec, ""), bases.of(spec)[0]
        there = self._repository.resolve([it.sign for it in lost])
        lost = [it if it.sign in there else it._replace(sign="") for it in lost]
        key = [(*it,) for it in lost]
        old_key, old_tip, old_base, rows = self._cache.recall(name) or (None, "", "", [])
        found = [*map(Arrival._make, rows)]
        if (old_key, old_tip, old_base) == (key, tip, base):
            return found
        is_all_merged = len(found) == len(lost) and all(it.in_base for it in found)
        is_known = old_key == key and is_all_merged and self._has_only_landed(old_tip, tip)
        if not (is_known and still_holds(self._repository, found, old_base, base, None)):
            found = self._look_for(lost, start, tip, base)
        self._cache.remember(name, (key, tip, base, [(*it,) for it in found]))
        return found

    def _has_only_landed(self, old: str, new: str) -> bool:
        if old == new or not (old and new):
            return old == new
        commits = history.log(self._repository, new, old)
        return bool(commits) and old in commits[-1].parents and all(map(is_landing, commits))

    def _look_for(
        self, lost: list[Arrival], start: str | None, tip: str, base: str
    ) -> list[Arrival]:
        """Leaves out those of which nothing is sure."""
        repository, is_ticket = self._repository, self._store.may_hold_tickets
        signs = [it.sign for it in lost if it.sign]
        starts = [*filter(None, [start]), *(f"{it}^" for it in signs)]
        if not (base and starts):
            return []
        since = history.common_ancestor(repository, [base, *starts])
        commits = _from_landings_on(repository, signs, since)
        in_base = RangeLog(repository, CommitRange("", since, base))
        ids, copied = holders_of_landings(in_base), copies(repository, commits, in_base, is_ticket)
        holders = {it.id: copied.get(it.sign) or ids.get(it.id) for it in lost}
        on_branch = RangeLog(repository, CommitRange("", since, tip)) if tip else None
        rewritten = copies(repository, commits, on_branch, is_ticket) if on_branch else {}
        if on_branch:
            reversals.add_reversals(repository, on_branch, [*rewritten.values()])
        found = []
        for arrival in as_in_base(repository, lost, holders, in_base, is_ticket):
            copy = rewritten.get(arrival.sign)
            if on_branch and copy:
                via = on_branch.commits[on_branch.via.get(copy, copy)]
                arrival = arrival._replace(commit=via.sha, time=via.time, is_on_branch=True)
                found.append(
                    arrival._replace(fate="undone") if copy in on_branch.undone else arrival
                )
            elif arrival.in_base:
                found.append(arrival)
            elif arrival.sign and not self._may_be_in(base, arrival.sign):
                found.append(arrival._replace(fate="undone"))
        by_hand = (*in_base.by_hand, *(on_branch.by_hand if on_branch else ()))
        reopened = {id_ for it in by_hand for id_ in trailers(it.message, REOPENS_LANDING)}
        return [it._replace(fate="reopened") if it.id in reopened else it for it in found]

    def _may_be_in(self, base: str, landing: str) -> bool:
        """A squash may have been edited. Work is called lost only if most of its lines are."""
        wanted = history.lines_added_by(self._repository, landing)
        have = history.lines_added(self._repository, landing, base)
        return 2 * len(wanted & have) >= len(wanted) > 0


def _last_landings(ledger: Contents) -> Iterator[Arrival]:
    """Of each text that was built under an id, since several tickets may have had that id."""
    found = []
    for id_, record in ledger.records.items():
        landed = [it for it in record.attempts if it.ending.landing]
        last = [
            it
            for at, it in enumerate(landed, 1)
            if not any(_is_same_text(it, later) for later in landed[at:])
        ]
        then = record.former[0][0] if record.former else id_
        for attempt in () if is_for_a_spec(id_) else last:
            landing, text = attempt.ending.landing or "", attempt.wording or ""
            if attempt.ending.verdict == "accepted":
                arrival = Arrival(
                    id_, then, attempt.lease.token or landing, landing, landing, 0, text
                )
                found.append((attempt.started, arrival))
    for _, arrival in sorted(found):
        yield arrival._replace(is_landing=True, is_lost=True, is_on_branch=False)


def _is_same_text(one: Attempt, other: Attempt) -> bool:
    return one.wording == other.wording or fingerprint.is_alike(one.wording, other.wording)


def _from_landings_on(
    repository: Repository, landings: Sequence[str], since: str | None
) -> list[Commit]:
    """The landings and the commits between them, oldest first. What came before was the base's."""
    commits = history.log(repository, landings[0], since, *landings) if landings else []
    found: dict[str, Commit] = {}
    wanted = set(landings)
    for commit in reversed(commits):
        if commit.sha in wanted or not found.keys().isdisjoint(commit.parents):
            found[commit.sha] = commit
    return [*found.values()]


@lru_cache(1)
def _tracked(repository: Repository, paths: tuple[str, ...], head: str | None) -> set[str]:
    return set(checkouts.committed(repository, paths, head)) if head else set()
