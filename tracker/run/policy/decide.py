"""All of a run's policy. It has no I/O and no clock: the driver brings events, and takes actions.

There are no waves, and a run keeps no graph of its own. Each turn starts from a fresh look, so an
edit, a merge by hand or another clone's landing needs no special case.
"""

from collections.abc import Mapping
from typing import Literal, assert_never

from tracker.checks.rejection import Rejection
from tracker.errors import Refused, TrackerError
from tracker.landing.build import Landing
from tracker.landing.entry import Held, TakenAlong
from tracker.run.policy import actions as do
from tracker.run.policy import events as saw
from tracker.run.policy import red_tip, scheduler, staffing
from tracker.run.policy.state import Active, Decision, State, Stop
from tracker.status.reasons import why_not_for_a_worker
from tracker.workflow.task import Task

# In seconds: how often to look, since other processes move refs unannounced, and how long a run
# with nothing else to do waits for a file that broke under it to be mended.
POLL, GRACE = 0.5, 10.0
_REQUESTED = Stop("requested", "`tracker stop` asked for it")
_WAITING = "waiting for you; see `tracker status`, or end this with `tracker stop`"


def decide(state: State, event: saw.Event) -> Decision:
    match event:
        case saw.Looked():
            return _looked(state._replace(time=event.time), event)
        case saw.Idle():
            return _idle(state, event)
        case saw.Claimed(task, attempt):
            return _start(state._replace(stuck_since=None, is_waiting=False), Active(task, attempt))
        case saw.Answered():
            return staffing.answered(state, event)
        case saw.Called():
            return staffing.called(state, event)
        case saw.Returned(id_, outcome, time):
            state = state._replace(time=max(state.time, time))
            state, actions = _returned(state.without(id_), state.active[id_], outcome)
            return staffing.without_probe(state, id_), actions
        case saw.Explored():
            return state._replace(phase="working") if state.phase == "exploring" else state, []
        case saw.TipGated(commit, rejection):
            return _tip_gated(
                state._replace(verdicts={**state.verdicts, commit: rejection}), commit
            )
        case saw.Resumed():
            is_resting = state.phase == "over" and state.halt != _REQUESTED
            return state._replace(phase="working", stopped=None) if is_resting else state, []
        case saw.Interrupted():
            reasons = dict.fromkeys(state.active, "the run was stopped")
            return _call_off(state._replace(phase="over"), reasons)
        case _:
            assert_never(event)


def _looked(state: State, look: saw.Looked) -> Decision:
    """Stop work that is no longer wanted, and keep the leases on the rest."""
    if look.stop == "now":
        return decide(state._replace(halt=_REQUESTED, stopped=_REQUESTED), saw.Interrupted())
    if look.stop and not state.halt:
        state, told = _looked(state._replace(halt=_REQUESTED), look)
        return state, [do.Tell("note", "", "asked to stop, so no more workers start"), *told]
    for id_, one in state.active.items():
        if one.is_queued and id_ in look.landed and _is_ours(one, look):
            state, told = _returned(state.without(id_), one, TakenAlong())
            state, more = _looked(state, look)
            return state, [do.Stop(id_), *told, *more]
    reasons = {id_: why for id_, one in state.active.items() if (why := _why_unwanted(one, look))}
    is_suspect = state.is_suspect or any(id_ in look.merged for id_ in reasons)
    state = state._replace(ungated=look.ungated, is_suspect=is_suspect and bool(look.ungated))
    state, actions = _call_off(state._replace(tip=look.tip), reasons)
    if state.time - state.renewed >= state.rules.ttl / 3:
        state = state._replace(renewed=state.time)
        tokens = {one.attempt.lease.token for one in state.active.values()}
        actions += [do.Renew(tokens)] if tokens else []
    return state, actions


def _is_ours(one: Active, look: saw.Looked) -> bool:
    now = look.attempts[one.task.id]
    return bool(now and now.lease.token == one.attempt.lease.token)


def _why_unwanted(one: Active, look: saw.Looked) -> str | None:
    status, now = look.statuses.get(one.task.id), look.attempts[one.task.id]
    if one.task.id in look.landed and _is_ours(one, look):
        return None
    if one.task.id in look.merged:
        return "it reached the integration branch without this run's gate"
    if status in ("skipped", "deferred", "blocked") and not (now and now.state == "parked"):
        return f"it is {status} now"
    # A ticket that was closed by hand still has work to land.
    stands = now and _is_ours(one, look) and now.ending.verdict in (None, "accepted")
    return None if stands else "its attempt was taken back"


def _call_off(state: State, reasons: Mapping[str, str]) -> Decision:
    """Every stop comes first, since a release may have to wait for a remote."""
    stops: list[do.Action] = []
    releases: list[do.Action] = []
    for id_, reason in reasons.items():
        if (one := state.active[id_]).called_off:
            continue
        stops.append(do.Stop(id_))
        if one.is_queued or one.is_paused:
            state = state.without(id_)
            releases += _release(one, "stopped", reason)
        else:
            state = state.having(one._replace(called_off=reason))
    return state, stops + releases


def _idle(state: State, idle: saw.Idle) -> Decision:
    wait = do.Wait(min(POLL, state.rules.ttl / 3))
    if not state.halt and (spent := staffing.over_budget(state)):
        state = state._replace(halt=spent)
    if state.phase == "to-explore" and not state.halt:
        return state._replace(phase="exploring"), [do.Explore()]
    if state.phase == "exploring":
        return state, [wait]
    # Nothing builds on work that went round the gate, and no spec is finished on it.
    tip = state.ungated if state.is_suspect or idle.is_finished else None
    if tip and tip not in state.verdicts:
        return (state, [wait]) if tip in state.gating else red_tip.gate(state, tip)
    if decision := _go_on(state):
        return decision
    wanted = [] if tip and state.verdicts[tip] else [t for t in idle.free if _may_start(state, t)]
    if tasks := _to_start(state, wanted, idle):
        return state, [do.Claim(tasks)]
    if state.active:
        state, actions = _prepare(state, idle)
        return state, [*actions, wait]
    if state.others.active and (wanted or (state.rules.waits and idle.needs_a_person)):
        return state, [wait]
    unserved = (task for task in wanted if not staffing.available(state, task))
    stops = [staffing.why_never(state, task) for task in unserved if task.id not in idle.paid_for]
    if not all(stops):
        return state, [wait]
    if state.rules.waits and idle.needs_a_person and not (stops or state.errors):
        if state.halt == _REQUESTED:
            return state._replace(phase="over", stopped=red_tip.stop(state) or _REQUESTED), []
        notes = [red.reason, _WAITING] if (red := red_tip.stop(state)) else [_WAITING]
        told = [do.Tell("note", "", note) for note in notes]
        told += [do.Tell("halted", "", f"{red.code}: {red.reason}")] if red else []
        return state._replace(is_waiting=True), [wait] if state.is_waiting else [*told, wait]
    if not idle.is_thorough:
        return state, [do.LookThoroughly()]
    if stopped := next(iter(stops), None) or red_tip.stop(state):
        return state._replace(phase="over", stopped=stopped), []
    if state.rules.is_shared and idle.taken:
        # What other clones have may come back to us, unless we are to start no more workers.
        if state.halt:
            return state._replace(phase="over", stopped=state.halt), []
        return state, [wait]
    if idle.has_errors and state.stuck_since is None:
        note = f"waiting {GRACE:g} s for the tickets to be mended; see `tracker check`"
        return state._replace(stuck_since=state.time), [do.Tell("note", "", note), wait]
    if idle.has_errors and state.time - (state.stuck_since or 0) < GRACE:
        return state, [wait]
    return state._replace(phase="over"), []


def _prepare(state: State, idle: saw.Idle) -> Decision:
    """Idle slots run `setup` for the tickets that come next."""
    room = _room(state) if state.rules.prepares and not state.halt else 0
    wanted = max(min(idle.upcoming, len(state.active) + room, state.rules.jobs), 1)
    if room <= 0 or wanted <= state.prepared:
        return state, []
    return state._replace(prepared=wanted), [do.Prepare(wanted)]


def _go_on(state: State) -> Decision | None:
    """Paused attempts come before new ones. One that no worker will be called for is let go."""
    paused = [one for one in state.active.values() if one.is_paused]
    stops = {one.task.id: staffing.why_never(state, one.task) for one in paused}
    if reasons := {id_: stop.reason for id_, stop in stops.items() if stop}:
        return _call_off(state, reasons)
    able = (one for one in paused if staffing.available(state, one.task))
    return _start(state, one) if _room(state) > 0 and (one := next(able, None)) else None


def _start(state: State, one: Active) -> Decision:
    task, worker = one.task, state.rules.workers(one.task)[0]
    if not (one.attempt.submission.work or task.is_only_closing):
        if not (available := staffing.available(state, task)):
            return state.having(one._replace(is_paused=True)), []
        state = staffing.assign(state, task, worker := available)
    state = state.having(one._replace(worker=worker, is_paused=False))
    return state, [do.Start(task, one.attempt, worker, again=one.is_paused)]


def _may_start(state: State, task: Task) -> bool:
    ticket = task.ticket
    if task.id in state.errors or (
        ticket
        and not task.is_only_closing
        and why_not_for_a_worker(ticket, state.rules.in_checkout)
    ):
        return False
    if task.id in state.waiting and state.waiting[task.id] == state.tip:
        return False
    # A blocker that was closed by hand while we work on it still has work to land.
    return state.active.keys().isdisjoint((task.id, *(ticket.blocked_by if ticket else ())))


def _room(state: State) -> int:
    rules, everyone = state.rules, (*state.active.values(), *state.others.active)
    # One at a time means just that: not even the last ticket's gate is still running.
    is_serial = rules.jobs == 1 and not rules.batches
    going = (one for one in everyone if not one.is_paused)
    return rules.jobs - sum(is_serial or not (one.is_queued or one.is_proving) for one in going)


def _to_start(state: State, wanted: list[Task], idle: saw.Idle) -> list[Task]:
    able = (t for t in wanted if t.id in idle.paid_for or staffing.available(state, t))
    ours, tasks = [one.task for one in state.active.values()], []
    for task in scheduler.choose(able, _room(state), ours, idle.taken):
        if task.id in idle.paid_for:
            tasks.append(task)
        elif worker := staffing.available(state, task):
            state = staffing.assign(state, task, worker)
            tasks.append(task)
    return tasks


def _returned(state: State, one: Active, outcome: saw.Outcome) -> Decision:
    task, attempt = one.task, one.attempt
    if one.called_off:
        return state, _release(one, "stopped", one.called_off)
    match outcome:
        case saw.Submitted(work, resolved, proved):
            one = one._replace(resolved=one.resolved or resolved, is_proving=False)
            is_paid_for = attempt.submission.work or task.is_only_closing
            state = state if is_paid_for else staffing.proved(state, one.worker)
            if state.rules.proves and task.ticket and proved is None:
                return state.having(one._replace(is_proving=True)), [do.Prove(task, attempt, work)]
            enqueue = do.Enqueue(task, attempt, work, proved or ())
            return state.having(one._replace(is_queued=True)), [enqueue]
        case Held(concerns):
            return state, [do.Hold(one.id, concerns)]
        case Landing() | TakenAlong():
            landed = (*state.landed, task.id) if task.ticket else state.landed
            how = outcome.commit[:10] if isinstance(outcome, Landing) else "by another clone"
            return state._replace(landed=landed), [do.Tell("landed", task.id, how)]
        case saw.Unserved():
            return staffing.refused(state, one, outcome)
        case Rejection():
            if outcome.symptom:
                state = staffing.noting(state, one, outcome.symptom)
                if decision := staffing.failed_alike(state, one, outcome.symptom):
                    return decision
            if outcome.tip and (decision := red_tip.blame(state, one, outcome)):
                return decision
            if outcome.tip and state.verdicts[outcome.tip]:
                state, outcome = state._replace(mender=task.id), outcome._replace(is_tip_red=True)
            # A second conflict in a row uses no attempt: the tip moved while the worker resolved
            # the first. The review's findings get one fix.
            free = (one.resolved and outcome.code == "conflict") or not attempt.counts
            limit = 1 if task.kind == "fix" else state.rules.attempts
            return state, [do.SendBack(one.id, outcome, limit, free)]
        case saw.Parked(question):
            return state, [do.Tell("parked", task.id, question)]
        case saw.Done(detail):
            return state, [do.Tell("done", task.id, detail)]
        case Refused():
            return state, _release(one, "stopped", outcome.message)
        case TrackerError():
            errors = {**state.errors, task.id: outcome}
            return state._replace(errors=errors), _release(one, "error", outcome.message)
        case _:
            assert_never(outcome)


def _tip_gated(state: State, tip: str) -> Decision:
    actions: list[do.Action] = []
    for id_, one in state.active.items():
        if one.rejection and one.rejection.tip == tip:
            state, more = _returned(state.without(id_), one, one.rejection)
            actions += more
    return state, actions


def _release(one: Active, kind: Literal["stopped", "error"], reason: str) -> list[do.Action]:
    return [do.Tell(kind, one.task.id, reason), do.Release(one.id, reason)]
