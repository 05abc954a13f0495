"""Whether a worker may be called: budgets, outages, and a worker that is broken."""

from math import inf

from tracker.agents.progress import short
from tracker.agents.resets import LONGEST
from tracker.journal.entry import Halt
from tracker.ledger.attempt import Attempt
from tracker.ledger.usage import Usage, total
from tracker.run.policy import actions as do
from tracker.run.policy import outages
from tracker.run.policy.state import REQUESTED, Active, Decision, RunState
from tracker.work.outcomes import Answered, Called, Unserved
from tracker.workflow.task import Task, spec_of

# So many tickets that fail alike, with nothing changed, show that their worker is at fault.
_ALIKE = 3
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


def may_go_on(state: RunState, spec: str) -> bool:
    """Whether an attempt may make a further call. A run that was asked to stop finishes them."""
    return state.specs[spec].halt in (None, REQUESTED) and not over_budget(state)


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
    found = [state.outages.get(name) for name in names]
    if found[0] and all(outage and outage.outlasts(state.limits.patience) for outage in found):
        return Halt("outage", f"the service of {_named(names[0])} is out: {found[0].words}")
    return None


def answered(state: RunState, answer: Answered) -> Decision:
    """A call that began before the pause did shows nothing."""
    name, outage = answer.worker, state.outages.get(answer.worker)
    if not outage or not (outage.is_lifted or outage.probe == answer.id):
        return state, []
    if answer.has_ended:
        state = state._replace(outages={k: it for k, it in state.outages.items() if k != name})
    else:
        state = _with_outage(state, name, outage._replace(probe=None, is_lifted=True))
    if outage.is_lifted:
        return state, []
    return state, [do.Tell("note", spec_of(answer.id), f"{_named(name)} is back")]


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
    trouble, task, limits = refusal.trouble, one.task, state.limits
    state = state.having(one._replace(is_paused=True))
    if not trouble:
        return state, []
    if trouble.kind == "broken":
        halt = _broken(one.worker, trouble.words)
        if one.worker not in limits.workers(task)[1:]:
            return _halt(state, task.spec, halt)
        state = _with_outage(state, one.worker, outages.Outage(trouble.words, state.time, inf))
        return state, [do.Tell("note", task.spec, f"the fallback is dropped: {halt.reason}")]
    return wait_out(state, task, one.worker, refusal)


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
