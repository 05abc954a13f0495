"""What the page is always sent: the overview, each ticket's text, the needs and the timeline."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tracker import logs
from tracker.board import markup, timeline
from tracker.board.timeline import Timeline
from tracker.errors import TrackerError
from tracker.graph import paths
from tracker.journal import pulse, reader
from tracker.journal.latest_run import latest
from tracker.project import Project
from tracker.queries.overview import Overview, TicketHistory, overview
from tracker.statuses.base import base_of
from tracker.statuses.reasons import why_not_ready
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.document import Document
from tracker.tickets.model import Problem, Spec, Ticket
from tracker.tickets.source import text_of
from tracker.tickets.words import KNOWN_FIELDS
from tracker.views import MARKS, attempt_views, ticket_view

_GLIMPSE = 3
_final_output = lru_cache(maxsize=20_000)(logs.last_output)


class Card(NamedTuple):
    """`output` is the end of its log. `step_times` has, by attempt, when each step completed."""

    view: TicketHistory
    why: str | None
    remedy: str | None
    fields: dict[str, tuple[str, ...]]
    file: Path
    html: str
    output: str
    step_times: dict[int, dict[str, str]]
    # Its text is these two. An edit names the ones that it was made from.
    header: str
    body: str
    usage: str
    # Those that the graph draws, which include what its family or its plan implies.
    blockers: tuple[str, ...]
    # What its worker said of its work.
    summary: str


class About(NamedTuple):
    """A spec. `usage` is in words, and is empty if nothing is known."""

    html: str
    is_a_plan: bool
    base: str | None
    usage: str
    is_running: bool
    timeline: Timeline


class Fault(NamedTuple):
    """`ticket` is None where the file could not be read as one."""

    view: Problem
    spec: str | None
    ticket: str | None
    file: Path


class Board(NamedTuple):
    """`tickets` and `problems` take the place of the overview's."""

    view: Overview
    tickets: list[Card]
    problems: list[Fault]
    # The blockers that lie in a spec which is not shown.
    outside: list[Card]
    # Each spec's critical path.
    critical: dict[str, list[str]]
    cycles: list[list[str]]
    # In the order of `tracker ready`.
    frontier: list[str]
    about: dict[str, About]
    # For each of the needs, the lines of its evidence that a card has room for.
    glimpses: list[str]
    name: str
    # Tells this checkout from another whose board has had the same address.
    home: Path
    now: str
    marks: Mapping[str, str]


def of_spec(project: Project, snapshot: Snapshot, spec: str | None) -> Board:
    return of_overview(project, snapshot, overview(project, snapshot, spec))


def of_overview(project: Project, snapshot: Snapshot, found: Overview) -> Board:
    catalog, repository = snapshot.catalog, project.repository
    tickets = {entry.view.id: catalog.tickets[entry.view.id] for entry in found.tickets}
    outside = {id_: None for t in tickets.values() for id_ in t.blocked_by if id_ not in tickets}
    runs = {about.spec: latest(repository, about.spec) for about in found.specs}
    needs = [need._replace(evidence=logs.plain(need.evidence)) for need in found.needs]
    return Board(
        found._replace(tickets=[], problems=[], needs=needs),
        [_card(project, snapshot, ticket) for ticket in tickets.values()],
        [_fault(project, snapshot, problem) for problem in found.problems],
        [_card(project, snapshot, catalog.tickets[id_]) for id_ in outside],
        {spec: paths.critical_path(snapshot.edges(spec)) for spec in runs},
        paths.cycles(snapshot.edges(None)),
        [ticket.id for ticket in snapshot.frontier(None) if ticket.id in tickets],
        {s: _about(project, snapshot, catalog.specs[s], run.is_live) for s, run in runs.items()},
        ["\n".join(need.telling(_GLIMPSE)) for need in needs],
        project.top.name,
        project.top,
        snapshot.now,
        MARKS,
    )


def _card(project: Project, snapshot: Snapshot, ticket: Ticket) -> Card:
    reason = why_not_ready(snapshot, ticket)
    text = body = ""
    # If it was changed under us, the next snapshot will say how.
    with suppress(TrackerError):
        text, body = text_of(project.store, snapshot.catalog, ticket)
    record = snapshot.ledger.record(ticket.id)
    attempt = record.current
    read = _final_output if attempt and not attempt.is_open else logs.last_output
    return Card(
        TicketHistory(ticket_view(snapshot, ticket), attempt_views(snapshot, ticket.id)),
        reason.cause if reason else None,
        reason.remedy if reason else None,
        _header(text.removesuffix(body)) | (ticket.fields or {}),
        project.store.file(ticket.path),
        markup.render(body),
        logs.plain(read(project.repository, ticket.id, attempt.number)) if attempt else "",
        {a.number: {step.name: step.completed for step in a.steps} for a in record.attempts},
        text.removesuffix(body),
        body,
        str(record.usage),
        snapshot.blockers(ticket),
        logs.plain(record.whole_summary),
    )


@lru_cache(maxsize=20_000)
def _header(text: str) -> dict[str, tuple[str, ...]]:
    """The fields that only the file's author knows the meaning of."""
    return {it.label: it.values for it in Document(text).header if it.name not in KNOWN_FIELDS}


def _fault(project: Project, snapshot: Snapshot, problem: Problem) -> Fault:
    owner, spec = snapshot.catalog.owners.of(problem), snapshot.catalog.spec_of(problem)
    return Fault(problem, spec, owner and owner.id, project.store.file(problem.path))


def _about(project: Project, snapshot: Snapshot, spec: Spec, is_running: bool) -> About:
    repository, html = project.repository, ""
    file = spec.folder if spec.plan else spec.description
    if file and not file.lower().endswith(".json"):
        with suppress(TrackerError):
            html = markup.render(project.store.document(file).body)
    entries = reader.entries(reader.file_of(repository, spec.name))
    if not is_running and (death := pulse.death(repository, spec.name, entries)):
        entries = [*entries, death]
    entries = [*timeline.as_named_now(entries, spec.name, snapshot.ledger)]
    found = timeline.of_journal(entries, is_live=is_running)
    record = snapshot.ledger.record
    found.spans[:] = (timeline.until_judged(it, record(it.task).attempts) for it in found.spans)
    told = {(it.ticket, it.attempt) for it in entries if it.kind == "started"}
    for ticket in snapshot.catalog.of(spec.name):
        for attempt in record(ticket.id).attempts:
            if (ticket.id, attempt.number) not in told:
                found.spans.extend(timeline.of_attempt(ticket.id, attempt, snapshot.now))
    base = base_of(snapshot, spec.name) if spec.name in snapshot.tips else None
    return About(
        html, bool(spec.plan), base, str(snapshot.ledger.usage(spec.name)), is_running, found
    )
