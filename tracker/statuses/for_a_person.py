"""What only a person can do: whole tickets, and boxes of finished ones. None stops a task."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from tracker.errors import TrackerError, command_line
from tracker.statuses.base import is_merged
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.source import is_in_plan, source_of
from tracker.tickets.store import Store


class Chore(NamedTuple):
    """`remedy` is how to say that it is done."""

    ticket: str
    text: str
    remedy: str


def chores(store: Store, snapshot: Snapshot, spec: str) -> Iterator[Chore]:
    """A box is listed until it is ticked, and what has no box until the spec is merged."""
    data, has_merged = cache(store.data), cache(lambda: is_merged(snapshot, spec))
    for ticket in snapshot.catalog.of(spec):
        id_ = ticket.id
        if id_ in snapshot.for_a_person:
            yield Chore(id_, ticket.title, command_line("close", id_))
        attempt = snapshot.attempt(id_)
        left = attempt.left if attempt and attempt.ending.landing else ()
        if snapshot.statuses[id_] != "complete" or not (left or is_in_plan(ticket)):
            continue
        with suppress(TrackerError):
            parts = source_of(store, snapshot.catalog, ticket).parts(data(ticket.path))
            known = {it.text for it in parts}
            due = [it.text for it in parts if not it.is_done and (it.is_manual or it.text in left)]
            due += [it for it in left if it not in known and not has_merged()]
            yield from (Chore(id_, text, command_line("edit", id_)) for text in due)
