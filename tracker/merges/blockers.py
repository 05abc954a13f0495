"""Whether a complete blocker's work is in the commit that its dependents would start from."""

from collections import defaultdict

from tracker.git import history
from tracker.git.merge_tree import absorbs
from tracker.git.repository import Repository
from tracker.ledger.contents import Contents
from tracker.ledger.records import SpecRecord
from tracker.merges.arrivals import Arrivals
from tracker.merges.commit_range import CommitRange, RangeLog
from tracker.merges.landed import Bases, Merged
from tracker.merges.messages import CLOSES, landed_by
from tracker.merges.unmerged import Unmerged
from tracker.merges.versions import Versions
from tracker.tickets.catalog import Catalog
from tracker.tickets.store import Store


def lacking(
    repository: Repository,
    store: Store,
    catalog: Catalog,
    ledger: Contents,
    start: str,
    bases: Bases,
    blockers: Merged,
) -> list[str]:
    """Those whose work is not in `start`. One with no commit is complete only in its file."""
    landings = {id_: it[0] for id_, it in blockers.items() if it[0]}
    head = bases.head or start
    if len(landings) < len(blockers) and not history.is_ancestor(repository, head, start):
        log = RangeLog(repository, CommitRange("HEAD", start, head))
        ahead = Arrivals(repository, store, catalog, ledger, log).of([*blockers.keys() - landings])
        standing = (it for it in reversed(ahead) if it.fate == "stands" and it.name in blockers)
        landings = {it.name: it.commit for it in standing} | landings
    absent = history.missing_from(repository, start, landings.values())
    versions = Versions(repository, store, catalog, store.data)
    by_spec = defaultdict(list)
    for id_ in (id_ for id_, commit in landings.items() if commit in absent):
        by_spec[blockers[id_][2]].append(id_)

    def closed_there(id_: str) -> bool:
        """A squash that was edited still shows in the file that the landing closed."""
        closed = (after for name, _, after in versions.changed_by(landings[id_]) if name == id_)
        there = (versions.at(start, it.path).get(id_) for it in closed)
        if not any(it and it.status == "complete" for it in there):
            return False
        # A landing from before the ticket was reopened has closed that file too.
        ours = history.log(repository, start, None, "-F", f"--grep={CLOSES}: {id_}")
        earlier = (it.sha for it in ours if landed_by(it.message) == id_)
        return not any(history.is_ancestor(repository, sha, landings[id_]) for sha in earlier)

    found = []
    for spec, ids in by_spec.items():
        copied = {}
        if spec in bases.tips:
            record = ledger.spec(spec) or SpecRecord(spec, bases.branches[spec])
            copied = Unmerged(
                repository, record, bases.tips[spec], start, store.may_hold_tickets
            ).copied
        for id_ in (id_ for id_ in ids if landings[id_] not in copied):
            if not (closed_there(id_) or absorbs(repository, start, landings[id_])):
                found.append(id_)
    return found
