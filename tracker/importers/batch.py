"""What every importer hands over, and writing that as a spec.

Each ticket records where it came from, so an import can be repeated. A ticket that is already
here is never rewritten: it may have been edited since.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tracker.edits import creating
from tracker.errors import TrackerError
from tracker.project import Project
from tracker.queries import checks
from tracker.tickets import edits, slugs, words
from tracker.tickets.catalog import Catalog
from tracker.tickets.dialects import DIALECTS
from tracker.tickets.model import Problem, Spec, Ticket
from tracker.tickets.store import Store

ORIGIN = "imported-from"

_LONGEST_SOURCE = 64 << 20


class Incoming(NamedTuple):
    """One ticket of another tracker.

    `origin` names it for good. `blocked_by` and `parent` hold the origins of others.
    """

    origin: str
    # What its own tracker calls it.
    name: str
    title: str
    status: str
    blocked_by: Sequence[str]
    parent: str | None
    fields: Mapping[str, edits.Value]
    body: str


class IncomingSpec(NamedTuple):
    """All that was read from another tracker.

    `spec` is the name to use if none is given, and `about` is the text of its spec file.
    """

    spec: str
    about: str
    tickets: list[Incoming]
    not_carried: list[str]


class Imported(NamedTuple):
    spec: str
    result: str
    created: list[str]
    existing: list[str]
    not_carried: list[str]
    problems: list[Problem]


def write(project: Project, batch: IncomingSpec, spec: str | None = None) -> Imported:
    """Write the tickets that are not here yet. If one cannot be written, none is."""
    if not batch.tickets:
        raise bad_source("there are no tickets to import")
    with project.store.locked():
        snapshot = project.snapshot()
        catalog = snapshot.catalog
        here = {origin: t for t in catalog.of(None) for origin in t.values(ORIGIN)}
        earlier = next((here[one.origin].spec for one in batch.tickets if one.origin in here), None)
        home = creating.spec_for(project, snapshot, spec or earlier or batch.spec)
        fresh = [one for one in _distinct(batch.tickets) if one.origin not in here]
        here |= _placed(project.store, catalog, home, fresh)
        files = {here[one.origin].path: _checked(project.store, one, here) for one in fresh}
        if files and batch.about and not home.file:
            files[f"{home.folder}/spec.md"] = _encoded(batch.about)
        for path, data in files.items():
            project.store.write(path, data)
    kept = [one for one in batch.tickets if here[one.origin].path not in files]
    return Imported(
        home.name,
        "imported" if fresh else "already-imported",
        [here[one.origin].id for one in fresh],
        [here[one.origin].id for one in kept],
        [*batch.not_carried, *(line for one in kept for line in _differences(one, here))],
        checks.check(project, home.name).problems if fresh else [],
    )


def sections(parts: Iterable[tuple[str, str]]) -> str:
    """A body from headings and their texts. One with no text is left out."""
    filled = ((heading, text.strip("\r\n").rstrip()) for heading, text in parts if text.strip())
    return "\n\n".join(f"## {heading}\n\n{text}" if heading else text for heading, text in filled)


def read_source(file: Path) -> str:
    try:
        with file.open("rb") as source:
            data = source.read(_LONGEST_SOURCE + 1)
        if len(data) > _LONGEST_SOURCE:
            raise TrackerError("limit", f"{file.name} is over 64 MiB", "Is it the right file?")
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise bad_source(f"{file} is not UTF-8") from error


def bad_source(message: str) -> TrackerError:
    return TrackerError("bad-source", message, "Nothing was imported.")


def _distinct(tickets: Sequence[Incoming]) -> Iterable[Incoming]:
    seen: dict[str, Incoming] = {}
    for ticket in tickets:
        if seen.setdefault(ticket.origin, ticket) is not ticket:
            raise bad_source(f"two tickets have the id `{ticket.name}`")
    return seen.values()


def _placed(
    store: Store, catalog: Catalog, spec: Spec, fresh: Sequence[Incoming]
) -> dict[str, Ticket]:
    """An id and a path for each new ticket. Its key starts with the name that people know."""
    model = creating.model_for(catalog, spec)
    if DIALECTS[model.dialect].foreign:
        message = f"the spec {spec.name} is in another program's format"
        raise TrackerError("bad-spec", message, "Name a new one with `--spec`.")
    placed: dict[str, Ticket] = {}
    folder = posixpath.dirname(model.path)
    taken = {t.key.casefold() for t in catalog.of(spec.name)}
    for one in fresh:
        name = re.sub(r"[^\w.]+|\.\.+", "-", one.name).strip(".-")[:40] or "ticket"
        key = f"{name}-{slugs.slug(one.title)}"
        while key.casefold() in taken:
            key += "-2"
        taken.add(key.casefold())
        path = f"{folder}/{key}.md"
        if store.file(path).exists():
            message = f"{path} is in the way, and cannot be read as a ticket"
            raise TrackerError("unreadable", message, "See `tracker check`. Nothing was imported.")
        placed[one.origin] = Ticket(f"{spec.name}/{key}", spec.name, path, one.title)
    return placed


def _checked(store: Store, one: Incoming, here: Mapping[str, Ticket]) -> bytes:
    data = _encoded(_text(one, here))
    reading = store.read(here[one.origin].path, data)
    if not reading.ticket:
        raise bad_source(f"`{one.name}` cannot be a ticket: {reading.problems[0].message}")
    return data


def _text(one: Incoming, here: Mapping[str, Ticket]) -> str:
    def name(origin: str) -> str:
        other = here.get(origin)
        if other is None:
            return origin
        return other.key if other.spec == here[one.origin].spec else other.id

    fields: dict[str, edits.Value] = {
        "title": edits.one_line(one.title) or one.name,
        "status": one.status,
        "blocked_by": list(dict.fromkeys(map(name, one.blocked_by))),
        **({"parent": name(one.parent)} if one.parent else {}),
        **{key: value for key, value in one.fields.items() if value},
        ORIGIN: one.origin,
    }
    header = "".join(f"{key}: {edits.render(value)}\n" for key, value in fields.items())
    # A quoted conflict would be taken for one left in this file.
    body = re.sub(r"(?m)^(?=<{7})", " ", one.body)
    return f"---\n{header}---\n" + (body and f"\n{body}\n")


def _encoded(text: str) -> bytes:
    return re.sub(r"\r\n?", "\n", text).replace("\0", "\ufffd").encode(errors="replace")


def _differences(one: Incoming, here: Mapping[str, Ticket]) -> Iterator[str]:
    ticket = here[one.origin]
    status = words.status_of(one.status, {})
    if status not in (None, "not-started", ticket.status):
        yield f"{one.name}: it is {status} there, and {ticket.id} stays {ticket.status}"
    for blocker in (here[origin].id for origin in one.blocked_by if origin in here):
        if blocker not in ticket.blocked_by:
            yield f"{one.name}: its blocker {blocker}, since {ticket.id} was already here"
