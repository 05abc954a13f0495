"""Picking tickets by their fields or their text, however either side is spelt."""

import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress

from tracker.errors import TrackerError, suggest
from tracker.listing import Listing, listing
from tracker.project import Project
from tracker.statuses.snapshot import Snapshot
from tracker.tickets import words
from tracker.tickets.index import Viewpoint
from tracker.tickets.model import STATUSES, Ticket

FIELDS = ("status", "labels", "assignee", "type", "parent", "priority")


def matching(
    project: Project, snapshot: Snapshot, tickets: list[Ticket], where: Mapping[str, Sequence[str]]
) -> list[Ticket]:
    """The tickets that match on every field. Each of a field's values is an alternative."""
    for field, values in where.items():
        if values:
            tickets = list(filter(_test(project, snapshot, field, values), tickets))
    return tickets


def search(project: Project, text: str, spec: str | None = None) -> Listing:
    """The tickets whose files hold every word of `text`, those with them in the title first."""
    snapshot, wanted = project.snapshot(), _fold(text).split()
    spec = project.scope(snapshot, spec)

    def holds(haystack: str) -> bool:
        folded = _fold(haystack)
        return all(word in folded for word in wanted)

    found = [
        t
        for t in snapshot.catalog.of(spec)
        if holds(f"{t.id}\n{project.store.document(t.path).text}")
    ]
    return listing(snapshot, spec, sorted(found, key=lambda ticket: not holds(ticket.title)))


def _test(
    project: Project, snapshot: Snapshot, field: str, values: Sequence[str]
) -> Callable[[Ticket], bool]:
    if field == "status":
        team = project.store.team_words
        statuses = {_known(field, v, words.status_of(v, team), STATUSES) for v in values}
        return lambda ticket: snapshot.statuses[ticket.id] in statuses
    if field == "priority":
        known = ("0", "1", "P2", "high", "medium", "low")
        priorities = {_known(field, v, words.priority_of(v), known) for v in values}
        return lambda ticket: ticket.priority in priorities
    _known("filter", field, field if field in FIELDS else None, FIELDS)
    wanted = {_fold(value).lstrip("@") for value in values}
    parents = set()
    for value in values if field == "parent" else ():
        with suppress(TrackerError):
            parents.add(project.ticket(snapshot.catalog, value).id)

    def means_parent(ticket: Ticket, value: str) -> bool:
        return not parents.isdisjoint(Viewpoint(snapshot.catalog.index, ticket).by_name(value))

    return lambda ticket: any(
        _fold(value).lstrip("@") in wanted or (parents and means_parent(ticket, value))
        for value in ticket.values(field)
    )


def _known(kind: str, text: str, meaning: object, choices: Collection[str]) -> object:
    if meaning is None:
        hint = suggest(text, choices, f"Try one of {', '.join(choices)}.")
        raise TrackerError("bad-filter", f"unknown {kind} `{text}`", hint)
    return meaning


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
