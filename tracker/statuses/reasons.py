"""Why a ticket is not ready, in words, with the command that would change that."""

import shlex
from typing import NamedTuple

from tracker.ledger.model import Attempt
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import FINISHED, Ticket


class Reason(NamedTuple):
    cause: str
    remedy: str | None = None


def why_not_ready(snapshot: Snapshot, ticket: Ticket) -> Reason | None:
    """None for a ticket that is ready or finished."""
    status, attempt = snapshot.statuses[ticket.id], snapshot.attempt(ticket.id)
    name = shlex.quote(ticket.id)
    if status in FINISHED or snapshot.is_ready(ticket):
        return None
    if stuck := why_stuck(ticket, attempt):
        return stuck
    if attempt and attempt.is_open:
        holder = f"attempt {attempt.number}"
        if attempt.result and not attempt.runner:
            return Reason(
                f"{holder} has finished, and awaits its verdict", f"tracker accept {name}"
            )
        if snapshot.has_expired(ticket):
            return Reason(
                f"the lease of {holder} expired at {attempt.expires}", f"tracker reclaim {name}"
            )
        return Reason(f"{holder} holds it until {attempt.expires}")
    if ticket.is_faulty:
        faults = (p for p in snapshot.catalog.problems if p.path == ticket.path)
        return Reason(str(next(p for p in faults if p.severity == "error")), f"tracker edit {name}")
    if status != "not-started":
        return Reason(f"its file says `{ticket.raw_status or status}`", f"tracker reopen {name}")
    return _waiting(snapshot, ticket)


def why_stuck(ticket: Ticket, attempt: Attempt | None) -> Reason | None:
    """The question that an attempt asked, or the failure that it ended in."""
    if attempt and attempt.is_parked:
        question = attempt.note or "the worker gave no question"
        answer = f'tracker reclaim {shlex.quote(ticket.id)} --response "..."'
        return Reason(f"{attempt.result}: {question}", answer)
    if attempt and attempt.has_failed:
        cause = attempt.reason or attempt.note or "the worker gave no reason"
        retry = retry_command(ticket.spec)
        back = f"tracker reclaim {shlex.quote(ticket.id)}"
        return Reason(
            f"attempt {attempt.number} failed: {cause}", retry if attempt.runner else back
        )
    return None


def retry_command(spec: str) -> str:
    return f"tracker run {shlex.quote(spec)} --retry"


def _waiting(snapshot: Snapshot, ticket: Ticket) -> Reason:
    blockers = snapshot.waiting_on(ticket)
    absent = next((id_ for id_ in blockers if (ticket.spec, id_) in snapshot.elsewhere), None)
    if not absent:
        return Reason(f"waits on {', '.join(blockers)}")
    landed = absent in snapshot.merged
    source = (
        snapshot.branches[snapshot.catalog.tickets[absent].spec] if landed else "the current branch"
    )
    target = snapshot.branches[ticket.spec] if ticket.spec in snapshot.tips else None
    remedy = f"git merge {shlex.quote(source) if landed else '-'}"
    return Reason(
        f"{absent} is complete in {source}, but its work is not in {target or 'this branch'}",
        f"git switch {shlex.quote(target)} && {remedy} && git switch -" if target else remedy,
    )
