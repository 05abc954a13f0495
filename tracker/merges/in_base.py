"""What a base has made of arrivals, and whether its newer commits can have changed that."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from tracker.git import history
from tracker.git.repository import Repository
from tracker.merges import messages, reversals
from tracker.merges.arrivals import Arrival
from tracker.merges.commit_range import RangeLog


def as_in_base(
    repository: Repository,
    arrivals: Sequence[Arrival],
    holders: Mapping[str, str | None],
    base: RangeLog,
    is_ticket: Callable[[str], bool],
) -> list[Arrival]:
    """`holders` has, by an arrival's id, the base's commit that has its work."""
    held = {sha for it in holders.values() if it for sha in (it, base.via.get(it, it))}
    changes = history.changes(repository, (base.commits[sha] for sha in held))
    # Where a commit closed a ticket's file too, whatever reverses it shows in that file.
    watched = {sha: it for sha, it in changes.items() if not any(map(is_ticket, it))}
    reversals.add_reversals(repository, base, watched)
    found = []
    for arrival in arrivals:
        if holder := holders.get(arrival.id):
            via = base.via.get(holder, holder)
            sums = tuple(reversals.checksum(watched[it]) for it in (holder, via) if it in watched)
            revert = next(filter(None, map(base.undone.get, (holder, via, arrival.sign))), "")
            fate = "undone" if revert and arrival.fate == "stands" else arrival.fate
            arrival = arrival._replace(
                in_base=via, undone_in_base=base.via.get(revert, revert), fate=fate, path_sums=sums
            )
        found.append(arrival)
    return found


def still_holds(
    repository: Repository, arrivals: Sequence[Arrival], old: str, new: str, tip: str | None
) -> bool:
    """Whether what was found in the base at `old` is true at `new`. `tip` has the unmerged work."""
    if old == new:
        return True
    news = _news(repository, old, new)
    if not news or any(news.path_sums.intersection(it.path_sums) for it in arrivals):
        return False
    if all(it.in_base and it.fate == "stands" for it in arrivals):
        # Other specs' landings cannot take back what the base has of this one.
        return not any(f"{it.spec}/" in news.closing for it in arrivals)
    if news.closing:
        return False
    return bool(tip) and news.paths.isdisjoint(history.changed_paths(repository, old, tip or ""))


class _News(NamedTuple):
    paths: set[str]
    path_sums: set[int]
    # The messages of the commits that may land something.
    closing: str


@lru_cache(16)
def _news(repository: Repository, old: str, new: str) -> _News | None:
    """None unless a branch has only gained commits, and none says that it undoes anything."""
    if not (old and new and history.is_ancestor(repository, old, new)):
        return None
    commits = history.log(repository, new, old)
    if any(messages.may_undo(it.message) for it in commits):
        return None
    closing = "\n".join(it.message for it in commits if messages.may_land_or_undo(it.message))
    changes = history.changes(repository, commits).values()
    paths = {path for it in changes for path in it}
    return _News(paths, set(map(reversals.checksum, changes)), closing)
