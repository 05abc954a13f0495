"""All the work at one moment, for the views that stay open: `watch`, the board, the dashboard."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tracker.journal.latest_run import latest
from tracker.project import Project
from tracker.queries.summaries import SpecSummary, summary
from tracker.status.problems import faults
from tracker.status.snapshot import Snapshot
from tracker.tickets.model import Problem
from tracker.views import AttemptView, TicketView, attempt_views, ticket_view


class Entry(NamedTuple):
    view: TicketView
    attempts: list[AttemptView]


class Overview(NamedTuple):
    """`ready` is best first. `expired` has the tickets whose lease has run out."""

    specs: list[SpecSummary]
    ready: list[str]
    expired: list[str]
    tickets: list[Entry]
    problems: list[Problem]
    # What each worker of a run on this machine is doing now.
    doing: Mapping[str, str] = {}
    # The tickets that are leased to a run which has died.
    abandoned: Sequence[str] = ()


def overview(project: Project, snapshot: Snapshot, spec: str | None) -> Overview:
    """One spec, or all. A spec that is gone, as after a branch switch, has no tickets."""
    catalog = snapshot.catalog
    tickets = catalog.of(spec)
    problems = faults(project.store, project.settings, snapshot, spec)
    return Overview(
        [
            summary(snapshot, s)
            for s in catalog.specs.values()
            if s.name == spec or not (spec or s.is_archived)
        ],
        [ticket.id for ticket in snapshot.ranked(snapshot.frontier(spec))],
        [ticket.id for ticket in tickets if snapshot.has_expired(ticket)],
        [Entry(ticket_view(snapshot, t), attempt_views(snapshot, t.id)) for t in tickets],
        [problem for problem in problems if not snapshot.is_in_finished(problem)],
        abandoned=_abandoned(project, snapshot, spec),
    )


def _abandoned(project: Project, snapshot: Snapshot, spec: str | None) -> list[str]:
    tickets = snapshot.under_way(spec)
    runs = {name: latest(project.repository, name) for name in {ticket.spec for ticket in tickets}}
    dead = {
        (it.ticket, it.detail.partition(",")[0])
        for run in runs.values()
        if run.is_dead
        for it in run.entries
    }
    attempts = ((ticket.id, snapshot.attempt(ticket.id)) for ticket in tickets)
    return [
        id_ for id_, attempt in attempts if attempt and (id_, f"attempt {attempt.number}") in dead
    ]
