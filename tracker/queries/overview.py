"""All the work at one moment, for the views that stay open: `watch`, the board, the dashboard."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tracker.journal.latest_run import LatestRun, latest
from tracker.on_base import progress_of
from tracker.project import Project
from tracker.queries.summaries import SpecSummary, summary
from tracker.statuses.needs import Need, needs
from tracker.statuses.problems import faults
from tracker.statuses.snapshot import Snapshot
from tracker.statuses.standing import Standing, standing
from tracker.tickets.model import Problem
from tracker.views import AttemptView, TicketView, attempt_views, ticket_view


class TicketHistory(NamedTuple):
    view: TicketView
    attempts: list[AttemptView]


class Overview(NamedTuple):
    """`ready` is best first. `expired` has the tickets whose lease has run out."""

    specs: list[SpecSummary]
    ready: list[str]
    expired: list[str]
    tickets: list[TicketHistory]
    problems: list[Problem]
    # What each worker of a run on this machine is doing now.
    doing: Mapping[str, str] = {}
    # The tickets that are leased to a run which has died.
    abandoned: Sequence[str] = ()
    # What waits for a person, each with its command.
    needs: Sequence[Need] = ()
    standing: Mapping[str, Standing] = {}


def overview(project: Project, snapshot: Snapshot, spec: str | None) -> Overview:
    """One spec, or all. A spec that is gone, as after a branch switch, has no tickets."""
    catalog = snapshot.catalog
    tickets = catalog.of(spec)
    problems = faults(project.store, project.settings, snapshot, spec)
    specs = [it for it in catalog.specs.values() if it.name == spec or not (spec or it.is_archived)]
    runs = {it.name: latest(project.repository, it.name) for it in specs}
    waiting = {it: needs(it, runs[it.spec]) for it in progress_of(project, snapshot, runs)}
    return Overview(
        [summary(snapshot, it) for it in specs],
        [ticket.id for ticket in snapshot.ranked(snapshot.frontier(spec))],
        [ticket.id for ticket in tickets if snapshot.has_expired(ticket)],
        [TicketHistory(ticket_view(snapshot, t), attempt_views(snapshot, t.id)) for t in tickets],
        [problem for problem in problems if not snapshot.is_in_finished(problem)],
        abandoned=_abandoned(snapshot, spec, runs.values()),
        needs=[need for some in waiting.values() for need in some],
        standing={it.spec: standing(it, some, runs[it.spec]) for it, some in waiting.items()},
    )


def _abandoned(snapshot: Snapshot, spec: str | None, runs: Iterable[LatestRun]) -> list[str]:
    dead = {(it.ticket, it.attempt) for run in runs if run.is_dead for it in run.entries}
    attempts = ((ticket.id, snapshot.attempt(ticket.id)) for ticket in snapshot.under_way(spec))
    return [id_ for id_, attempt in attempts if attempt and (id_, attempt.number) in dead]
