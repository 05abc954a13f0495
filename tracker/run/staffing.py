"""The part of a run's policy that is about workers: budgets, outages, and one that is broken."""

from tracker.agents.progress import short
from tracker.ledger.usage import Usage, total
from tracker.run import actions as do
from tracker.run import events as saw
from tracker.run import outages
from tracker.run.state import Active, Decision, State, Stop
from tracker.workflow.task import Task

# So many tickets that fail alike, with nothing changed, show that their worker is at fault.
_ALIKE = 3


def available(state: State, task: Task) -> str | None:
    """The worker that may be called for a task now."""
    for name in () if state.halt else state.rules.workers(task):
        outage = state.outages.get(name)
        if not outage or outage.may_probe(state.time):
            return name
    return None


def assign(state: State, task: Task, worker: str) -> State:
    """The first call after a pause is the only one, until it shows that the service is back."""
    if outage := state.outages.get(worker):
        return state._replace(outages={**state.outages, worker: outage._replace(probe=task.id)})
    return state


def why_never(state: State, task: Task) -> Stop | None:
    """Why this run will call no worker for a task, if so."""
    if state.halt:
        return state.halt
    names = state.rules.workers(task)
    found = [state.outages.get(name) for name in names]
    if found[0] and all(outage and outage.outlasts(state.rules.patience) for outage in found):
        return Stop("outage", f"the service of {_named(names[0])} is out: {found[0].words}")
    return None


def answered(state: State, id_: str) -> Decision:
    back = [name for name, outage in state.outages.items() if outage.probe == id_]
    left = {name: outage for name, outage in state.outages.items() if name not in back}
    return state._replace(outages=left), [
        do.Tell("note", "", f"{_named(it)} is back") for it in back
    ]


def without_probe(state: State, id_: str) -> State:
    """For a task that has returned without showing anything about its service."""
    freed = {name: it._replace(probe=None) for name, it in state.outages.items() if it.probe == id_}
    return state._replace(outages={**state.outages, **freed}) if freed else state


def called(state: State, call: saw.Called) -> Decision:
    """Count what a call spent. A budget that its figures cannot keep stops the run too."""
    rules, usage = state.rules, call.usage
    spent = {**state.spent, call.id: total([state.spent.get(call.id, Usage()), usage])}
    state, so_far = state._replace(spent=spent), total(spent.values())
    limits = {"cost": (rules.budget, usage.cost), "tokens": (rules.token_budget, usage.tokens)}
    silent = [name for name, (limit, used) in limits.items() if limit and used is None]
    is_bounded = any(limit and used is not None for limit, used in limits.values())
    is_known = call.worker in state.metered
    # A call that failed may have had no time to say, if earlier ones did.
    owes = silent and call.how != "refused" and (call.how == "succeeded" or not is_known)
    said, reason = f"{_named(call.worker)} reports no {' and no '.join(silent)}", None
    if rules.budget and (so_far.cost or 0) >= rules.budget:
        reason = f"the budget of ${rules.budget:g} is spent: {so_far}"
    elif rules.token_budget and (so_far.tokens or 0) >= rules.token_budget:
        reason = f"the budget of {rules.token_budget:,} tokens is spent: {so_far}"
    elif owes and not is_bounded:
        reason = f"{said}, so the budget cannot be kept"
    if is_bounded and call.how != "refused":
        state = state._replace(metered=state.metered | {call.worker})
    if reason:
        return _halt(state, Stop("budget", reason))
    is_news = owes and not is_known
    return state, [
        do.Tell("note", "", f"{said}, so only the other budget holds")
    ] if is_news else []


def refused(state: State, one: Active, refusal: saw.Unserved) -> Decision:
    """The attempt waits, with its lease and its work."""
    trouble, id_, rules = refusal.trouble, one.task.id, state.rules
    state = state.having(one._replace(is_paused=True))
    if not trouble:
        return state, []
    if trouble.kind == "broken":
        return _halt(state, _broken(one.worker, trouble.words))
    facts = trouble.words, trouble.reset, state.time, rules.patience, refusal.chance
    outage = outages.after(state.outages.get(one.worker), id_, *facts)
    state = state._replace(outages={**state.outages, one.worker: outage})
    return state, [do.Pause(id_, one.worker, trouble.words, max(outage.until - state.time, 0))]


def failed_alike(state: State, one: Active, symptom: str) -> Decision | None:
    """If this failure shows the worker to be broken, no attempt that met it counts."""
    key = one.worker, symptom
    alike = state.symptoms[key]
    if len({of.task for of in alike}) < _ALIKE:
        return None
    state, told = _halt(state.having(one._replace(is_paused=True)), _broken(*key))
    return state, [*told, *(do.Excuse(of) for of in alike if of != one.id)]


def noting(state: State, one: Active, symptom: str) -> State:
    key = one.worker, symptom
    return state._replace(symptoms={**state.symptoms, key: (*state.symptoms.get(key, ()), one.id)})


def proved(state: State, worker: str) -> State:
    """A worker that has done a task was not broken when the earlier ones failed."""
    left = {key: alike for key, alike in state.symptoms.items() if key[0] != worker}
    return state if state.halt else state._replace(symptoms=left)


def _named(worker: str) -> str:
    return f"`{short(worker, 30)}`"


def _broken(worker: str, words: str) -> Stop:
    return Stop("worker-broken", f"{_named(worker)} does not work: {words}")


def _halt(state: State, why: Stop) -> Decision:
    if state.halt:
        return state, []
    return state._replace(halt=why), [do.Tell("note", "", f"no more workers start: {why.reason}")]
