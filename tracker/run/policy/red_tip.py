"""Whose fault a failed gate is: the work's, or the tip's.

On a tip that fails by itself, finished work waits, and uses no attempts. Each piece may mend a
part, so once nothing is under way, all that waits is gated together. If that fails too, one task
keeps its retries, since its job may be to mend the rest.
"""

from collections.abc import Sequence

from tracker.checks.result import Rejection
from tracker.errors import some_of
from tracker.journal.entry import Halt
from tracker.run.policy import actions as do
from tracker.run.policy.state import Active, Decision, RunState, SpecState
from tracker.workflow.task import Task


def gate(state: RunState, name: str, tip: str) -> Decision:
    """Each tip is gated once."""
    gating = state.specs[name].gating
    if tip in gating:
        return state, []
    return state.with_spec(name, gating=gating | {tip}), [do.GateTip(name, tip)]


def blame(state: RunState, one: Active, why: Rejection, limit: int) -> Decision:
    """For work whose gate has failed. `state` no longer has it."""
    assert why.tip
    tip = why.tip
    task, name, spec = one.task, one.task.spec, state.specs[one.task.spec]
    if tip not in spec.verdicts:
        return gate(state.having(one._replace(rejection=why)), name, tip)
    red = spec.verdicts[tip]
    if not red:
        return state, [do.SendBack(one.id, why, limit)]
    why, was = _with_the_red_tests(why, red), red.results.outcomes
    if not one.is_joined:
        if any(was.get(test) == "passed" for test in why.results.having("failed")):
            return state, [do.SendBack(one.id, why, limit)]
        mends = any(was.get(test) == "failed" for test in why.results.having("passed"))
        menders = spec.menders | {task.id} if mends else spec.menders - {task.id}
        state = state.with_spec(name, menders=menders, has_untried_work=True)
        others = state.active_in(name) or tip in waiting_but(spec, task.id).values()
        if (mends or others) and not task.needs_checkout:
            return _wait(state, one, tip)
    if spec.retries_on_red not in (None, task.id) or (one.is_joined and spec.is_one_short):
        return _wait(state, one, tip)
    state = state.with_spec(name, retries_on_red=task.id, waiting=waiting_but(spec, task.id))
    if not one.is_joined:
        state = state.with_spec(name, has_untried_work=False)
    return state, [do.SendBack(one.id, why, limit, tip)]


def try_together(state: RunState, name: str, free: Sequence[Task]) -> Decision | None:
    """For when nothing is under way. The retries go to one that has mended nothing yet."""
    spec = state.specs[name]
    tasks = [it for it in free if spec.waiting.get(it.id) == spec.tip and it.id not in state.errors]
    tasks = [it for it in tasks if not (it.needs_checkout or it.carries)]
    if not (tasks and spec.has_untried_work):
        return None
    ids, retrier = [it.id for it in tasks], spec.retries_on_red
    if retrier is None or (retrier in ids and retrier in spec.menders):
        retrier = next((it for it in ids if it not in spec.menders), retrier or ids[0])
    state = state.with_spec(
        name, has_untried_work=False, is_one_short=False, retries_on_red=retrier
    )
    return state.with_spec(name, joining=frozenset(ids)), [do.ClaimTasks(name, tasks)]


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


def _wait(state: RunState, one: Active, tip: str) -> Decision:
    task, reason = one.task, "the gate fails on the tip too, so its finished work waits"
    state = state.with_spec(task.spec, waiting={**state.specs[task.spec].waiting, task.id: tip})
    return state, [do.Tell("stopped", task.id, reason), do.Release(one.id, reason, "red-tip")]


def waiting_but(spec: SpecState, id_: str) -> dict[str, str]:
    return {other: tip for other, tip in spec.waiting.items() if other != id_}


def _with_the_red_tests(why: Rejection, red: Rejection) -> Rejection:
    old = [it for it in why.results.having("failed") if red.results.outcomes.get(it) == "failed"]
    if not old:
        return why
    return why._replace(
        evidence=f"These failed before your work too: {some_of(old)}\n\n{why.evidence}"
    )
