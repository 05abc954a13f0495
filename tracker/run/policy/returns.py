"""What follows when a task comes back from its job or from the queue, or is called off."""

from collections.abc import Mapping
from typing import assert_never

from tracker.checks.result import Rejection
from tracker.errors import Refused, TrackerError
from tracker.landing.outcomes import InLine, Landed, LandingOutcome
from tracker.landing.queue import Held
from tracker.ledger.records import AlreadyLanded
from tracker.run.policy import actions as do
from tracker.run.policy import conflicts, red_tip, staffing
from tracker.run.policy.state import Active, Decision, RunState
from tracker.work.choosing import NO_WORKER
from tracker.work.outcomes import Done, JobOutcome, Parked, Submitted, Unserved
from tracker.workflow.task import Task


def returned(state: RunState, one: Active, outcome: JobOutcome | LandingOutcome) -> Decision:
    """`state` no longer has the task."""
    task = one.task
    if one.called_off:
        return state, _stopped(one, one.called_off)
    match outcome:
        case Submitted(work, changed, red):
            if staffing.needs_a_worker(task, one.attempt):
                state = staffing.shown_sound(state, one)
            one = one._replace(is_queued=True, work=work, changed=changed, red=red)
            state = conflicts.noting(state, task, frozenset())
            if not one.is_joined and conflicts.must_wait(state, one):
                one = one._replace(is_deferred=True)
            is_due = not (one.is_joined or one.is_deferred)
            return enqueue(state, one) if is_due else (state.having(one), [])
        case InLine(concerns, remarks):
            # Another clone would land it without what was found here, and without its judge.
            may_offer = state.limits.is_shared and not (concerns or remarks or one.judge)
            one = one._replace(judge="due", concerns=concerns) if one.judge == "later" else one
            return state.having(one), [do.Offer(one.id)] if may_offer else []
        case Held(concerns, _):
            codes = dict.fromkeys(concern.code for concern in concerns)
            return state, [do.Tell("held", task.id, ", ".join(codes))]
        case Landed(commit):
            return landed(state, task, commit)
        case AlreadyLanded():
            return landed(state, task, None)
        case Unserved():
            return staffing.refused(state, one, outcome)
        case Rejection():
            return _rejected(state, one, outcome)
        case Parked(question):
            return state, [do.Tell("parked", task.id, question)]
        case Done(detail):
            return state, [do.Tell("done", task.id, detail)]
        case Refused():
            return state, _stopped(one, outcome.message)
        case TrackerError():
            told = do.Tell("error", task.id, outcome.message)
            release = do.Release(one.id, outcome.message)
            return state.with_error(task.id, outcome), [told, release]
        case _:
            assert_never(outcome)


def enqueue(state: RunState, one: Active) -> Decision:
    """Concerns go back only to a worker that can be called, or else they would stop the night."""
    task = one.task
    is_judged = state.limits.judges and task.kind == "ticket"
    has_a_worker = state.limits.workers(task)[0] != NO_WORKER and not (
        staffing.why_never(state, task) or staffing.over_budget(state)
    )
    state = state.having(one._replace(judge="later" if is_judged else None, is_deferred=False))
    return state, [
        do.Enqueue(
            task,
            one.attempt,
            one.work,
            one.changed,
            has_a_worker=has_a_worker,
            is_joined=one.is_joined,
            is_judged=is_judged,
        )
    ]


def landed(state: RunState, task: Task, commit: str | None) -> Decision:
    """There is no `commit` if another clone has landed it."""
    carried = [it.ticket.id for it in task.carries]
    if task.ticket:
        state = state.with_spec(
            task.spec, landed=(*state.specs[task.spec].landed, *carried, task.id)
        )
    told = [do.Tell("landed", id_, f"with {task.id}") for id_ in carried]
    return state, [*told, do.Tell("landed", task.id, commit[:10] if commit else "by another clone")]


def after_tip_gate(state: RunState, name: str, tip: str) -> Decision:
    """Deal with the failed gates that were waiting to learn whose fault they are."""
    actions: list[do.Action] = []
    for one in state.active_in(name):
        if one.rejection and one.rejection.tip == tip:
            state, more = returned(state.without(one.task.id), one, one.rejection)
            actions += more
    return state, actions


def call_off(state: RunState, reasons: Mapping[str, str]) -> Decision:
    """Every stop comes first, since a release may have to wait for a remote."""
    stops: list[do.Action] = []
    releases: list[do.Action] = []
    for id_, reason in reasons.items():
        one = state.active[id_]
        if one.called_off:
            continue
        stops.append(do.Stop(id_))
        if one.is_queued or one.is_paused:
            state = state.without(id_)
            releases += _stopped(one, reason)
        else:
            # Its attempt is released once its worker has returned, with its work saved.
            state = state.having(one._replace(called_off=reason))
    return state, stops + releases


def _rejected(state: RunState, one: Active, why: Rejection) -> Decision:
    limit = one.task.traits.attempts or state.limits.attempts
    if why.conflicts:
        state = conflicts.noting(state, one.task, why.conflicts)
    if why.symptom:
        state = staffing.noting(state, one, why.symptom)
        if decision := staffing.failed_alike(state, one, why.symptom):
            return decision
    if one.is_joined and why.cause == "concerns":
        waiting = red_tip.waiting_but(state.specs[one.task.spec], one.task.id)
        state = state.with_spec(one.task.spec, is_one_short=True, waiting=waiting)
    if why.tip:
        return red_tip.blame(state, one, why, limit)
    return state, [do.SendBack(one.id, why, limit)]


def _stopped(one: Active, reason: str) -> list[do.Action]:
    return [do.Tell("stopped", one.task.id, reason), do.Release(one.id, reason)]
