"""The shapes that front ends show. `plain` turns any of them into JSON's types, for all alike."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tracker.ledger.attempt import RESULTS as RESULTS
from tracker.ledger.attempt import Attempt, Verdict, timestamp
from tracker.ledger.attempt import Result as Result
from tracker.ledger.concern import Concern as Concern
from tracker.ledger.usage import Usage as Usage
from tracker.settings import Tier
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import FINISHED as FINISHED
from tracker.tickets.model import STATUSES, Ticket
from tracker.tickets.model import Problem as Problem
from tracker.tickets.model import Status as Status

_SCALARS = (str, type(None), int, float)
# A mark for each status, and for `ready`, so that no view tells them apart by colour alone.
MARKS = dict(zip(("ready", *STATUSES), "●○▶✓?…–✗", strict=True))


class TicketView(NamedTuple):
    """A ticket with its computed status. `path` is from the root of the repository."""

    id: str
    spec: str
    title: str
    path: str
    status: Status
    raw_status: str | None
    blocked_by: tuple[str, ...]
    waiting_on: tuple[str, ...]
    ready: bool
    priority: int | None
    labels: tuple[str, ...]
    agent: str | None
    complexity: str | None
    attempt: int | None
    landed: str | None
    started: str | None
    completed: str | None
    held: bool
    # Where it begins, for a task of a plan.
    line: int | None


class AttemptView(NamedTuple):
    """One numbered try at a ticket. `steps` names those that met the completion contract."""

    number: int
    started: str
    expires: str
    result: Result | None
    note: str | None
    return_text: str | None
    verdict: Verdict | None
    tier: Tier | None
    steps: tuple[str, ...]
    finished: str | None
    ended: str | None
    reason: str | None
    response: str | None
    # By step. What the whole attempt tells the ticket's dependents is under `ticket`.
    handoffs: dict[str, str]
    # What the agent's own rules kept it from doing.
    denied: tuple[str, ...]
    workers: tuple[str, ...]
    usage: Usage
    session: str | None
    concerns: tuple[Concern, ...]
    remarks: tuple[Concern, ...]
    judge_usage: Usage
    # The commit that brought its work into the integration branch.
    landing: str | None


class Outcome(NamedTuple):
    """What a command did to a ticket. A repeat has a `result` that starts with `already-`."""

    ticket: str
    result: str
    attempt: int | None = None


def ticket_view(snapshot: Snapshot, ticket: Ticket) -> TicketView:
    status, record = snapshot.statuses[ticket.id], snapshot.ledger.records.get(ticket.id)
    attempt = record.current if record else None
    landed, time = snapshot.merged.get(ticket.id) or (None, None)
    completed = timestamp(time) if time else None
    if attempt and attempt.ending.verdict == "accepted" and status == "complete":
        completed = attempt.ending.ended
    return TicketView(
        ticket.id,
        ticket.spec,
        ticket.title,
        ticket.path,
        status,
        ticket.raw_status,
        ticket.own_blockers,
        tuple(snapshot.waiting_on(ticket)),
        snapshot.is_ready(ticket),
        ticket.priority,
        ticket.values("labels"),
        ticket.value("agent"),
        ticket.value("complexity"),
        attempt.number if attempt else None,
        landed,
        record.attempts[0].started if record and attempt else None,
        completed,
        bool(attempt and attempt.state == "held" and status == "in-progress"),
        ticket.line,
    )


def attempt_views(snapshot: Snapshot, id_: str) -> list[AttemptView]:
    return list(map(_attempt_view, snapshot.ledger.record(id_).attempts))


def _attempt_view(attempt: Attempt) -> AttemptView:
    handoffs = {step.name: step.handoff for step in attempt.steps}
    facts = attempt._asdict() | {"steps": tuple(handoffs)}
    for part in (attempt.lease, attempt.report, attempt.launch, attempt.ending):
        facts |= part._asdict()
    whole = attempt.submission.handoff
    facts["handoffs"] = handoffs | ({"ticket": whole} if whole else {})
    return AttemptView._make(facts[name] for name in AttemptView._fields)


def plain(value: Any) -> Any:
    """A result as dicts and lists. A `view` field is spread into the object that holds it."""
    if isinstance(value, _SCALARS):
        return value
    if type(value) in (tuple, list):
        return [item if isinstance(item, _SCALARS) else plain(item) for item in value]
    if hasattr(value, "_fields"):
        fields = dict(zip(value._fields, plain(tuple(value)), strict=True))
        return fields.pop("view") | fields if "view" in fields else fields
    if hasattr(value, "__struct_fields__"):
        return {name: plain(getattr(value, name)) for name in value.__struct_fields__}
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return str(value) if isinstance(value, Path) else list(map(plain, value))
