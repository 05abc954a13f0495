"""Whether a worker may be called: budgets, outages, and a worker that is broken."""

from math import inf

from tracker.agents.progress import short
from tracker.agents.resets import LONGEST
from tracker.errors import TrackerError
from tracker.journal.entry import Halt
from tracker.ledger.attempt import Attempt
from tracker.ledger.usage import Usage, total
from tracker.run.policy import actions as do
from tracker.run.policy import outages
from tracker.run.policy.state import REQUESTED, Active, Decision, RunState
from tracker.work.outcomes import Answered, Called, Metered, Unserved
from tracker.workflow.task import Task, spec_of

# So many tickets that fail alike, with nothing changed, show that their worker is at fault.
_ALIKE = 3
# So many calls with no reply show the same of a worker that has never had one, and show a ticket
# to be at fault if others have had theirs.
_UNANSWERED = 3
# So many failed calls that do not say what they spent end a budget.
_UNMETERED = 3


def needs_a_worker(task: Task, attempt: Attempt | None) -> bool:
    """Finished work lands with no further call. `attempt` is the task's current or last one."""
    return bool(task.traits.worker) and not (attempt and attempt.has_work_to_land)


def available(state: RunState, task: Task) -> str | None:
    """The worker that may be called for a task now."""
    if state.specs[task.spec].halt:
        return None
    for name in state.limits.workers(task):
        outage = state.outages.get(name)
        if not outage or outage.may_probe(state.time):
            return name
    return None


def may_go_on(state: RunState, id_: str) -> bool:
    """Whether an attempt may make a further call. A run that was asked to stop finishes them."""
    one = state.active.get(id_)
    outage = state.outages.get(one.worker) if one else None
    if outage and outage.is_quota and state.time < outage.until:
        return False
    return state.specs[spec_of(id_)].halt in (None, REQUESTED) and not over_budget(state)


def assign(state: RunState, task: Task, worker: str) -> RunState:
    """The first call after a pause is the only one, until it shows that the service is back."""
    outage = state.outages.get(worker)
    if not outage or outage.is_lifted:
        return state
    return _with_outage(state, worker, outage._replace(probe=task.id))


def why_never(state: RunState, task: Task) -> Halt | None:
    """Why this run will call no worker for a task, if so."""
    if halt := state.specs[task.spec].halt:
        return halt
    names = state.limits.workers(task)
    first, *_ = found = [state.outages.get(name) for name in names]
    if not (first and all(it and it.outlasts(state.limits.patience) for it in found)):
        return None
    if first.is_broken:
        return _broken(names[0], first.words)
    if first.is_quota:
        return Halt("outage", f"{_named(names[0])} {first.words}")
    return Halt("outage", f"the service of {_named(names[0])} is out: {first.words}")


def answered(state: RunState, answer: Answered) -> Decision:
    """A call that began before the pause did shows nothing."""
    name, outage = answer.worker, state.outages.get(answer.worker)
    if not (answer.has_ended and name in state.replied):
        state = state._replace(replied={**state.replied, name: state.time})
    if not outage or not (outage.is_lifted or outage.probe == answer.id):
        return state, []
    if answer.has_ended:
        state = state._replace(outages={k: it for k, it in state.outages.items() if k != name})
    else:
        state = _with_outage(state, name, outage._replace(probe=None, is_lifted=True))
    if outage.is_lifted:
        return state, []
    return state, [do.Tell("note", spec_of(answer.id), f"{_named(name)} is back")]


def metered(state: RunState, event: Metered) -> Decision:
    """Paid overage, and a window that is fuller than `--quota`, are waited out like an outage."""
    limits, quota = state.limits, event.quota
    is_unbounded = quota.is_overage and not (limits.budget or limits.token_budget)
    if not is_unbounded and quota.percent < (limits.quota or inf):
        return state, []
    words = event.words + (", and no --budget is set" if is_unbounded else "")
    until = inf if quota.seconds is None else state.time + quota.seconds
    told: list[do.Action] = []
    for name in event.workers:
        known = state.outages.get(name)
        is_known = known and not known.is_lifted and known.until > state.time
        if not (known and known.until >= until):
            state = _with_outage(
                state, name, outages.Outage(words, state.time, until, is_quota=True)
            )
        if not (is_known or told):
            told.append(do.Tell("note", spec_of(event.id), f"{_named(name)} {words}"))
    return state, told


def without_probe(state: RunState, id_: str) -> RunState:
    """For a task that has returned without showing anything about its service."""
    for name, outage in state.outages.items():
        if outage.probe == id_:
            state = _with_outage(state, name, outage._replace(probe=None))
    return state


def over_budget(state: RunState) -> Halt | None:
    """All of a run's specs share one budget."""
    limits = state.limits
    if not (limits.budget or limits.token_budget):
        return None
    so_far = total(state.spent.values())
    if limits.budget and (so_far.cost or 0) >= limits.budget:
        return Halt("budget", f"the budget of ${limits.budget:g} is spent: {so_far}")
    if limits.token_budget and (so_far.tokens or 0) >= limits.token_budget:
        return Halt("budget", f"the budget of {limits.token_budget:,} tokens is spent: {so_far}")
    return None


def called(state: RunState, call: Called) -> Decision:
    """Count what a call spent. A budget that its figures cannot keep stops the run too."""
    limits, usage, spec = state.limits, call.usage, spec_of(call.id)
    spent = total([state.spent.get(call.id, Usage()), usage])
    state = state._replace(spent={**state.spent, call.id: spent})
    if why := over_budget(state):
        return _halt(state, spec, why)
    figures = {"cost": (limits.budget, usage.cost), "tokens": (limits.token_budget, usage.tokens)}
    limited = {name: used for name, (limit, used) in figures.items() if limit}
    missing = [name for name, used in limited.items() if used is None]
    if not missing or call.how == "refused":
        return state, []
    state, what = state._replace(unmetered=state.unmetered + 1), " and no ".join(missing)
    if len(missing) == len(limited):
        if call.how == "succeeded":
            return _halt(state, spec, Halt("budget", f"{_named(call.worker)} reports no {what}"))
        # One that failed may have had no time to say.
        if state.unmetered >= _UNMETERED:
            reason = f"{state.unmetered} calls have reported no {what}"
            return _halt(state, spec, Halt("budget", reason))
    note = do.Tell("note", call.id, f"a call reported no {what}, so the budget does not count that")
    return state, [note] if state.unmetered == 1 else []


def refused(state: RunState, one: Active, refusal: Unserved) -> Decision:
    """The attempt waits, with its lease and its work."""
    trouble, task, worker = refusal.trouble, one.task, one.worker
    is_unanswered = trouble and trouble.kind == "unanswered"
    times = (*one.unanswered, state.time) if is_unanswered else ()
    if trouble and len(times) >= _UNANSWERED and state.replied.get(worker, -inf) > times[1]:
        return _set_aside(state, one, trouble.words)
    state = state.having(one._replace(is_paused=True, unanswered=times))
    if not trouble:
        return state, []
    known = state.outages.get(worker)
    is_last_try = known and known.probe == task.id and known.probes + 2 >= _UNANSWERED
    has_never_replied = is_unanswered and is_last_try and worker not in state.replied
    if trouble.kind != "broken" and not has_never_replied:
        return wait_out(state, task, worker, refusal)
    broken = outages.Outage(trouble.words, state.time, inf, is_broken=True)
    told = do.Tell("note", task.spec, _broken(worker, trouble.words).reason)
    return _with_outage(state, worker, broken), [] if known and known.is_broken else [told]


def _set_aside(state: RunState, one: Active, words: str) -> Decision:
    """For a task that gets no reply while others do. That uses none of its attempts."""
    message = f"its worker fails before any reply from its model: {words}"
    state = state.with_error(one.task.id, TrackerError("worker-failed", message, "Run again."))
    return state, [do.Tell("error", one.task.id, message), do.Release(one.id, message)]


def wait_out(state: RunState, task: Task, worker: str, refusal: Unserved) -> Decision:
    trouble, known, patience = refusal.trouble, state.outages.get(worker), state.limits.patience
    assert trouble
    outage = outages.after(
        known, task.id, trouble.words, trouble.reset, state.time, patience, refusal.chance
    )
    seconds = min(max(outage.until - state.time, 0), LONGEST)
    return _with_outage(state, worker, outage), [do.Pause(task.id, worker, trouble.words, seconds)]


def noting(state: RunState, one: Active, symptom: str) -> RunState:
    """Remember that an attempt failed with these words, and changed nothing."""
    key = one.worker, symptom
    return state._replace(symptoms={**state.symptoms, key: (*state.symptoms.get(key, ()), one.id)})


def failed_alike(state: RunState, one: Active, symptom: str) -> Decision | None:
    """If this failure shows the worker to be broken, no attempt that met it counts."""
    alike = state.symptoms[one.worker, symptom]
    if len({of.task for of in alike}) < _ALIKE:
        return None
    state = state.having(one._replace(is_paused=True))
    state, told = _halt(state, one.task.spec, _broken(one.worker, symptom))
    return state, [*told, *(do.Waive(of) for of in alike if of != one.id)]


def shown_sound(state: RunState, one: Active) -> RunState:
    """A worker that has done a task was not broken when the earlier ones failed."""
    if state.specs[one.task.spec].halt:
        return state
    left = {key: alike for key, alike in state.symptoms.items() if key[0] != one.worker}
    return state._replace(symptoms=left)


def _with_outage(state: RunState, worker: str, outage: outages.Outage) -> RunState:
    return state._replace(outages={**state.outages, worker: outage})


def _named(worker: str) -> str:
    return f"`{short(worker, 30)}`"


def _broken(worker: str, words: str) -> Halt:
    return Halt("worker-broken", f"{_named(worker)} does not work: {words}")


def _halt(state: RunState, spec: str, why: Halt) -> Decision:
    if state.specs[spec].halt:
        return state, []
    told = do.Tell("note", spec, f"no more workers start: {why.reason}")
    return state.with_spec(spec, halt=why), [told]
