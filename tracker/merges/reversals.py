"""Commits that undo another exactly, whatever their messages say."""

import zlib
from collections.abc import Collection, Iterable, Mapping

from tracker.git import history
from tracker.git.repository import Repository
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


def checksum(paths: Iterable[str]) -> int:
    """The same for a commit and for any that reverses it."""
    return zlib.crc32("\0".join(sorted(paths)).encode(errors="replace"))


def _forward(change: Mapping[str, tuple[str, str]]) -> _Change:
    return frozenset((path, old, new) for path, (old, new) in change.items())


def _backward(change: Mapping[str, tuple[str, str]]) -> _Change:
    return frozenset((path, new, old) for path, (old, new) in change.items())
