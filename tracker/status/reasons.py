"""Why a ticket is not ready, in words, with the command that would change that."""

import shlex
from typing import NamedTuple

from tracker.errors import command_line
from tracker.ledger.attempt import Attempt
from tracker.settings.last_run import LastRun
from tracker.status.snapshot import Snapshot
from tracker.tickets.model import FINISHED, Ticket
from tracker.tickets.words import is_for_human
from tracker.workflow.task import spec_of


class Reason(NamedTuple):
    cause: str
    remedy: str | None = None


def why_not_ready(snapshot: Snapshot, ticket: Ticket) -> Reason | None:
    """None for a ticket that is ready or finished."""
    status, attempt = snapshot.statuses[ticket.id], snapshot.attempt(ticket.id)
    name = shlex.quote(ticket.id)
    if status in FINISHED or snapshot.is_ready(ticket):
        return None
    if attempt and attempt.state != "ended":
        return why_taken(snapshot, ticket.id, attempt)
    if ticket.is_faulty:
        faults = (p for p in snapshot.catalog.problems if snapshot.catalog.owners.of(p) == ticket)
        return Reason(str(next(p for p in faults if p.severity == "error")), f"tracker edit {name}")
    if status != "not-started":
        return Reason(f"its file says `{ticket.raw_status or status}`", f"tracker reopen {name}")
    return _waiting(snapshot, ticket)


def why_taken(snapshot: Snapshot, id_: str, attempt: Attempt) -> Reason:
    """What an attempt that has not ended is waiting for."""
    holder, now = f"attempt {attempt.number}", snapshot.now
    result, note = attempt.report.result, attempt.report.note
    last = snapshot.last_run(spec_of(id_))
    reclaim = command_line("reclaim", id_)
    if attempt.state == "parked":
        question = note or "the worker gave no question"
        return Reason(f"{result}: {question}", f'{reclaim} --response "..."')
    if attempt.state == "held":
        return Reason(f"{holder} is finished, and is held for you", command_line("accept", id_))
    if attempt.state == "failed":
        cause = attempt.ending.reason or note or "the worker gave no reason"
        remedy = last.command("--retry") if attempt.lease.runner else reclaim
        return Reason(f"{holder} failed: {cause}", remedy)
    if attempt.state == "finished" and not attempt.lease.runner:
        return Reason(f"{holder} has finished, and awaits its verdict", command_line("accept", id_))
    if attempt.has_expired(now):
        cause = f"the lease of {holder} expired at {attempt.lease.expires}"
        return Reason(cause, reclaim)
    return Reason(f"{holder} holds it until {attempt.lease.expires}")


def why_not_for_a_worker(
    ticket: Ticket, in_checkout: bool, last: LastRun | None = None
) -> Reason | None:
    if is_for_human(ticket.raw_status, *ticket.values("triage"), *ticket.values("labels")):
        cause = "it is ready-for-human, so no worker is given it"
        return Reason(cause, f"tracker close {shlex.quote(ticket.id)}")
    if ticket.needs_checkout and not in_checkout:
        cause = "it says `worktree: false`, and runs in this checkout only with --in-checkout"
        return Reason(cause, (last or LastRun(ticket.spec)).command("--in-checkout"))
    return None


def _waiting(snapshot: Snapshot, ticket: Ticket) -> Reason:
    blockers = snapshot.waiting_on(ticket)
    absent = next((id_ for id_ in blockers if (ticket.spec, id_) in snapshot.elsewhere), None)
    if not absent:
        return Reason(f"waits on {', '.join(blockers)}")
    landed = absent in snapshot.merged
    theirs = snapshot.branches[snapshot.landed_in.get(absent) or spec_of(absent)]
    source = theirs if landed else "the current branch"
    target = snapshot.branches[ticket.spec] if ticket.spec in snapshot.tips else None
    cause = f"{absent} is complete in {source}, but its work is not in {target or 'this branch'}"
    last = snapshot.last_run(ticket.spec)
    if landed:
        specs = dict.fromkeys([snapshot.landed_in[absent], *(last.specs or [ticket.spec])])
        return Reason(cause, last._replace(specs=[*specs]).command())
    return Reason(cause, last.command("--update"))
