"""Commits that undo another exactly, whatever their messages say."""

import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping

from tracker.git import history
from tracker.git.repository import Repository
from tracker.merges import messages
from tracker.merges.commit_range import RangeLog, is_landing

_Change = frozenset[tuple[str, str, str]]


def add_reversals(repository: Repository, log: RangeLog, commits: Collection[str]) -> None:
    """Add to `log.undone` each of these commits that a person's later commit has just reversed.

    To undo more than that is ordinary work, as when a file is replaced.
    """
    order = {sha: at for at, sha in enumerate(log.via)}
    first = min((order[sha] for sha in commits if sha in order), default=len(order))
    later = [it for it in log.by_hand if order[it.sha] > first and not is_landing(it)]
    if not later:
        return
    made = history.changes(repository, (log.commits[sha] for sha in commits if sha in order))
    paths = {path for change in made.values() for path in change}
    touching = history.changes(repository, later, paths) if paths else {}
    whole = history.changes(repository, (it for it in later if it.sha in touching))
    targets = {_forward(change): sha for sha, change in made.items() if sha not in log.undone}
    for sha, change in whole.items():
        again, back = targets.get(_forward(change)), targets.get(_backward(change))
        if again:
            log.undone.pop(again, None)
        elif back and order[back] < order[sha]:
            log.undone[back] = sha
        elif messages.reverted(log.commits[sha].message) and sha not in log.undone:
            before = {it: made[it] for it in order if it in made and order[it] < order[sha]}
            for undone in _taken_back_together(before, change):
                log.undone.setdefault(undone, sha)


def _taken_back_together(
    made: Mapping[str, Mapping[str, tuple[str, str]]], revert: Mapping[str, tuple[str, str]]
) -> Iterator[str]:
    """A rebase dissolves a merge, and leaves its revert to undo several commits at once."""
    now = {path: old for path, (old, _) in revert.items()}
    wanted, undone = {path: new for path, (_, new) in revert.items()}, []
    for sha in reversed([*made]):
        change = made[sha].items()
        if change and all(now.get(path) == new != wanted[path] for path, (_, new) in change):
            now |= {path: old for path, (old, _) in change}
            undone.append(sha)
    return (sha for sha in undone if all(now[path] == wanted[path] for path in made[sha]))


def checksum(paths: Iterable[str]) -> int:
    """The same for a commit and for any that reverses it."""
    return zlib.crc32("\0".join(sorted(paths)).encode(errors="replace"))


def _forward(change: Mapping[str, tuple[str, str]]) -> _Change:
    return frozenset((path, old, new) for path, (old, new) in change.items())


def _backward(change: Mapping[str, tuple[str, str]]) -> _Change:
    return frozenset((path, new, old) for path, (old, new) in change.items())
