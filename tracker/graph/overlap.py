"""Whether two tickets expect to touch the same file."""

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial, reduce
from operator import or_

from tracker.graph.paths import depths
from tracker.system import globs
from tracker.tickets.model import Ticket

_WILD = re.compile(r"\*\*/|[*?\[\]]")
_STAR = re.compile(r"\*\*/|[*?]")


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
    return [reduce(or_, (users[entry] for entry in t.values("files")), 0) for t in tickets]


def unordered_pairs(tickets: Sequence[Ticket]) -> Iterator[tuple[Ticket, Ticket, str]]:
    """For each ticket, an earlier one of its spec that shares a file and is no blocker of it."""
    if not any(ticket.values("files") for ticket in tickets):
        return
    by_id = {ticket.id: ticket for ticket in tickets}
    order = [by_id[id_] for id_ in depths({t.id: t.blocked_by for t in tickets})]
    users = _users(order)
    upstream: dict[str, int] = {}
    earlier: dict[str, int] = defaultdict(int)
    for index, ticket in enumerate(order):
        blockers = (upstream.get(blocker, 0) for blocker in ticket.blocked_by)
        named = upstream[ticket.id] = reduce(or_, blockers, 1 << index)
        for entry in ticket.values("files"):
            if rivals := users[entry] & earlier[ticket.spec] & ~named:
                yield order[rivals.bit_length() - 1], ticket, posixpath.normpath(entry)
                named |= rivals
        earlier[ticket.spec] |= 1 << index


def _users(tickets: Sequence[Ticket]) -> dict[str, int]:
    """For each entry, the tickets with one that overlaps it."""
    naming: dict[str, int] = defaultdict(int)
    for index, ticket in enumerate(tickets):
        for entry in ticket.values("files"):
            naming[entry] |= 1 << index
    users = dict(naming)
    for one, other in _candidates(list(naming)):
        if _overlap(one, other):
            users[one] |= naming[other]
            users[other] |= naming[one]
    return users


def _candidates(entries: list[str]) -> Iterator[tuple[str, str]]:
    """Pairs that may overlap: a folder and what it holds, or a glob and what looks like it."""
    parsed = {entry: globs.parse(entry) for entry in entries}
    spellings = defaultdict(list)
    for entry, glob in parsed.items():
        spellings[glob.text].append(entry)
    for entry, glob in parsed.items():
        for text in (glob.text, *_folders(glob.text)):
            if text in spellings:
                yield from ((entry, other) for other in spellings[text] if other != entry)
    if all(glob.is_plain for glob in parsed.values()):
        return
    parts = {entry: _WILD.split(glob.text) for entry, glob in parsed.items()}
    starts = _Prefixes((parts[entry][0], entry) for entry in entries)
    endings = [(parts[entry][-1], entry) for entry in entries]
    # A glob may match a folder that another entry lies in.
    for entry, glob in parsed.items():
        endings += [(folder, entry) for folder in _folders(glob.text) if "*" not in folder]
    ends = _Prefixes((ending[::-1], entry) for ending, entry in endings)
    for entry, glob in parsed.items():
        if not glob.is_plain:
            start, end = parts[entry][0], parts[entry][-1][::-1]
            fewer = starts.like(start) if starts.count(start) <= ends.count(end) else ends.like(end)
            yield from ((entry, other) for other in fewer if other != entry)


def _folders(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


class _Prefixes:
    """Entries by key. Finds those whose key begins with a text, or is the beginning of it."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        ordered = sorted(pairs)
        self._keys = [key for key, _ in ordered]
        self._entries = [entry for _, entry in ordered]

    def count(self, text: str) -> int:
        return sum(map(len, self._spans(text)))

    def like(self, text: str) -> Iterator[str]:
        return (self._entries[at] for span in self._spans(text) for at in span)

    def _spans(self, text: str) -> Iterator[range]:
        place = partial(bisect_left, self._keys)
        yield from (range(place(text[:n]), place(text[:n] + "\0")) for n in range(len(text)))
        yield range(place(text), place(text + "\U0010ffff"))


def _overlap(one: str, other: str) -> bool:
    a, b = globs.parse(one), globs.parse(other)
    if a.covers(_before_star(b.text)) or b.covers(_before_star(a.text)):
        return True
    if "*" not in a.text or "*" not in b.text:
        return False
    # Two globs can match one file only if their fixed starts and their fixed ends agree.
    a_start, *_, a_end = _STAR.split(a.text)
    b_start, *_, b_end = _STAR.split(b.text)
    starts_agree = a_start.startswith(b_start) or b_start.startswith(a_start)
    return starts_agree and (a_end.endswith(b_end) or b_end.endswith(a_end))


def _before_star(text: str) -> str:
    """The folder in which the first `*` stands, or all of the text if it has none."""
    if "*" not in text:
        return text
    return text.partition("*")[0].rpartition("/")[0]
