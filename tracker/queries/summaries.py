"""How far specs have come, and what to take next."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tracker.graph.frontier import urgency
from tracker.journal.latest_run import latest
from tracker.on_base import progress_of
from tracker.project import Project
from tracker.queries import unread
from tracker.statuses.base import is_merged
from tracker.statuses.digest import BuiltTicket, Digest, digest
from tracker.statuses.needs import Need, needs
from tracker.statuses.next_command import next_command as choose_next
from tracker.statuses.snapshot import Snapshot
from tracker.statuses.tiering import carried_over, due_steps, tier_of
from tracker.tickets.model import FINISHED, STATUSES, Problem, Spec, Status, Ticket
from tracker.views import Concern, TicketView, Usage, ticket_view
from tracker.workflow.task import spec_of


class SpecSummary(NamedTuple):
    """`branch` is the integration branch, whether or not it exists yet."""

    spec: str
    path: str
    branch: str
    total: int
    counts: dict[Status, int]
    ready: list[str]


class Specs(NamedTuple):
    specs: list[SpecSummary]
    problems: list[Problem]
    # The files in the usual places of plans that are read only once they are named.
    other_plans: list[str]


class SpecStatus(NamedTuple):
    """One spec. `expired` has the tickets whose lease has run out."""

    spec: str
    branch: str
    counts: dict[Status, int]
    ready: list[str]
    expired: list[str]
    tickets: list[TicketView]
    problems: list[Problem]
    usage: Usage
    # Only for the tickets of which something is known.
    usage_by_ticket: dict[str, Usage]
    # How many commits of its base the branch lacks.
    behind: int
    held: list[str]
    # Those that nobody has accepted.
    concerns: dict[str, list[Concern]]
    answers: dict[str, str]
    remarks: dict[str, list[Concern]]
    summary: dict[str, str]
    finished: bool
    # What waits for a person, each with its command.
    needs: list[Need]
    built: list[BuiltTicket]
    unchecked: Sequence[str]
    next: str


class Next(NamedTuple):
    """The ticket to take, if any, with the reason and with its next step, if it has steps."""

    ticket: TicketView | None
    reason: str
    step: str | None
    problems: list[Problem]


def specs(project: Project) -> Specs:
    """Every spec, with its counts."""
    snapshot = project.snapshot()
    summaries = [summary(snapshot, spec) for spec in snapshot.catalog.live.values()]
    usual = (*project.store.usual_plans(), *project.store.usual_folders())
    others = (path for path in usual if path not in project.store.paths)
    problems = [*snapshot.problems(None), *unread.in_subfolders(project)]
    return Specs(summaries, problems, [*dict.fromkeys(others)])


def summary(snapshot: Snapshot, spec: Spec) -> SpecSummary:
    found = Counter(snapshot.statuses[ticket.id] for ticket in snapshot.catalog.of(spec.name))
    counts = {status: found[status] for status in STATUSES}
    ready = [ticket.id for ticket in snapshot.frontier(spec.name)]
    branch = snapshot.branches[spec.name]
    return SpecSummary(spec.name, spec.file or spec.folder, branch, found.total(), counts, ready)


def status(project: Project, spec: str | None = None) -> SpecStatus:
    """One spec's totals, frontier, expired leases and tickets."""
    return status_and_digest(project, spec)[0]


def next_command(project: Project, spec: str) -> str | None:
    snapshot = project.snapshot()
    if spec not in snapshot.catalog.specs:
        return None
    (progress,), run = progress_of(project, snapshot, [spec]), latest(project.repository, spec)
    return choose_next(progress, needs(progress, run), run)


def _last_merged(snapshot: Snapshot) -> str | None:
    """The spec that landed last, where there are several and nothing is left of any."""
    live = snapshot.catalog.live
    if len(live) < 2 or snapshot.unfinished(None) or snapshot.catalog.problems:
        return None
    landed = [
        (at, spec_of(id_)) for id_, (_, at) in snapshot.merged.items() if spec_of(id_) in live
    ]
    return max(landed)[1] if landed and all(is_merged(snapshot, it) for it in live) else None


def status_and_digest(project: Project, spec: str | None) -> tuple[SpecStatus, Digest]:
    snapshot = project.snapshot()
    name = project.spec(snapshot, spec or _last_merged(snapshot)).name
    (progress,) = progress_of(project, snapshot, [name])
    snapshot = progress.snapshot
    about = summary(snapshot, snapshot.catalog.specs[name])
    spent = {
        ticket.id: snapshot.ledger.record(ticket.id).usage for ticket in snapshot.catalog.of(name)
    }
    tickets = snapshot.catalog.of(about.spec)
    found = digest(progress, latest(project.repository, name))
    whole = SpecStatus(
        about.spec,
        about.branch,
        about.counts,
        about.ready,
        [ticket.id for ticket in tickets if snapshot.has_expired(ticket)],
        [ticket_view(snapshot, ticket) for ticket in tickets],
        snapshot.problems(about.spec),
        snapshot.ledger.usage(about.spec),
        {id_: used for id_, used in spent.items() if used != Usage()},
        found.behind,
        progress.held,
        progress.concerns,
        progress.answers,
        progress.remarks,
        progress.summaries,
        progress.is_finished,
        found.needs,
        found.built,
        found.unchecked,
        found.next,
    )
    return whole, found


def next_ticket(project: Project, target: str | None = None) -> Next:
    """The best ready ticket of a spec, or of all. Given a ticket, its next step."""
    snapshot = project.snapshot()
    found = None if target is None else project.target(snapshot.catalog, target)
    if isinstance(found, Ticket):
        step, reason = _next_step(project, snapshot, found)
        return Next(ticket_view(snapshot, found), reason, step, [])
    spec = found.name if found else None
    ready, problems = snapshot.ranked(snapshot.frontier(spec)), snapshot.problems(spec)
    if not ready:
        left = len(snapshot.unfinished(spec))
        reason = f"nothing is ready; {left} unfinished" if left else "every ticket is finished"
        return Next(
            None, reason if snapshot.catalog.of(spec) else project.no_tickets(spec), None, problems
        )
    step = _next_step(project, snapshot, ready[0])[0]
    return Next(ticket_view(snapshot, ready[0]), _why_best(snapshot, ready), step, problems)


def _next_step(project: Project, snapshot: Snapshot, ticket: Ticket) -> tuple[str | None, str]:
    """The step that is due, if any, and why."""
    rules, status = project.rules(), snapshot.statuses[ticket.id]
    if status in FINISHED:
        return None, f"it is {status}"
    choice = tier_of(rules, project.top, snapshot, ticket)
    if not choice:
        return None, "tracker.toml has no [steps], so an attempt is one worker call"
    due = due_steps(rules, choice.tier, carried_over(rules, snapshot.attempt(ticket.id)))
    if not due:
        return None, f"every step of the {choice.tier} tier is complete"
    return due[0].name, f"{choice.tier} tier: {choice.reason}"


def _why_best(snapshot: Snapshot, ready: list[Ticket]) -> str:
    best, *others = ready
    if not others:
        return "it is the only ready ticket"
    among = f"of the {len(ready)} ready tickets"
    if urgency(best) < urgency(others[0]):
        return f"it has the highest priority {among}"
    height = snapshot.heights.get(best.id, 1)
    if height > snapshot.heights.get(others[0].id, 1):
        return f"{among}, none is more urgent, and it starts the longest path ({height} tickets)"
    return f"{among}, it is the first of those that are equal in priority and path"
