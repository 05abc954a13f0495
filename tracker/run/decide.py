"""All of a run's policy. It has no I/O and no clock: the driver brings events, and takes actions.

There are no waves, and a run keeps no graph of its own. Each turn starts from a fresh look, so an
edit, a merge by hand or another clone's landing needs no special case.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple, assert_never

from tracker.errors import Refused, TrackerError
from tracker.landing.build import Landing
from tracker.landing.rejection import Rejection
from tracker.ledger.attempt import Attempt, AttemptId
from tracker.run import actions as do
from tracker.run import events as saw
from tracker.run import scheduler
from tracker.statuses.reasons import why_not_for_a_worker
from tracker.workflow.task import Task

# In seconds: how often to look, since other processes move refs unannounced, and how long a run
# with nothing else to do waits for a file that broke under it to be mended.
POLL, GRACE = 0.5, 10.0


class Rules(NamedTuple):
    jobs: int
    attempts: int
    ttl: float
    in_checkout: bool = False
    # Whether other clones work on the spec too.
    is_shared: bool = False


class Active(NamedTuple):
    """One of the run's attempts. It has a worker until it is queued."""

    task: Task
    attempt: Attempt
    is_queued: bool = False
    # Whether its worker settled a conflict.
    resolved: bool = False
    # Why its worker has been told to stop, if it has.
    called_off: str | None = None

    @property
    def id(self) -> AttemptId:
        return AttemptId(self.task.id, self.attempt.number)


class State(NamedTuple):
    rules: Rules
    phase: Literal["to-explore", "exploring", "working", "gating-tip", "over"] = "working"
    active: Mapping[str, Active] = {}
    landed: tuple[str, ...] = ()
    # Tasks that met an error which is no fault of theirs. This run leaves them alone.
    errors: Mapping[str, TrackerError] = {}
    time: float = 0
    renewed: float = 0
    stuck_since: float | None = None
    # A tip that is no landing, whether it holds work that we had in hand, and what the gate said.
    ungated: str | None = None
    is_suspect: bool = False
    verdicts: Mapping[str, Rejection | None] = {}

    def having(self, one: Active) -> "State":
        return self._replace(active={**self.active, one.task.id: one})

    def without(self, id_: str) -> "State":
        return self._replace(active={key: one for key, one in self.active.items() if key != id_})


Decision = tuple[State, list[do.Action]]


def decide(state: State, event: saw.Event) -> Decision:
    match event:
        case saw.Looked():
            return _looked(state._replace(time=event.time), event)
        case saw.Idle():
            return _idle(state, event)
        case saw.Claimed(task, attempt):
            state = state.having(Active(task, attempt))._replace(stuck_since=None)
            return state, [do.Start(task, attempt)]
        case saw.Returned(id_, outcome):
            return _returned(state.without(id_), state.active[id_], outcome)
        case saw.Explored():
            return state._replace(phase="working") if state.phase == "exploring" else state, []
        case saw.TipGated(commit, rejection):
            phase = "working" if state.phase == "gating-tip" else state.phase
            return state._replace(phase=phase, verdicts={**state.verdicts, commit: rejection}), []
        case saw.Interrupted():
            reasons = dict.fromkeys(state.active, "the run was stopped")
            return _call_off(state._replace(phase="over"), reasons)
        case _:
            assert_never(event)


def _looked(state: State, look: saw.Looked) -> Decision:
    """Stop work that is no longer wanted, and keep the leases on the rest."""
    reasons = {id_: why for id_, one in state.active.items() if (why := _why_unwanted(one, look))}
    is_suspect = state.is_suspect or any(id_ in look.merged for id_ in state.active)
    state = state._replace(ungated=look.ungated, is_suspect=is_suspect and bool(look.ungated))
    state, actions = _call_off(state, reasons)
    if state.time - state.renewed >= state.rules.ttl / 3:
        state = state._replace(renewed=state.time)
        tokens = {one.attempt.lease.token for one in state.active.values()}
        actions += [do.Renew(tokens)] if tokens else []
    return state, actions


def _why_unwanted(one: Active, look: saw.Looked) -> str | None:
    status, now = look.statuses.get(one.task.id), look.attempts[one.task.id]
    if one.task.id in look.merged:
        return "it reached the integration branch without this run's gate"
    if status in ("skipped", "deferred"):
        return f"it is {status} now"
    is_ours = now and now.lease.token == one.attempt.lease.token
    # A ticket that was closed by hand still has work to land.
    stands = now and is_ours and now.ending.verdict in (None, "accepted")
    return None if stands else "its attempt was taken back"


def _call_off(state: State, reasons: Mapping[str, str]) -> Decision:
    """Every stop comes first, since a release may have to wait for a remote."""
    stops: list[do.Action] = []
    releases: list[do.Action] = []
    for id_, reason in reasons.items():
        if (one := state.active[id_]).called_off:
            continue
        stops.append(do.Stop(id_))
        if one.is_queued:
            state = state.without(id_)
            releases += _release(one, "stopped", reason)
        else:
            state = state.having(one._replace(called_off=reason))
    return state, stops + releases


def _idle(state: State, idle: saw.Idle) -> Decision:
    wait = do.Wait(min(POLL, state.rules.ttl / 3))
    if state.phase == "to-explore":
        return state._replace(phase="exploring"), [do.Explore()]
    if state.phase in ("exploring", "gating-tip"):
        return state, [wait]
    # Nothing builds on work that went round the gate, and no spec is finished on it.
    tip = state.ungated if state.is_suspect or idle.is_finished else None
    if tip and tip not in state.verdicts:
        return state._replace(phase="gating-tip"), [do.GateTip(tip)]
    if not (tip and state.verdicts[tip]) and (tasks := _to_start(state, idle)):
        return state, [do.Claim(tasks)]
    if state.active:
        return state, [wait]
    if not idle.is_thorough:
        return state, [do.LookThoroughly()]
    if state.rules.is_shared and idle.taken:
        return state, [wait]
    if idle.has_errors and state.stuck_since is None:
        note = f"waiting {GRACE:g} s for the tickets to be mended; see `tracker check`"
        return state._replace(stuck_since=state.time), [do.Tell("note", "", note), wait]
    if idle.has_errors and state.time - (state.stuck_since or 0) < GRACE:
        return state, [wait]
    return state._replace(phase="over"), []


def _to_start(state: State, idle: saw.Idle) -> list[Task]:
    rules, active = state.rules, state.active

    def may_start(task: Task) -> bool:
        ticket = task.ticket
        if task.id in state.errors or (ticket and why_not_for_a_worker(ticket, rules.in_checkout)):
            return False
        # A blocker that was closed by hand while we work on it still has work to land.
        return active.keys().isdisjoint((task.id, *(ticket.blocked_by if ticket else ())))

    # One at a time means just that: not even the last ticket's gate is still running.
    busy = sum(rules.jobs == 1 or not one.is_queued for one in active.values())
    ours = [one.task for one in active.values()]
    return scheduler.choose(filter(may_start, idle.free), rules.jobs - busy, ours, idle.taken)


def _returned(state: State, one: Active, outcome: saw.Outcome) -> Decision:
    task, attempt = one.task, one.attempt
    if one.called_off:
        return state, _release(one, "stopped", one.called_off)
    match outcome:
        case saw.Submitted(work, resolved):
            queued = one._replace(is_queued=True, resolved=resolved)
            return state.having(queued), [do.Enqueue(task, attempt, work)]
        case Landing():
            landed = (*state.landed, task.id) if task.ticket else state.landed
            return state._replace(landed=landed), [do.Tell("landed", task.id, outcome.commit[:10])]
        case Rejection():
            # A second conflict in a row uses no attempt: the tip moved while the worker resolved
            # the first. The review's findings get one fix.
            free = one.resolved and outcome.code == "conflict"
            limit = state.rules.attempts if task.ticket else 1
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


def _release(one: Active, kind: Literal["stopped", "error"], reason: str) -> list[do.Action]:
    return [do.Tell(kind, one.task.id, reason), do.Release(one.id, reason)]
