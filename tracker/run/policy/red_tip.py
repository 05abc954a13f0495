"""The part of a run's policy that asks whose fault a failed gate is: the work's, or the tip's.

On a tip that fails by itself, one task keeps its retries, since its job may be to mend that. The
others wait with their finished work, and use no attempts.
"""

from tracker.checks.rejection import Rejection
from tracker.run.policy import actions as do
from tracker.run.policy.state import Active, Decision, State, Stop


def gate(state: State, tip: str) -> Decision:
    """Each tip is gated once."""
    if tip in state.gating:
        return state, []
    return state._replace(gating=state.gating | {tip}), [do.GateTip(tip)]


def blame(state: State, one: Active, why: Rejection) -> Decision | None:
    """None if the task is to be sent back as usual. `state` no longer has it."""
    assert why.tip
    if why.tip not in state.verdicts:
        return gate(state.having(one._replace(rejection=why)), why.tip)
    if not state.verdicts[why.tip] or state.mender in (None, one.task.id):
        return None
    reason = "the gate fails on the tip too, so its finished work waits"
    state = state._replace(waiting={**state.waiting, one.task.id: why.tip})
    return state, [do.Tell("stopped", one.task.id, reason), do.Release(one.id, reason)]


def stop(state: State) -> Stop | None:
    """Why the run ends, if the tip is red and that has kept work from landing."""
    why = state.verdicts.get(state.tip)
    if not why or not (state.mender or state.tip in state.waiting.values()):
        return None
    return Stop("gate-red", f"on the integration tip alone, {why.reason}. {why.evidence}")
