"""`reclaim`: the verdict that sends a ticket back."""

from functools import partial

from tracker import logs
from tracker.checks import feedback
from tracker.landing.sharing import ledger_for
from tracker.landing.waiting import landing_lock
from tracker.ledger.attempt import AttemptId, Ending
from tracker.ledger.attempts import Attempts
from tracker.project import Project
from tracker.system import disk
from tracker.views import Outcome
from tracker.workflow.task import spec_of


def reclaim(
    project: Project,
    ticket: str,
    attempt: int | None = None,
    *,
    reason: str | None = None,
    response: str | None = None,
    attempts: int | None = None,
    remote: str | None = None,
) -> Outcome:
    """Send a ticket back. `response` reaches its next attempt, and `attempts` raises the limit.

    The result is `failed` where this stopped work on its way to landing, with no attempt left.
    """
    repository, id_ = project.repository, project.task_id(ticket)
    ledger = ledger_for(project.ledger, project.rules(spec_of(id_), remote=remote), spec_of(id_))
    record = ledger.read().record(id_)
    current = record.current or record.holder(1)
    of = AttemptId(id_, attempt or current.number)
    why = Ending(reason=reason, response=response)
    gate_log = logs.file(repository, id_, of.number, "gate")
    if gate_log.exists() and not current.lease.runner:
        why = why._replace(evidence=feedback.of_gate(gate_log))
    # The lease has the limit of a run in any clone, where that was above the file's.
    limit = attempts or current.lease.limit or project.settings.run.attempts
    Attempts(ledger).reclaim(of, why, limit, partial(disk.is_locked, landing_lock(repository, id_)))
    verdict = ledger.read().record(id_).attempt(of.number).ending.verdict
    result = f"already-{verdict}" if verdict == current.ending.verdict else str(verdict)
    return Outcome(id_, result, of.number)
