"""When a ticket's judge is called. It is one more worker, under the same budget and outages."""

from tracker.checks.result import Passed
from tracker.errors import TrackerError
from tracker.ledger.concern import Concern
from tracker.run.policy import actions as do
from tracker.run.policy import staffing
from tracker.run.policy.events import Judged
from tracker.run.policy.state import REQUESTED, Active, Decision, RunState
from tracker.work.outcomes import Unserved


def go_on(state: RunState, name: str) -> Decision | None:
    """Call one judge that is due, or give up on one that cannot be had."""
    for one in (it for it in state.active_in(name) if it.judge == "due"):
        task = one.task.judging
        # A run that was asked to stop finishes what it has begun.
        able = state
        if state.specs[name].halt == REQUESTED:
            able = state.with_spec(name, halt=staffing.over_budget(state))
        if halt := staffing.why_never(able, task):
            return _ended(state, one, _unjudged(halt.reason))
        if judge := staffing.available(able, task):
            state = staffing.assign(state, task, judge).having(one._replace(judge="reading"))
            return state, [do.Judge(task, one.attempt, one.work, judge, one.concerns)]
    return None


def judged(state: RunState, event: Judged) -> Decision:
    one, outcome = state.active.get(event.of.task), event.outcome
    if not one or one.id != event.of or one.judge != "reading":
        return state, []
    if isinstance(outcome, Passed):
        return _ended(state, one, outcome)
    if isinstance(outcome, TrackerError):
        return _ended(state, one, _unjudged(outcome.message))
    assert isinstance(outcome, Unserved)
    trouble = outcome.trouble
    if not trouble or trouble.kind == "broken":
        return _ended(state, one, _unjudged(trouble.words if trouble else "it was not called"))
    (judge,) = state.limits.workers(one.task.judging)
    return staffing.wait_out(state.having(one._replace(judge="due")), one.task, judge, outcome)


def call_off(state: RunState, one: Active, actions: list[do.Action]) -> Decision:
    """For a ticket that has left the queue while its judge was reading."""
    if now := state.active.get(one.task.id):
        state = state.having(now._replace(judge=None))
    return state, [do.Stop(one.task.id), *actions]


def _ended(state: RunState, one: Active, verdict: Passed) -> Decision:
    return state.having(one._replace(judge=None)), [do.Verdict(one.task.id, verdict)]


def _unjudged(why: str) -> Passed:
    return Passed((Concern("unjudged", None, f"the judge gave no answer: {why}"),))
