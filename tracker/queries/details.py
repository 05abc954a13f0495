"""One ticket or one spec in full, and a ticket's history."""

from collections import deque
from pathlib import Path
from typing import NamedTuple

from tracker import logs
from tracker.project import Project
from tracker.queries.summaries import SpecSummary, summary
from tracker.settings import Tier
from tracker.statuses.open_concerns import open_concerns
from tracker.statuses.reasons import why_not_ready
from tracker.statuses.snapshot import Snapshot
from tracker.statuses.tiering import tier_of
from tracker.tickets.model import Problem, Spec, Status, Ticket
from tracker.tickets.source import text_of
from tracker.views import AttemptView, Concern, TicketView, Usage, attempt_views, ticket_view

_LONGEST_CHAIN = 200


class Blocker(NamedTuple):
    """A ticket that another waits on, directly or not, and the ones that it waits on itself."""

    id: str
    title: str
    status: Status
    waiting_on: list[str]


class StatedEdge(NamedTuple):
    """The line of a plan that makes a task wait for `blocker`."""

    blocker: str
    line: int
    text: str


class TicketDetail(NamedTuple):
    """`why` is the cause of its not being ready, and `remedy` a command that would change that."""

    view: TicketView
    body: str
    attempts: list[AttemptView]
    fields: dict[str, tuple[str, ...]]
    why: str | None
    remedy: str | None
    chain: list[Blocker]
    tier: Tier | None
    tier_reason: str | None
    problems: list[Problem]
    usage: Usage
    # Those that nobody has accepted.
    concerns: list[Concern]
    # What its worker said of them, what stops nothing, and what its worker said of the work.
    answer: str
    remarks: list[Concern]
    summary: str
    stated: list[StatedEdge]


class SpecDetail(NamedTuple):
    view: SpecSummary
    title: str
    body: str
    fields: dict[str, str]
    tickets: list[TicketView]
    problems: list[Problem]
    usage: Usage
    concerns: dict[str, list[Concern]]


class LoggedAttempt(NamedTuple):
    """`output` is the end of the last of its `logs`."""

    view: AttemptView
    logs: list[Path]
    output: str


class Log(NamedTuple):
    ticket: str
    attempts: list[LoggedAttempt]


def show(project: Project, target: str) -> TicketDetail | SpecDetail:
    """A ticket and why it waits, or a spec and its tickets."""
    snapshot = project.snapshot()
    found = project.target(snapshot.catalog, target, is_open=True)
    if isinstance(found, Spec):
        return spec_detail(project, snapshot, found)
    return ticket_detail(project, snapshot, found)


def log(project: Project, ticket: str) -> Log:
    """A ticket's attempts, oldest first, with their verdicts and output."""
    snapshot = project.snapshot()
    id_ = ticket if ticket in snapshot.ledger.records else project.task_id(ticket)
    logged = []
    for attempt in attempt_views(snapshot, id_):
        of = project.repository, id_, attempt.number
        logged.append(LoggedAttempt(attempt, logs.of_attempt(*of), logs.last_output(*of)))
    return Log(id_, logged)


def ticket_detail(project: Project, snapshot: Snapshot, ticket: Ticket) -> TicketDetail:
    reason, record = why_not_ready(snapshot, ticket), snapshot.ledger.record(ticket.id)
    tier, tier_reason = tier_of(project.rules(), project.top, snapshot, ticket) or (None, None)
    return TicketDetail(
        ticket_view(snapshot, ticket),
        text_of(project.store, snapshot.catalog, ticket)[1],
        attempt_views(snapshot, ticket.id),
        ticket.fields or {},
        reason.cause if reason else None,
        reason.remedy if reason else None,
        _chain(snapshot, ticket),
        tier,
        tier_reason,
        [it for it in snapshot.catalog.problems if snapshot.catalog.owners.of(it) == ticket],
        record.usage,
        open_concerns(snapshot, ticket.spec).get(ticket.id, []),
        record.answer,
        [*record.current.remarks] if record.current else [],
        record.whole_summary,
        _stated(project, ticket),
    )


def _stated(project: Project, ticket: Ticket) -> list[StatedEdge]:
    if not ticket.stated_at:
        return []
    lines = project.store.data(ticket.path).decode(errors="replace").split("\n")
    edges = zip(ticket.blocked_by, ticket.stated_at, strict=False)
    return [StatedEdge(id_, at, lines[at - 1].strip()) for id_, at in edges if 0 < at <= len(lines)]


def spec_detail(project: Project, snapshot: Snapshot, spec: Spec) -> SpecDetail:
    title, body, fields = spec.name, "", {}
    if spec.description:
        document = project.store.document(spec.description)
        found = document.header if document.header_end is not None else document.labels
        body, fields = document.body, {field.name: field.text for field in found}
        title = fields.get("title") or (document.heading.text if document.heading else title)
    tickets = [ticket_view(snapshot, ticket) for ticket in snapshot.catalog.of(spec.name)]
    problems = snapshot.problems(spec.name)
    usage, concerns = (
        snapshot.ledger.usage(spec.name),
        project.progress(snapshot, spec.name).concerns,
    )
    return SpecDetail(
        summary(snapshot, spec), title, body, fields, tickets, problems, usage, concerns
    )


def _chain(snapshot: Snapshot, ticket: Ticket) -> list[Blocker]:
    """Nearest first."""
    chain: dict[str, Blocker] = {}
    queue = deque(snapshot.waiting_on(ticket))
    while queue and len(chain) < _LONGEST_CHAIN:
        id_ = queue.popleft()
        if id_ not in chain:
            blocker = snapshot.catalog.tickets[id_]
            waits = snapshot.waiting_on(blocker)
            chain[id_] = Blocker(id_, blocker.title, snapshot.statuses[id_], waits)
            queue += chain[id_].waiting_on
    return list(chain.values())
