"""Starting a ticket on its blockers' finished work, while that is still being checked.

It never lands before them. If one goes back, the ticket's worker finishes, and its work is kept for
whatever lands in the end.
"""

from collections.abc import Collection, Mapping, Sequence

from tracker.landing.entry import QueueEntry
from tracker.ledger.attempt import Attempt
from tracker.run.policy.state import Active, RunState
from tracker.workflow.task import Ahead, Task

# The longest chain of tickets that have not landed, on which another may start.
FURTHEST = 3


def start(
    state: RunState,
    task: Task,
    blockers: Collection[str],
    built: Mapping[str, Sequence[QueueEntry]],
) -> Task | None:
    """The task on the first commit in the queue that has all of its open `blockers`, if it may."""
    active = [state.active.get(id_) for id_ in blockers]
    # Work that leaves tests failing has its own way to release what waits for it.
    sound = [it for it in active if it and it.is_queued and not (it.red or it.task.carries)]
    if not sound or len(sound) < len(active) or _depth(state, blockers) > FURTHEST:
        return None
    if task.needs_checkout or task.carries or any(it.task.needs_checkout for it in sound):
        return None
    for commit, entries in built.items():
        holds = frozenset(entry.id for entry in entries)
        if holds.issuperset(blockers):
            return task._replace(ahead=Ahead(commit, {it.task.id: it.work for it in sound}, holds))
    return None


def why_kept(state: RunState, one: Active, attempts: Mapping[str, Attempt | None]) -> str | None:
    """Why finished work must leave the queue: what it was built on is no longer going to land."""
    for id_, work in one.task.ahead_of.items() if one.is_queued else ():
        now, blocker = attempts.get(id_), state.active.get(id_)
        is_coming = blocker and blocker.is_queued and not (blocker.is_deferred or blocker.rejection)
        if not (now and now.submission.work == work and (is_coming or now.ending.landing)):
            return f"its work is kept for whatever lands of {id_}"
    return None


def _depth(state: RunState, ids: Collection[str]) -> int:
    open_ = (state.active[id_].task.ahead_of for id_ in ids if id_ in state.active)
    return max((1 + _depth(state, blockers) for blockers in open_), default=0)
