"""`reclaim`: the verdict that sends a ticket back."""

from functools import partial

from tracker import logs
from tracker.checks import feedback
from tracker.commands.reopen import reopen
from tracker.errors import Refused, command_line
from tracker.landing.candidates.undoing import Improving
from tracker.landing.sharing import ledger_for
from tracker.landing.waiting import land, landing_lock
from tracker.ledger.attempt import AttemptId, Ending
from tracker.ledger.attempts import Attempts
from tracker.ledger.store import Ledger
from tracker.project import Project
from tracker.statuses.open_concerns import open_concerns
from tracker.statuses.snapshot import Snapshot
from tracker.system import disk
from tracker.views import Outcome
from tracker.workflow.task import is_for_a_spec, spec_of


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

    Work that has landed stays, and the next attempt improves it.
    The result is `failed` where this stopped work on its way to landing, with no attempt left.
    """
    repository, id_ = project.repository, project.task_id(ticket)
    ledger = ledger_for(project.ledger, project.rules(spec_of(id_), remote=remote), spec_of(id_))
    record = ledger.read().record(id_)
    why = Ending(reason=reason, response=response)
    if not is_for_a_spec(id_) and not record.is_taken and _has_landed(project.snapshot(), id_):
        return _improve(project, ledger, id_, attempt, why)
    current = record.current or record.holder(1)
    of = AttemptId(id_, attempt or current.number)
    gate_log = logs.file(repository, id_, of.number, "gate")
    if gate_log.exists() and not current.lease.runner:
        why = why._replace(evidence=feedback.of_gate(gate_log))
    # The lease has the limit of a run in any clone, where that was above the file's.
    limit: int | None = attempts or current.lease.limit or project.settings.run.attempts
    # The limit bounds a run or an orchestrator that nobody watches, and no person's feedback.
    is_feedback = reason or response or current.state == "failed"
    if is_feedback and current.lease.runner and not (attempts or project.is_worker):
        limit = None
    Attempts(ledger).reclaim(of, why, limit, partial(disk.is_locked, landing_lock(repository, id_)))
    verdict = ledger.read().record(id_).attempt(of.number).ending.verdict
    result = f"already-{verdict}" if verdict == current.ending.verdict else str(verdict)
    return Outcome(id_, result, of.number)


def _has_landed(snapshot: Snapshot, id_: str) -> bool:
    """Once its branch is gone, only its file and its last attempt show that."""
    is_closed = snapshot.statuses.get(id_) == "complete" and id_ in snapshot.catalog.tickets
    return is_closed and (id_ in snapshot.merged or snapshot.ledger.record(id_).is_landed_or_held)


def _improve(
    project: Project, ledger: Ledger, id_: str, attempt: int | None, why: Ending
) -> Outcome:
    snapshot, spec = project.snapshot(), spec_of(id_)
    if attempt:
        snapshot.ledger.record(id_).holder(attempt)
    # A verdict on one attempt was given before that landed, and is not meant for what has.
    if attempt or not (why.reason or why.response or "").strip():
        improve, undo = (f"{command_line(it, id_)} --reason ..." for it in ("reclaim", "revert"))
        hint = f"Have it improved with `{improve}`, or undone with `{undo}`."
        raise Refused("attempt-closed", f"{id_} has landed", hint)
    project.require_a_person("send back what has landed")
    project.repository.require_commits()
    why = why._replace(evidence="Its work has landed, and is in your worktree. Improve it there.")
    concerns = tuple(open_concerns(snapshot, spec).get(id_, ()))
    if id_ in snapshot.merged:
        landing, _, landed_in, arrival = snapshot.landed.merged[id_]
        given = id_, snapshot.branches[landed_in], snapshot.catalog.tickets[id_], landing, arrival
        candidate = Improving(*given, why, concerns)
        land(project, ledger, project.rules(landed_in), landed_in, lambda _: [candidate])
    else:
        Attempts(ledger).improve(id_, why, concerns)
    # The checkout's own file may say complete too.
    reopen(project, id_)
    return Outcome(id_, "reclaimed", ledger.read().record(id_).attempts[-1].number)
