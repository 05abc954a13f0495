"""Whether two tickets expect to touch the same file."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from tracker.graph.paths import depths
from tracker.tickets.model import Ticket


def shared_file(one: Ticket, other: Ticket) -> str | None:
    """An entry of `one`'s `files` that overlaps an entry of `other`'s."""
    theirs = other.values("files")
    return next((a for a in one.values("files") if any(_overlap(a, b) for b in theirs)), None)


def collides(ticket: Ticket, others: Iterable[Ticket]) -> bool:
    return bool(ticket.values("files")) and any(shared_file(ticket, other) for other in others)


def unordered_pairs(tickets: Sequence[Ticket]) -> Iterator[tuple[Ticket, Ticket, str]]:
    """For each ticket, an earlier one of its spec that shares a file and that it does not wait on.

    Sets of tickets are bit masks, so that a long chain on one file is not compared pair by pair.
    """
    by_id = {ticket.id: ticket for ticket in tickets}
    order = [by_id[id_] for id_ in depths({t.id: t.blocked_by for t in tickets})]
    if not any(ticket.values("files") for ticket in order):
        return
    upstream: dict[str, int] = {}
    users: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    entries = {posixpath.normpath(entry) for ticket in order for entry in ticket.values("files")}
    folders = {entry[:at] for entry in entries for at, char in enumerate(entry) if char == "/"}
    wide = {entry for entry in entries if entry in folders or re.search(r"[*?\[]", entry)}
    for index, ticket in enumerate(order):
        upstream[ticket.id] = 1 << index
        for blocker in ticket.blocked_by:
            upstream[ticket.id] |= upstream.get(blocker, 0)
        seen, named = users[ticket.spec], upstream[ticket.id]
        for entry in map(posixpath.normpath, ticket.values("files")):
            for other in list(seen) if entry in wide else {entry, *wide} & seen.keys():
                if (rivals := seen[other] & ~named) and _overlap(entry, other):
                    yield order[rivals.bit_length() - 1], ticket, entry
                    named |= rivals
            seen[entry] |= 1 << index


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
