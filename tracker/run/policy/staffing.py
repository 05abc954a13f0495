"""The part of a run's policy that is about workers: budgets, outages, and one that is broken."""

from math import inf

from tracker.agents.progress import short
from tracker.agents.resets import LONGEST
from tracker.ledger.usage import Usage, total
from tracker.run.policy import actions as do
from tracker.run.policy import events as saw
from tracker.run.policy import outages
from tracker.run.policy.state import Active, Decision, State, Stop
from tracker.workflow.task import Task

# So many tickets that fail alike, with nothing changed, show that their worker is at fault.
_ALIKE = 3
# So many failed calls that do not say what they spent end a budget.
_UNMETERED = 3


def available(state: State, task: Task) -> str | None:
    """The worker that may be called for a task now."""
    for name in () if state.halt else state.rules.workers(task):
        outage = state.outages.get(name)
        if not outage or outage.may_probe(state.time):
            return name
    return None


def assign(state: State, task: Task, worker: str) -> State:
    """The first call after a pause is the only one, until it shows that the service is back."""
    if (outage := state.outages.get(worker)) and not outage.is_lifted:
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


def answered(state: State, answer: saw.Answered) -> Decision:
    """A call that began before the pause did shows nothing."""
    name, outages = answer.worker, dict(state.outages)
    if not (outage := outages.pop(name, None)) or not (
        outage.is_lifted or outage.probe == answer.id
    ):
        return state, []
    outages |= {} if answer.has_ended else {name: outage._replace(probe=None, is_lifted=True)}
    told = [] if outage.is_lifted else [do.Tell("note", "", f"{_named(name)} is back")]
    return state._replace(outages=outages), [*told]


def without_probe(state: State, id_: str) -> State:
    """For a task that has returned without showing anything about its service."""
    freed = {name: it._replace(probe=None) for name, it in state.outages.items() if it.probe == id_}
    return state._replace(outages={**state.outages, **freed}) if freed else state


def over_budget(state: State) -> Stop | None:
    if not ((rules := state.rules).budget or rules.token_budget):
        return None
    so_far = total([*state.spent.values(), state.others.spent])
    if rules.budget and (so_far.cost or 0) >= rules.budget:
        return Stop("budget", f"the budget of ${rules.budget:g} is spent: {so_far}")
    if rules.token_budget and (so_far.tokens or 0) >= rules.token_budget:
        return Stop("budget", f"the budget of {rules.token_budget:,} tokens is spent: {so_far}")
    return None


def called(state: State, call: saw.Called) -> Decision:
    """Count what a call spent. A budget that its figures cannot keep stops the run too."""
    rules, usage = state.rules, call.usage
    spent = {**state.spent, call.id: total([state.spent.get(call.id, Usage()), usage])}
    state = state._replace(spent=spent)
    if why := over_budget(state):
        return _halt(state, why)
    limits = {"cost": (rules.budget, usage.cost), "tokens": (rules.token_budget, usage.tokens)}
    missing = [name for name, (limit, used) in limits.items() if limit and used is None]
    if not missing or call.how == "refused":
        return state, []
    state, what = state._replace(unmetered=state.unmetered + 1), " and no ".join(missing)
    if not any(limit and used is not None for limit, used in limits.values()):
        if call.how == "succeeded":
            return _halt(state, Stop("budget", f"{_named(call.worker)} reports no {what}"))
        # One that failed may have had no time to say.
        if state.unmetered >= _UNMETERED:
            return _halt(state, Stop("budget", f"{state.unmetered} calls have reported no {what}"))
    note = do.Tell("note", call.id, f"a call reported no {what}, so the budget does not count that")
    return state, [note] if state.unmetered == 1 else []


def refused(state: State, one: Active, refusal: saw.Unserved) -> Decision:
    """The attempt waits, with its lease and its work."""
    trouble, id_, rules = refusal.trouble, one.task.id, state.rules
    state = state.having(one._replace(is_paused=True))
    if not trouble:
        return state, []
    if trouble.kind == "broken" and one.worker in rules.workers(one.task)[1:]:
        never = {one.worker: outages.Outage(trouble.words, state.time, inf)}
        told = do.Tell(
            "note", "", f"the fallback is dropped: {_broken(one.worker, trouble.words).reason}"
        )
        return state._replace(outages={**state.outages, **never}), [told]
    if trouble.kind == "broken":
        return _halt(state, _broken(one.worker, trouble.words))
    before = state.outages.get(one.worker)
    outage = outages.after(
        before, id_, trouble.words, trouble.reset, state.time, rules.patience, refusal.chance
    )
    state = state._replace(outages={**state.outages, one.worker: outage})
    return state, [
        do.Pause(id_, one.worker, trouble.words, min(max(outage.until - state.time, 0), LONGEST))
    ]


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
