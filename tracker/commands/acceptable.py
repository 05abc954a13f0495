"""What a verdict of `accept` is for, and when it is refused."""

from tracker.errors import Refused, TrackerError, command_line
from tracker.git.names import ticket_branch
from tracker.landing.waiting import unknown_gate
from tracker.ledger.attempt import CUT_SHORT, Attempt
from tracker.ledger.records import Record
from tracker.ledger.store import Ledger
from tracker.project import Project
from tracker.settings.rules import Rules
from tracker.statuses.progress import Progress
from tracker.statuses.reasons import why_unwanted
from tracker.statuses.snapshot import Snapshot
from tracker.suites.commands import Commands
from tracker.workflow.task import Task, is_for_a_spec, spec_of


def due(project: Project, progress: Progress, id_: str) -> Task | None:
    """What there is to land under an id. None if it has been accepted already."""
    snapshot = progress.snapshot
    record, own = snapshot.ledger.record(id_), progress.task
    attempt = record.current
    if attempt and is_for_a_spec(id_):
        if own and own.id == id_ and own.traits.worker == "worker" and attempt.is_stopped:
            return own
        if attempt.ending.verdict == "accepted":
            return None
        hint = f"See `{command_line('status', spec_of(id_))}`."
        raise Refused("not-ready", f"{id_} has no work that is due to land", hint)
    ticket = project.ticket(snapshot.catalog, id_)
    if id_ in snapshot.red_work.waiting:
        later = snapshot.red_work.successors(id_)[0]
        message = f"{id_} leaves tests failing, and lands with {later}"
        raise Refused("not-ready", message, f"See `{command_line('show', later)}`.")
    is_closed = snapshot.statuses[id_] == "complete" and not record.is_taken
    return None if is_closed or id_ in snapshot.merged else snapshot.task(ticket)


def meant(ledger: Ledger, record: Record) -> int:
    """The current attempt, unless it is another clone's that has pushed this clone's aside."""
    current = record.current
    if not current:
        return 1
    ours = [attempt for attempt in record.attempts if attempt.lease.clone == ledger.clone]
    own = ours[-1] if ours else None
    if own and ledger.is_shared and (own.ending.verdict in CUT_SHORT or not current.report.result):
        return own.number
    return current.number


def require_acceptable(
    ledger: Ledger, rules: Rules, snapshot: Snapshot, record: Record, attempt: Attempt
) -> None:
    id_, work = record.ticket, attempt.submission.work
    # A run lands its own work, and another clone's is not all here until that has finished.
    is_far = ledger.is_shared and attempt.lease.clone != ledger.clone and attempt.state == "working"
    if attempt.is_with_a_run(snapshot.now):
        refusal = record.leased(attempt)
        hint = f"Its run lands it. To redirect it: `{command_line('reclaim', id_)} --reason ...`."
        raise Refused(refusal.code, refusal.message, hint)
    if is_far and attempt.is_live(snapshot.now):
        raise record.leased(attempt)
    require_wanted(snapshot, id_)
    if attempt.is_withheld and attempt.lease.clone != ledger.clone:
        message = f"the work on {id_} holds what may not be pushed, so this clone does not have it"
        hint = f"Judge it in the clone that did the work, or `{command_line('reclaim', id_)}`."
        raise TrackerError("work-missing", message, hint)
    if work and not ledger.repository.commit(work):
        message = f"{id_} was finished at {work[:10]}, and this clone does not have that commit"
        hint = f"Fetch {ticket_branch(id_)}, or accept it in the clone that did the work."
        raise TrackerError("work-missing", message, hint)
    if attempt.state == "ended":
        message = f"{id_}, attempt {attempt.number} was accepted, and the ticket is open again"
        raise Refused(
            "attempt-closed", message, f"Open another: `{command_line('dispatch', id_)}`."
        )
    # A gate that was found is found here too, and one that was given must be given again.
    is_found = work and Commands(ledger.repository, rules.run).gate(work)
    has_met_another = any(
        it.held == "gated" or (it.ending.cause == "gate-failed" and not is_found)
        for it in record.since_accepted
    )
    if has_met_another and rules.run.gate is None:
        raise unknown_gate(id_)


def require_wanted(snapshot: Snapshot, id_: str) -> None:
    if why := why_unwanted(snapshot, id_):
        raise Refused("not-ready", f"{id_} cannot land: {why.cause}", f"Try `{why.remedy}`.")
