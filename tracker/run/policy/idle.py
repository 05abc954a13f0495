"""What a spec does when nothing has just happened: start work, wait, or end."""

from collections.abc import Sequence

from tracker.journal.entry import Halt
from tracker.ledger.attempt import Attempt
from tracker.run.policy import actions as do
from tracker.run.policy import conflicts, judging, red_tip, scheduler, staffing
from tracker.run.policy.events import Idle
from tracker.run.policy.returns import call_off, enqueue
from tracker.run.policy.state import REQUESTED, Active, Decision, RunState
from tracker.statuses.reasons import why_not_for_a_worker
from tracker.workflow.task import Task, spec_of

# In seconds: how often to look, since other processes move refs unannounced, and how long a run
# with nothing else to do waits for a file that broke under it to be mended.
POLL, GRACE = 0.5, 10.0
_WAITING = "waiting for you; see `tracker status`, or end this with `tracker stop`"


def next_move(state: RunState, idle: Idle) -> Decision:
    name = idle.spec
    state = state.with_spec(name, halt=state.specs[name].halt or staffing.over_budget(state))
    spec = state.specs[name]
    if spec.phase == "to-explore" and not spec.halt:
        return state.with_spec(name, phase="exploring"), [do.Explore(name)]
    if spec.phase == "exploring":
        return _sleep(state, name)
    # Nothing builds on work that went round the gate, and no spec is finished on it.
    tip = spec.ungated if spec.is_suspect or idle.is_built else None
    if tip and tip not in spec.verdicts:
        return _sleep(state, name) if tip in spec.gating else red_tip.gate(state, name, tip)
    if spec.joining:
        return _join(state, name)
    for one in state.active_in(name):
        if one.is_deferred and not conflicts.must_wait(state, one):
            return enqueue(state, one)
    if decision := judging.go_on(state, name) or _go_on(state, name, is_in_doubt=False):
        return decision
    wanted = [] if tip and spec.verdicts[tip] else _wanted(state, idle)
    if tasks := _to_start(state, wanted, idle):
        return state, [do.ClaimTasks(name, tasks)]
    if decision := _go_on(state, name, is_in_doubt=True):
        return decision
    if state.active_in(name):
        return _prepare(state, idle)
    return red_tip.try_together(state, name, idle.free) or _with_nothing_under_way(
        state, idle, wanted
    )


def start(state: RunState, one: Active) -> Decision:
    """Start a claimed attempt, or pause it until a worker can be had."""
    task = one.task
    worker = state.limits.workers(task)[0]
    if staffing.needs_a_worker(task, one.attempt):
        available = staffing.available(state, task)
        if not available:
            return state.having(one._replace(is_paused=True)), []
        state, worker = staffing.assign(state, task, available), available
    state = state.having(one._replace(worker=worker, is_paused=False))
    return state, [do.Start(task, one.attempt, worker, again=one.is_paused)]


def _join(state: RunState, name: str) -> Decision:
    """Work that is to be gated together is queued at once, when all of it has come."""
    joined = [one for one in state.active_in(name) if one.is_joined]
    if not all(one.is_queued or one.is_paused for one in joined):
        return _sleep(state, name)
    state, actions = state.with_spec(name, joining=frozenset()), list[do.Action]()
    for one in (it for it in joined if it.is_queued):
        state, more = enqueue(state, one)
        actions += more
    return state, actions


def _go_on(state: RunState, name: str, *, is_in_doubt: bool) -> Decision | None:
    """Paused attempts come before new ones. One that no worker will be called for is let go.

    One that has had no reply comes last, since only another's call can show whose fault that is.
    """
    paused = [one for one in state.active_in(name) if one.is_paused]
    paused = [one for one in paused if bool(one.unanswered) == is_in_doubt]
    paused.sort(key=lambda one: len(one.unanswered))
    halts = {one.task.id: staffing.why_never(state, one.task) for one in paused}
    if reasons := {id_: halt.reason for id_, halt in halts.items() if halt}:
        return call_off(state, reasons)
    able = [one for one in paused if staffing.available(state, one.task)]
    return start(state, able[0]) if able and _room(state) > 0 else None


def _wanted(state: RunState, idle: Idle) -> list[Task]:
    wanted = [
        it for it in idle.free if _may_start(state, it) and not _is_in_a_loop(state, it, idle)
    ]
    # If those that made a worker look broken went first again, no other could show it sound.
    return sorted(wanted, key=lambda it: bool(it.ticket) and _was_waived(idle.last.get(it.id)))


def _is_in_a_loop(state: RunState, task: Task, idle: Idle) -> bool:
    """Should a landing ever fail to close its ticket, a night must not be spent on more of them."""
    spec, last = state.specs[task.spec], idle.last.get(task.id)
    return bool(last and last.ending.landing == spec.tip and spec.landed.count(task.id) > 2)


def _was_waived(attempt: Attempt | None) -> bool:
    is_cut_short = attempt and attempt.ending.verdict == "interrupted"
    return bool(attempt and is_cut_short and attempt.report.result == "failed")


def _may_start(state: RunState, task: Task) -> bool:
    ticket, spec = task.ticket, state.specs[task.spec]
    if state.limits.only and task.id not in state.limits.only:
        return False
    if task.id in state.errors or (task.id in spec.waiting and spec.waiting[task.id] == spec.tip):
        return False
    if ticket and task.traits.worker and why_not_for_a_worker(ticket, state.limits.in_checkout):
        return False
    # A blocker that was closed by hand while we work on it still has work to land.
    blockers = (it for it in (ticket.blocked_by if ticket else ()) if it not in task.ahead_of)
    return state.active.keys().isdisjoint((task.id, *blockers))


def _room(state: RunState) -> int:
    """How many slots are free. All of a run's specs share them."""
    limits = state.limits
    going = [one for one in state.active.values() if not one.is_paused]
    # One at a time means just that: not even the last ticket's gate is still running.
    if limits.jobs == 1 and not (limits.batches or limits.goes_ahead):
        return 1 - len(going)
    return limits.jobs - sum(not one.is_queued or one.judge == "reading" for one in going)


def _to_start(state: RunState, wanted: Sequence[Task], idle: Idle) -> list[Task]:
    def needs_a_worker(task: Task) -> bool:
        return staffing.needs_a_worker(task, idle.last.get(task.id))

    able = (task for task in wanted if not needs_a_worker(task) or staffing.available(state, task))
    ours, tasks = [one.task for one in state.active_in(idle.spec)], []
    due = conflicts.in_turn(state, idle.spec, able)
    for task in scheduler.choose(due, _room(state), ours, idle.taken):
        if not needs_a_worker(task):
            tasks.append(task)
        elif worker := staffing.available(state, task):
            state = staffing.assign(state, task, worker)
            tasks.append(task)
    return tasks


def _prepare(state: RunState, idle: Idle) -> Decision:
    """Idle slots run `setup` for the tickets that come next."""
    name, spec, limits = idle.spec, state.specs[idle.spec], state.limits
    room = _room(state) if limits.prepares and not spec.halt else 0
    wanted = max(min(idle.upcoming, len(state.active_in(name)) + room, limits.jobs), 1)
    if room <= 0 or wanted <= spec.prepared:
        return _sleep(state, name)
    return _sleep(state.with_spec(name, prepared=wanted), name, do.Prepare(name, wanted))


def _with_nothing_under_way(state: RunState, idle: Idle, wanted: Sequence[Task]) -> Decision:
    name = idle.spec
    waits_for_a_person = state.limits.waits and idle.needs_a_person
    # Another spec has the slots, or may yet bring what this one waits for.
    if state.active and (wanted or waits_for_a_person):
        return _sleep(state, name)
    halts = [
        staffing.why_never(state, task)
        for task in wanted
        if staffing.needs_a_worker(task, idle.last.get(task.id))
        and not staffing.available(state, task)
    ]
    if not all(halts):
        return _sleep(state, name)
    has_errors = any(spec_of(id_) == name for id_ in state.errors)
    if waits_for_a_person and not (halts or has_errors):
        return _wait_for_a_person(state, name)
    if not idle.is_thorough:
        return state, [do.LookThoroughly(name)]
    if halt := halts[0] if halts else red_tip.halt(state.specs[name]):
        return _over(state, name, halt)
    return _wait_or_end(state, idle)


def _wait_for_a_person(state: RunState, name: str) -> Decision:
    spec = state.specs[name]
    red = red_tip.halt(spec)
    if spec.halt == REQUESTED:
        return _over(state, name, red or REQUESTED)
    if spec.is_waiting:
        return _sleep(state, name)
    told = [do.Tell("note", name, _WAITING)]
    if red:
        told = [do.Tell("note", name, str(red)), *told, do.Tell("halted", name, red.reason, red)]
    return _sleep(state.with_spec(name, is_waiting=True), name, *told)


def _wait_or_end(state: RunState, idle: Idle) -> Decision:
    name, spec = idle.spec, state.specs[idle.spec]
    if state.limits.is_shared and idle.taken:
        # What other clones have may come back to us, unless we are to start no more workers.
        return _over(state, name, spec.halt) if spec.halt else _sleep(state, name)
    if not idle.has_errors:
        return _over(state, name, None)
    if spec.stuck_since is None:
        note = f"waiting {GRACE:g} s for the tickets to be mended; see `tracker check`"
        return _sleep(
            state.with_spec(name, stuck_since=state.time), name, do.Tell("note", name, note)
        )
    return (
        _sleep(state, name) if state.time - spec.stuck_since < GRACE else _over(state, name, None)
    )


def _sleep(state: RunState, name: str, *first: do.Action) -> Decision:
    return state, [*first, do.Sleep(name, min(POLL, state.limits.ttl / 3))]


def _over(state: RunState, name: str, stopped: Halt | None) -> Decision:
    return state.with_spec(name, phase="over", stopped=stopped), []
