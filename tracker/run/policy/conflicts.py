"""Tickets that conflict in one file take turns, so that each resolves once.

One resolves when nothing else that changes those files is on its way to landing. Until it has,
other finished work that changes them stays out of the queue.
"""

from collections.abc import Iterable, Iterator

from tracker.run.policy.state import Active, RunState
from tracker.workflow.task import Task


def in_turn(state: RunState, name: str, tasks: Iterable[Task]) -> Iterator[Task]:
    """The tasks, less those that would have to resolve again."""
    conflicts = state.specs[name].conflicts
    taken = _being_resolved(state, name)
    for one in state.active_in(name) if conflicts else ():
        if one.is_queued and not (one.is_deferred or one.rejection):
            taken.update(one.changed)
    for task in tasks:
        paths = conflicts.get(task.id, frozenset())
        if taken.isdisjoint(paths):
            taken |= paths
            yield task


def must_wait(state: RunState, one: Active) -> bool:
    return not _being_resolved(state, one.task.spec).isdisjoint(one.changed)


def noting(state: RunState, task: Task, paths: frozenset[str]) -> RunState:
    """With no paths, the task has none left to resolve."""
    known = state.specs[task.spec].conflicts
    others = {id_: it for id_, it in known.items() if id_ != task.id}
    return state.with_spec(task.spec, conflicts=others | {task.id: paths} if paths else others)


def _being_resolved(state: RunState, name: str) -> set[str]:
    conflicts = state.specs[name].conflicts
    working = (id_ for id_ in conflicts if id_ in state.active and not state.active[id_].is_paused)
    return {path for id_ in working for path in conflicts[id_]}
