"""Everything that is wrong with the tickets, their graph and the steps."""

from collections.abc import Callable, Iterator

from tracker.errors import suggest
from tracker.graph import overlap, paths
from tracker.settings import CODES, NEVER_EXPECTED, TIERS
from tracker.settings.schema import Settings
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import FINISHED, Problem, Severity, Ticket
from tracker.tickets.store import Store
from tracker.workflow.validation import validate

# Finds the line that a field of a ticket is on.
LineOf = Callable[[Ticket, str], int]


def of_file(store: Store, settings: Settings, snapshot: Snapshot, path: str) -> list[Problem]:
    """What is wrong in one file, with any cycle that its ticket is on."""
    problems = [problem for problem in _read_faults(snapshot, None) if problem.path == path]
    ticket = snapshot.catalog.by_path.get(path)
    if not ticket:
        return problems + [it for it in cycles(store, snapshot, None) if it.path == path]
    if snapshot.statuses[ticket.id] not in FINISHED:
        problems += of_open_ticket(store.line_of, settings, snapshot.edges(None), ticket)
    return problems


def of_open_ticket(
    line_of: LineOf, settings: Settings, edges: paths.Edges, ticket: Ticket
) -> Iterator[Problem]:
    """What reading its file does not show."""
    yield from _choices(line_of, settings, ticket)
    if way_back := paths.route(edges, ticket.blocked_by, ticket.id):
        message = f"cycle: {paths.spell([ticket.id, *way_back])}"
        yield _at(line_of, ticket, "blocked_by", "cycle", "error", message)


def faults(
    store: Store, settings: Settings, snapshot: Snapshot, spec: str | None
) -> Iterator[Problem]:
    yield from _read_faults(snapshot, spec)
    yield from cycles(store, snapshot, spec)
    for ticket in snapshot.unfinished(spec):
        yield from _choices(store.line_of, settings, ticket)
    yield from validate(settings, store.top)


def errors(store: Store, settings: Settings, snapshot: Snapshot, spec: str) -> list[Problem]:
    """The faults that keep a run from starting, or from calling the spec finished."""
    return [p for p in faults(store, settings, snapshot, spec) if p.severity == "error"]


def _read_faults(snapshot: Snapshot, spec: str | None) -> Iterator[Problem]:
    for problem in snapshot.catalog.problems_of(spec):
        finished = snapshot.is_in_finished(problem)
        yield problem._replace(severity="warning") if finished else problem


def cycles(store: Store, snapshot: Snapshot, spec: str | None) -> Iterator[Problem]:
    tickets = snapshot.catalog.tickets
    live = paths.cycles(snapshot.edges(None))
    covered = {id_ for cycle in live for id_ in cycle}
    every = paths.cycles({id_: ticket.blocked_by for id_, ticket in tickets.items()})
    for cycle in [*live, *(cycle for cycle in every if covered.isdisjoint(cycle))]:
        if own := next((id_ for id_ in cycle if spec in (None, tickets[id_].spec)), None):
            severity: Severity = "error" if own in covered else "warning"
            message = f"cycle: {paths.spell(cycle)}"
            yield _at(store.line_of, tickets[own], "blocked_by", "cycle", severity, message)


def _choices(line_of: LineOf, settings: Settings, ticket: Ticket) -> Iterator[Problem]:
    tier, agent = ticket.value("tier"), ticket.value("agent")
    if settings.steps and tier and tier.casefold() not in TIERS:
        message = f"unknown tier `{tier}`; use {', '.join(TIERS)}"
        yield _at(line_of, ticket, "tier", "unknown-tier", "error", message, tier)
    yield from unknown_codes(line_of, ticket)
    if settings.agents and agent and agent not in settings.agents:
        hint = suggest(agent, settings.agents, "")
        message = f"`{agent}` is not under [agents], so the default worker takes it. {hint}"
        yield _at(line_of, ticket, "agent", "unknown-agent", "warning", message.rstrip(". "), agent)


def unknown_codes(line_of: LineOf, ticket: Ticket) -> Iterator[Problem]:
    for code in sorted(it for it in ticket.expected if it not in CODES or it in NEVER_EXPECTED):
        hint = suggest(code, CODES, "")
        message = f"`{code}` is no concern's code. {hint}".rstrip(". ")
        if code in NEVER_EXPECTED:
            message = f"`expect` never covers `{code}`"
        if hint or "-" in code:
            yield _at(line_of, ticket, "expect", "unknown-concern", "warning", message, code)


def overlaps(store: Store, snapshot: Snapshot, spec: str | None) -> Iterator[Problem]:
    for first, second, file in overlap.unordered_pairs(snapshot.unfinished(spec)):
        message = f"{second.id} and {first.id} both touch `{file}`, so they run one after the other"
        yield _at(store.line_of, second, "files", "overlap", "warning", message, file)


def _at(
    line_of: LineOf,
    ticket: Ticket,
    field: str,
    code: str,
    severity: Severity,
    message: str,
    about: str = "",
) -> Problem:
    return Problem(code, severity, ticket.path, line_of(ticket, field), message, about)
