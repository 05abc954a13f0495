"""Everything that is wrong with the tickets, their graph and the steps."""

from collections.abc import Iterator
from typing import NamedTuple

from tracker.errors import suggest
from tracker.graph import overlap, paths
from tracker.project import Project
from tracker.settings import TIERS
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import FINISHED, Problem, Severity, Ticket
from tracker.workflow.validation import validate


class Findings(NamedTuple):
    problems: list[Problem]

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]


def check(project: Project, spec: str | None = None) -> Findings:
    """Validate one spec, or all. What is wrong in a finished ticket is only a warning."""
    snapshot = project.snapshot()
    spec = project.scope(snapshot, spec)
    problems = [*faults(project, snapshot, spec), *_overlaps(project, snapshot, spec)]
    for path in project.store.passed_over(snapshot.catalog):
        if spec in (None, snapshot.catalog.spec_at(path)):
            message = "not read as a ticket; if it is one, give it a `Status:` line"
            problems.append(Problem("not-a-ticket", "warning", path, 1, message))
    return Findings(sorted(problems, key=lambda problem: (problem.path, problem.line)))


def of_file(project: Project, path: str) -> list[Problem]:
    """What is wrong in one file, with any cycle that its ticket is on."""
    snapshot = project.snapshot()
    catalog = snapshot.catalog
    problems = [problem for problem in _read_faults(snapshot, None) if problem.path == path]
    ticket = catalog.by_path.get(path)
    if ticket and snapshot.statuses[ticket.id] not in FINISHED:
        problems += _choices(project, ticket)
        if way_back := paths.route(snapshot.edges(None), ticket.blocked_by, ticket.id):
            message = f"cycle: {paths.spell([ticket.id, *way_back])}"
            problems.append(_at(project, ticket, "blocked_by", "cycle", "error", message))
    return problems


def faults(project: Project, snapshot: Snapshot, spec: str | None) -> Iterator[Problem]:
    """What a run looks for before it starts."""
    yield from _read_faults(snapshot, spec)
    yield from cycles(project, snapshot, spec)
    for ticket in snapshot.unfinished(spec):
        yield from _choices(project, ticket)
    yield from validate(project.settings, project.top)


def _read_faults(snapshot: Snapshot, spec: str | None) -> Iterator[Problem]:
    for problem in snapshot.catalog.problems_of(spec):
        ticket = snapshot.catalog.by_path.get(problem.path)
        finished = ticket and snapshot.statuses[ticket.id] in FINISHED
        yield problem._replace(severity="warning") if finished else problem


def cycles(project: Project, snapshot: Snapshot, spec: str | None) -> Iterator[Problem]:
    tickets = snapshot.catalog.tickets
    live = paths.cycles(snapshot.edges(None))
    covered = {id_ for cycle in live for id_ in cycle}
    every = paths.cycles({id_: ticket.blocked_by for id_, ticket in tickets.items()})
    for cycle in [*live, *(cycle for cycle in every if covered.isdisjoint(cycle))]:
        if own := next((id_ for id_ in cycle if spec in (None, tickets[id_].spec)), None):
            severity: Severity = "error" if own in covered else "warning"
            message = f"cycle: {paths.spell(cycle)}"
            yield _at(project, tickets[own], "blocked_by", "cycle", severity, message)


def _choices(project: Project, ticket: Ticket) -> Iterator[Problem]:
    settings, tier, agent = project.settings, ticket.value("tier"), ticket.value("agent")
    if settings.steps and tier and tier.casefold() not in TIERS:
        message = f"unknown tier `{tier}`; use {', '.join(TIERS)}"
        yield _at(project, ticket, "tier", "unknown-tier", "error", message)
    if settings.agents and agent and agent not in settings.agents:
        hint = suggest(agent, settings.agents, "")
        message = f"`{agent}` is not under [agents], so the default worker takes it. {hint}"
        yield _at(project, ticket, "agent", "unknown-agent", "warning", message.rstrip(". "))


def _overlaps(project: Project, snapshot: Snapshot, spec: str | None) -> Iterator[Problem]:
    for first, second, file in overlap.unordered_pairs(snapshot.unfinished(spec)):
        message = f"{second.id} and {first.id} both touch `{file}`, so they run one after the other"
        yield _at(project, second, "files", "overlap", "warning", message)


def _at(
    project: Project, ticket: Ticket, field: str, code: str, severity: Severity, message: str
) -> Problem:
    found = project.store.document(ticket.path).field(field)
    return Problem(code, severity, ticket.path, found.line if found else 1, message)
