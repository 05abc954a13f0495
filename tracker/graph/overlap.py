"""Whether two tickets expect to touch the same file."""

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial, reduce
from operator import or_

from tracker.graph.paths import depths
from tracker.tickets.model import Ticket

_WILD = re.compile(r"\*\*/|[*?\[\]]")


def shared_file(one: Ticket, other: Ticket) -> str | None:
    """An entry of `one`'s `files` that overlaps an entry of `other`'s."""
    theirs = other.values("files")
    return next((a for a in one.values("files") if any(_overlap(a, b) for b in theirs)), None)


def collides(ticket: Ticket, others: Iterable[Ticket]) -> bool:
    return bool(ticket.values("files")) and any(shared_file(ticket, other) for other in others)


def collisions(tickets: Sequence[Ticket]) -> list[int]:
    """For each ticket, those that share a file with it, as a bit mask of their places.

    With masks, a thousand tickets on one file are not compared pair by pair.
    """
    users = _users(tickets)
    return [reduce(or_, (users[entry] for entry in _entries(t)), 0) for t in tickets]


def unordered_pairs(tickets: Sequence[Ticket]) -> Iterator[tuple[Ticket, Ticket, str]]:
    """For each ticket, an earlier one of its spec that shares a file and is no blocker of it."""
    if not any(ticket.values("files") for ticket in tickets):
        return
    by_id = {ticket.id: ticket for ticket in tickets}
    order = [by_id[id_] for id_ in depths({t.id: t.blocked_by for t in tickets})]
    users = _users(order)
    upstream: dict[str, int] = {}
    earlier = defaultdict[str, int](int)
    for index, ticket in enumerate(order):
        blockers = (upstream.get(blocker, 0) for blocker in ticket.blocked_by)
        named = upstream[ticket.id] = reduce(or_, blockers, 1 << index)
        for entry in _entries(ticket):
            if rivals := users[entry] & earlier[ticket.spec] & ~named:
                yield order[rivals.bit_length() - 1], ticket, entry
                named |= rivals
        earlier[ticket.spec] |= 1 << index


def _entries(ticket: Ticket) -> list[str]:
    return [posixpath.normpath(entry) for entry in ticket.values("files")]


def _users(tickets: Sequence[Ticket]) -> dict[str, int]:
    """For each entry, the tickets with one that overlaps it."""
    naming: dict[str, int] = defaultdict(int)
    for index, ticket in enumerate(tickets):
        for entry in _entries(ticket):
            naming[entry] |= 1 << index
    users = dict(naming)
    for one, other in _candidates(list(naming)):
        if _overlap(one, other):
            users[one] |= naming[other]
            users[other] |= naming[one]
    return users


def _candidates(entries: list[str]) -> Iterator[tuple[str, str]]:
    """Pairs that may overlap: a folder and what it holds, or a glob and what looks like it."""
    known = set(entries)
    parts = {entry: _WILD.split(entry) for entry in entries}
    starts = _Prefixes({entry: parts[entry][0] for entry in entries})
    ends = _Prefixes({entry: parts[entry][-1][::-1] for entry in entries})
    for entry in entries:
        folders = (entry[:at] for at, char in enumerate(entry) if char == "/")
        yield from ((entry, folder) for folder in folders if folder in known)
        if len(parts[entry]) > 1:
            fewer = min(starts, ends, key=lambda index: index.count(entry))
            yield from ((entry, other) for other in fewer.like(entry) if other != entry)


class _Prefixes:
    """Finds the entries whose key begins with an entry's own, or is the beginning of it."""

    def __init__(self, keys: dict[str, str]) -> None:
        self._keys = keys
        self._sorted = sorted(keys, key=keys.__getitem__)

    def count(self, entry: str) -> int:
        return sum(map(len, self._spans(entry)))

    def like(self, entry: str) -> Iterator[str]:
        return (self._sorted[at] for span in self._spans(entry) for at in span)

    def _spans(self, entry: str) -> Iterator[range]:
        key = self._keys[entry]
        place = partial(bisect_left, self._sorted, key=self._keys.__getitem__)
        yield from (range(place(key[:n]), place(key[:n] + "\0")) for n in range(len(key)))
        yield range(place(key), place(key + "\U0010ffff"))


def _overlap(a: str, b: str) -> bool:
    a, b = posixpath.normpath(a), posixpath.normpath(b)
    if "*" in a and "*" in b:
        # Two globs can match one path only if their fixed starts and their fixed ends agree.
        (a_start, *_, a_end), (b_start, *_, b_end) = (re.split(r"\*\*/|[*?]", p) for p in (a, b))
        starts = a_start.startswith(b_start) or b_start.startswith(a_start)
        return starts and (a_end.endswith(b_end) or b_end.endswith(a_end))
    return _covers(a, b) or _covers(b, a)


def _covers(pattern: str, path: str) -> bool:
    globs = (pattern, pattern.replace("**/", ""))
    return f"{path}/".startswith(f"{pattern}/") or any(fnmatchcase(path, glob) for glob in globs)
