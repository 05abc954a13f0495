"""What the page shows: the overview, with each ticket's text and the end of its log."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tracker import logs
from tracker.board import markup
from tracker.errors import TrackerError
from tracker.graph.paths import critical_path
from tracker.project import Project
from tracker.queries.overview import Entry, Overview, overview
from tracker.statuses.reasons import why_not_ready
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.source import text_of
from tracker.views import MARKS

_html = lru_cache(maxsize=20_000)(markup.render)
_final_output = lru_cache(maxsize=20_000)(logs.last_output)


class Card(NamedTuple):
    """`output` is the end of its log. `step_times` has, by attempt, when each step completed."""

    view: Entry
    why: str | None
    remedy: str | None
    fields: dict[str, tuple[str, ...]]
    file: Path
    html: str
    output: str
    step_times: dict[int, dict[str, str]]


class Board(NamedTuple):
    """`tickets` takes the place of the overview's. `critical` has each spec's critical path."""

    view: Overview
    tickets: list[Card]
    critical: dict[str, list[str]]
    name: str
    now: str
    marks: dict[str, str]


def of_spec(project: Project, snapshot: Snapshot, spec: str | None) -> Board:
    return of_overview(project, snapshot, overview(project, snapshot, spec))


def of_overview(project: Project, snapshot: Snapshot, found: Overview) -> Board:
    return Board(
        found._replace(tickets=[]),
        [_card(project, snapshot, entry) for entry in found.tickets],
        {about.spec: critical_path(snapshot.edges(about.spec)) for about in found.specs},
        project.top.name,
        snapshot.now,
        MARKS,
    )


def _card(project: Project, snapshot: Snapshot, entry: Entry) -> Card:
    ticket = snapshot.catalog.tickets[entry.view.id]
    why, remedy = why_not_ready(snapshot, ticket) or (None, None)
    file = project.store.file(ticket.path)
    try:
        html = _html(text_of(project.store, snapshot.catalog, ticket)[1])
    except (OSError, TrackerError):
        html = ""  # It was changed under us, and the next snapshot will say how.
    record = snapshot.ledger.record(ticket.id)
    attempt = record.current
    read = _final_output if attempt and not attempt.is_open else logs.last_output
    output = read(project.repository, ticket.id, attempt.number) if attempt else ""
    times = {a.number: {step.name: step.completed for step in a.steps} for a in record.attempts}
    return Card(entry, why, remedy, ticket.fields or {}, file, html, output, times)
