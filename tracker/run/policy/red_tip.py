"""Whose fault a failed gate is: the work's, or the tip's.

On a tip that fails by itself, one task keeps its retries, since its job may be to mend that. The
others wait with their finished work, and use no attempts.
"""

from tracker.checks.result import Rejection
from tracker.journal.entry import Halt
from tracker.run.policy import actions as do
from tracker.run.policy.state import Active, Decision, RunState, SpecState


def gate(state: RunState, name: str, tip: str) -> Decision:
    """Each tip is gated once."""
    gating = state.specs[name].gating
    if tip in gating:
        return state, []
    return state.with_spec(name, gating=gating | {tip}), [do.GateTip(name, tip)]


def blame(state: RunState, one: Active, why: Rejection) -> Decision | None:
    """None if the task is to be sent back as usual. `state` no longer has it."""
    assert why.tip
    task, spec = one.task, state.specs[one.task.spec]
    if why.tip not in spec.verdicts:
        return gate(state.having(one._replace(rejection=why)), task.spec, why.tip)
    if not spec.verdicts[why.tip] or spec.retries_on_red in (None, task.id):
        return None
    reason = "the gate fails on the tip too, so its finished work waits"
    state = state.with_spec(task.spec, waiting={**spec.waiting, task.id: why.tip})
    return state, [do.Tell("stopped", task.id, reason), do.Release(one.id, reason, "red-tip")]


def halt(spec: SpecState) -> Halt | None:
    """Why the spec's run ends, if the tip is red and that has kept work from landing."""
    why = spec.verdicts.get(spec.tip)
    if not why or not (spec.retries_on_red or spec.tip in spec.waiting.values()):
        return None
    return Halt("gate-red", f"on the integration tip alone, {why.reason}", why.evidence)


def of_a_person(spec: SpecState) -> Halt | None:
    """That the gate fails on a tip which no landing made, if so."""
    why = spec.verdicts.get(spec.ungated or "")
    if not why:
        return None
    reason = f"the integration branch was moved by hand, and on its tip {why.reason}"
    return Halt("gate-red", reason, why.evidence, spec.ungated)
