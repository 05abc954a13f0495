"""The scheduling of a whole run. The driver brings events, and takes actions.

There are no waves, and a run keeps no graph of its own. Each turn starts from a fresh look, so an
edit, a merge by hand or another clone's landing needs no special case.
"""

from collections.abc import Iterable
from typing import assert_never

from tracker.run.policy import actions as do
from tracker.run.policy import ahead, idle, judging, red_work, returns, staffing
from tracker.run.policy import events as saw
from tracker.run.policy.returns import call_off
from tracker.run.policy.state import REQUESTED, Active, Decision, RunState, SpecState


def decide(state: RunState, event: saw.Event) -> Decision:
    match event:
        case saw.Opened(name, explores, retries_on_red, halt):
            phase = "to-explore" if explores else "working"
            state = state._replace(specs={**state.specs, name: SpecState()})
            return state.with_spec(name, phase=phase, retries_on_red=retries_on_red, halt=halt), []
        case saw.Looked():
            return _looked(state._replace(time=event.time), event)
        case saw.Idle():
            return idle.next_move(state, event)
        case saw.Claimed(task, attempt):
            state = state.with_spec(task.spec, stuck_since=None, is_waiting=False)
            is_joined = task.id in state.specs[task.spec].joining
            return idle.start(state, Active(task, attempt, is_joined=is_joined))
        case saw.Answered():
            return staffing.answered(state, event)
        case saw.Metered():
            return staffing.metered(state, event)
        case saw.Called():
            return staffing.called(state, event)
        case saw.AsksToCall(id_):
            return state, [do.Allow(id_, staffing.may_go_on(state, id_))]
        case saw.Returned(id_, outcome, time, has_a_successor):
            state = state._replace(time=max(state.time, time))
            one = state.active[id_]
            state = state.without(id_)
            waiting = red_work.wait(state, one, outcome) if has_a_successor else None
            state, actions = waiting or returns.returned(state, one, outcome)
            if one.judge == "reading":
                state, actions = judging.call_off(state, one, actions)
            return staffing.without_probe(state, id_), actions
        case saw.Judged():
            state, actions = judging.judged(state, event)
            return staffing.without_probe(state, event.of.task), actions
        case saw.Explored(name):
            is_exploring = state.specs[name].phase == "exploring"
            return state.with_spec(name, phase="working") if is_exploring else state, []
        case saw.TipGated(name, commit, rejection):
            state = state.with_spec(
                name, verdicts={**state.specs[name].verdicts, commit: rejection}
            )
            return returns.after_tip_gate(state, name, commit)
        case saw.FilesChanged():
            return _resumed(state), []
        case saw.Interrupted():
            return _ended(state, state.specs)
        case _:
            assert_never(event)


def _looked(state: RunState, look: saw.Looked) -> Decision:
    """Stop work that is no longer wanted, and keep the leases on the rest."""
    name, actions = look.spec, list[do.Action]()
    if look.stop == "now":
        return _ended(state.with_spec(name, halt=REQUESTED, stopped=REQUESTED), [name])
    if look.stop and not state.specs[name].halt:
        state = state.with_spec(name, halt=REQUESTED)
        actions.append(do.Tell("note", name, "asked to stop, so no more workers start"))
    if look.tip != state.specs[name].tip:
        state = _resumed(state.with_spec(name, tip=look.tip))
    reasons: dict[str, str] = {}
    for one in state.active_in(name):
        if not _has_landed(one, look):
            if why := _why_unwanted(one, look) or ahead.why_kept(state, one, look.attempts):
                reasons[one.task.id] = why
        elif one.is_queued:
            state, told = returns.landed(state.without(one.task.id), one.task, None)
            actions += [do.Stop(one.task.id), *told]
    is_suspect = state.specs[name].is_suspect or any(id_ in look.merged for id_ in reasons)
    state = state.with_spec(
        name, ungated=look.ungated, is_suspect=is_suspect and bool(look.ungated)
    )
    state, stops = call_off(state, reasons)
    state, renewals = _renewed(state, name)
    return state, actions + stops + renewals


def _is_ours(one: Active, look: saw.Looked) -> bool:
    now = look.attempts[one.task.id]
    return bool(now and now.lease.token == one.attempt.lease.token)


def _has_landed(one: Active, look: saw.Looked) -> bool:
    """Whether another clone has taken our own attempt along."""
    now = look.attempts[one.task.id]
    return _is_ours(one, look) and bool(now and now.ending.landing)


def _why_unwanted(one: Active, look: saw.Looked) -> str | None:
    if one.task.id in look.merged:
        return "it reached the integration branch without this run's gate"
    if one.task.id in look.unwanted:
        return look.unwanted[one.task.id]
    # A ticket that was closed by hand still has work to land.
    now = look.attempts[one.task.id]
    stands = now and _is_ours(one, look) and now.ending.verdict in (None, "accepted")
    return None if stands else "its attempt was taken back"


def _renewed(state: RunState, name: str) -> Decision:
    if state.time - state.specs[name].renewed < state.limits.ttl / 3:
        return state, []
    tokens = {one.attempt.lease.token for one in state.active_in(name)}
    return state.with_spec(name, renewed=state.time), [do.Renew(name, tokens)] if tokens else []


def _resumed(state: RunState) -> RunState:
    """A spec that had nothing left to do may have, once a branch or a file has changed."""
    for name, spec in state.specs.items():
        if spec.phase == "over" and spec.halt != REQUESTED:
            state = state.with_spec(name, phase="working", stopped=None)
    return state


def _ended(state: RunState, names: Iterable[str]) -> Decision:
    reasons: dict[str, str] = {}
    for name in names:
        state = state.with_spec(name, phase="over")
        reasons |= {one.task.id: "the run was stopped" for one in state.active_in(name)}
    return call_off(state, reasons)
