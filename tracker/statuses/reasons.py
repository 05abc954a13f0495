"""Why a task is not done, in words, with the command that would change that."""

from collections.abc import Container
from typing import Literal, NamedTuple

from tracker.errors import command_line, some_of
from tracker.ledger.attempt import CUT_SHORT, Attempt
from tracker.settings.last_run import LastRun
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import FINISHED, Ticket
from tracker.tickets.words import is_for_human
from tracker.workflow.task import spec_of

# In the order in which a person should attend to them.
NeedKind = Literal[
    "question", "held", "concerns", "failed", "review", "outage", "gate-red", "dead", "stopped",
    "verdict", "expired", "for-human",
]  # fmt: skip


class Reason(NamedTuple):
    """`need` is set where only a person can take it further."""

    cause: str
    remedy: str | None = None
    need: NeedKind | None = None


def why_not_ready(snapshot: Snapshot, ticket: Ticket) -> Reason | None:
    """None for a ticket that is ready or finished."""
    status, attempt = snapshot.statuses[ticket.id], snapshot.attempt(ticket.id)
    if status in FINISHED or snapshot.is_ready(ticket):
        return None
    if attempt and attempt.state != "ended":
        return why_taken(snapshot, ticket.id, attempt)
    if ticket.id in snapshot.red_work.waiting:
        later = some_of(snapshot.red_work.successors(ticket.id))
        return Reason(f"its work is finished, and leaves tests failing until {later}")
    if ticket.is_faulty:
        faults = (p for p in snapshot.catalog.problems if snapshot.catalog.owners.of(p) == ticket)
        error = next(fault for fault in faults if fault.severity == "error")
        return Reason(str(error), command_line("edit", ticket.id))
    if status != "not-started":
        cause = f"its file says `{ticket.raw_status or status}`"
        return Reason(cause, command_line("reopen", ticket.id))
    return _waiting(snapshot, ticket)


def why_unwanted(snapshot: Snapshot, id_: str, ahead_of: Container[str] = ()) -> Reason | None:
    """Why work on a ticket must not land now, though it could start. Every route asks this.

    Work whose ticket has been closed by hand, or whose file has gone, still lands.
    """
    ticket = snapshot.catalog.tickets.get(id_)
    if not ticket or snapshot.statuses[id_] == "complete":
        return None
    if ticket.status in ("skipped", "deferred", "blocked"):
        return Reason(f"it is {ticket.status} now", command_line("set", id_, "status=not-started"))
    if blockers := [it for it in snapshot.waiting_on(ticket) if it not in ahead_of]:
        cause = f"it is blocked now, by {', '.join(blockers)}"
        last = snapshot.last_run(ticket.spec)
        specs = dict.fromkeys([*map(spec_of, blockers), *(last.specs or [ticket.spec])])
        return Reason(cause, last._replace(specs=[*specs]).command())
    return None


def why_taken(snapshot: Snapshot, id_: str, attempt: Attempt) -> Reason:
    """What an attempt that has not ended is waiting for."""
    holder, note = f"attempt {attempt.number}", attempt.report.note
    accept, reclaim = command_line("accept", id_), command_line("reclaim", id_)
    # `accept` would refuse work that is not wanted, so the way to mend that comes first.
    but = ""
    if unwanted := why_unwanted(snapshot, id_):
        but, accept = f", but {unwanted.cause}", unwanted.remedy or accept
    told = snapshot.ledger.record(id_).told if attempt.is_answer else None
    about = "".join(f"\nIt had been told of {it}" for it in told.concerns) if told else ""
    if attempt.state == "parked":
        question = f"{attempt.report.result}: {note or 'the worker gave no question'}{about}"
        return Reason(question, f'{reclaim} --response "..."', "question")
    if attempt.state == "held":
        return Reason(f"{holder} is finished, and is held for you{but}", accept, "held")
    if attempt.state == "failed":
        cause = attempt.ending.reason or note or "the worker gave no reason"
        if snapshot.ledger.record(id_).improved:
            about += (
                f"\nIts earlier landing stays. `{command_line('close', id_)}` leaves it at that."
            )
        retry = snapshot.last_run(spec_of(id_)).command("--retry")
        return Reason(
            f"{holder} failed: {cause}{about}", retry if attempt.lease.runner else reclaim, "failed"
        )
    if attempt.state == "finished" and not attempt.lease.runner:
        return Reason(f"{holder} has finished, and awaits its verdict{but}", accept, "verdict")
    if attempt.has_expired(snapshot.now):
        cause = f"the lease of {holder} expired at {attempt.lease.expires}"
        return Reason(cause, reclaim, "expired")
    return Reason(f"{holder} holds it until {attempt.lease.expires}")


def why_still_free(snapshot: Snapshot, id_: str) -> Reason:
    """For a task that a run could start."""
    attempt = snapshot.attempt(id_)
    if not attempt or attempt.ending.verdict not in CUT_SHORT:
        return Reason("it is ready for the next run")
    if attempt.ending.cause == "red-tip":
        return Reason("its work is finished, and waits for a tip that passes the gate")
    return Reason(f"attempt {attempt.number} was interrupted, and its work is kept")


def why_not_for_a_worker(
    ticket: Ticket, in_checkout: bool, last: LastRun | None = None
) -> Reason | None:
    if is_for_human(ticket.raw_status, *ticket.values("triage"), *ticket.values("labels")):
        cause = "it is ready-for-human, so no worker is given it"
        return Reason(cause, command_line("close", ticket.id), "for-human")
    if ticket.nature == "manual":
        cause = "only a person can do it, so no worker is given it"
        return Reason(cause, command_line("close", ticket.id), "for-human")
    if ticket.needs_checkout and not in_checkout:
        cause = "it says `worktree: false`, and runs in this checkout only with --in-checkout"
        return Reason(cause, (last or LastRun(ticket.spec)).command("--in-checkout"))
    return None


def _waiting(snapshot: Snapshot, ticket: Ticket) -> Reason:
    blockers = snapshot.waiting_on(ticket)
    absent = next((id_ for id_ in blockers if (ticket.spec, id_) in snapshot.absent_blockers), None)
    if not absent:
        return Reason(f"waits on {', '.join(blockers)}")
    landed_in = snapshot.landed_in[absent] if absent in snapshot.merged else None
    source = snapshot.branches[landed_in] if landed_in else "the current branch"
    target = snapshot.branches[ticket.spec] if ticket.spec in snapshot.tips else "this branch"
    cause = f"{absent} is complete in {source}, but its work is not in {target}"
    last = snapshot.last_run(ticket.spec)
    if landed_in:
        specs = dict.fromkeys([landed_in, *(last.specs or [ticket.spec])])
        return Reason(cause, last._replace(specs=[*specs]).command())
    return Reason(cause, last.command("--update"))
