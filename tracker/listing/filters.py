"""Picking tickets by their fields, however either side is spelt."""

import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress

from tracker.errors import TrackerError, suggest
from tracker.statuses.snapshot import Snapshot
from tracker.tickets import words
from tracker.tickets.index import Viewpoint
from tracker.tickets.model import STATUSES, Ticket
from tracker.tickets.store import Store

FIELDS = ("status", "labels", "assignee", "type", "parent", "priority")
# Gives the ticket that a person means by a name.
Find = Callable[[str], Ticket]


def matching(
    snapshot: Snapshot,
    store: Store,
    find: Find,
    tickets: list[Ticket],
    where: Mapping[str, Sequence[str]],
) -> list[Ticket]:
    """The tickets that match on every field. Each of a field's values is an alternative."""
    for field, values in where.items():
        if values:
            tickets = list(filter(_test(snapshot, store, find, field, values), tickets))
    return tickets


def _test(
    snapshot: Snapshot, store: Store, find: Find, field: str, values: Sequence[str]
) -> Callable[[Ticket], bool]:
    if field == "status":
        team = store.team_words
        statuses = {_known(field, v, words.status_of(v, team), STATUSES) for v in values}
        return lambda ticket: snapshot.statuses[ticket.id] in statuses
    if field == "priority":
        known = ("0", "1", "P2", "high", "medium", "low")
        priorities = {_known(field, v, words.priority_of(v), known) for v in values}
        return lambda ticket: ticket.priority in priorities
    _known("filter", field, field if field in FIELDS else None, FIELDS)
    wanted = {fold(value).lstrip("@") for value in values}
    parents = set()
    for value in values if field == "parent" else ():
        with suppress(TrackerError):
            parents.add(find(value).id)

    def means_parent(ticket: Ticket, value: str) -> bool:
        return not parents.isdisjoint(Viewpoint(snapshot.catalog.index, ticket).by_name(value))

    return lambda ticket: any(
        fold(value).lstrip("@") in wanted or (parents and means_parent(ticket, value))
        for value in ticket.values(field)
    )


def _known(kind: str, text: str, meaning: object, choices: Collection[str]) -> object:
    if meaning is None:
        hint = suggest(text, choices, f"Try one of {', '.join(choices)}.")
        raise TrackerError("bad-filter", f"unknown {kind} `{text}`", hint)
    return meaning


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
