"""Whether work that fails the gate waits for a later ticket to make it pass.

A ticket that is meant to leave tests failing does. So does one that is built on such work, unless
it may be the one that should mend them: that goes back to its worker once.
"""

from tracker.checks.result import Rejection
from tracker.run.policy import actions as do
from tracker.run.policy.state import Active, Decision, RunState

_REASON = "its work leaves tests failing, and lands with the ticket that makes them pass"


def wait(state: RunState, one: Active, why: object) -> Decision | None:
    """For work whose gate has failed, and that a later ticket could carry."""
    task, spec = one.task, state.specs[one.task.spec]
    if not isinstance(why, Rejection) or not task.ticket or task.needs_checkout or one.is_joined:
        return None
    failing = frozenset(why.results.having("failed"))
    before = spec.failing.get(task.carries[-1].ticket.id) if task.carries else None
    if one.red != "meant":
        has_mended = bool(before and failing and failing < before)
        has_broken = bool(before and failing > before)
        if not task.carries or has_broken or not (has_mended or one.red == "likely"):
            return None
    state = state.with_spec(task.spec, failing={**spec.failing, task.id: failing})
    return state, [do.Tell("stopped", task.id, _REASON), do.Release(one.id, _REASON, "red")]
