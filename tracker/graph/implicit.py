"""What a ticket waits on with no blocker to say so: its family, and a plan's earlier tasks."""

from collections import ChainMap, defaultdict
from collections.abc import Callable, Container, Iterable, Mapping

from tracker.tickets.model import FINISHED, Status, Ticket


def stopped_ancestors(
    children: Iterable[Ticket], statuses: Mapping[str, Status]
) -> dict[str, list[str]]:
    """For each child, its ancestors that are blocked or deferred.

    A child that names its parent as a blocker follows the usual rule for blockers instead.
    """
    found = {}
    for child in children:
        implied = (id_ for id_ in child.ancestors if id_ not in child.blocked_by)
        if stopped := [id_ for id_ in implied if statuses[id_] in ("blocked", "deferred")]:
            found[child.id] = stopped
    return found


def finished_epics(
    tickets: Mapping[str, Ticket],
    children: Iterable[Ticket],
    statuses: Mapping[str, Status],
    unsure: Container[str | None],
) -> list[Ticket]:
    """The open epics whose children and blockers are all finished, innermost first.

    `unsure` are the specs in which not every child may be known.
    """
    families: dict[str, list[str]] = defaultdict(list)
    for child in children:
        families[child.ancestors[0]].append(child.id)
    found: dict[str, Status] = {}
    now = ChainMap(found, dict(statuses))
    for epic in sorted(map(tickets.__getitem__, families), key=lambda it: -len(it.ancestors)):
        is_open = statuses[epic.id] == epic.status and epic.status in ("not-started", "in-progress")
        is_done = all(now[id_] in FINISHED for id_ in (*families[epic.id], *epic.blocked_by))
        if epic.is_epic and is_open and is_done and not (epic.is_faulty or epic.spec in unsure):
            found[epic.id] = "complete"
    return [tickets[id_] for id_ in found]


def earlier_tasks(
    plan: Iterable[Ticket], statuses: Mapping[str, Status], for_a_person: Container[str]
) -> dict[str, list[str]]:
    """For each open task that is in order: the open ones before it, less those that they wait on.

    Work goes past a task that is finished or `for_a_person`, and not past what that waits for.
    """
    tasks = {task.id: task for task in sorted(plan, key=lambda task: task.turn)}

    def is_passed(id_: str) -> bool:
        return statuses[id_] in FINISHED or id_ in for_a_person

    found = {}
    last: dict[str, None] = {}
    for task in (it for it in tasks.values() if statuses[it.id] not in FINISHED):
        earlier = [*last] if task.is_in_the_chain else []
        if task.stated_at:
            earlier = _beyond(task, tasks, is_passed)
        if earlier:
            found[task.id] = earlier
        if not is_passed(task.id):
            last = {} if task.is_in_the_chain else last
            for id_ in task.blocked_by:
                last.pop(id_, None)
            last[task.id] = None
    return found


def _beyond(
    task: Ticket, plan: Mapping[str, Ticket], is_passed: Callable[[str], bool]
) -> list[str]:
    """Its nearest blockers that work does not go past."""
    seen, todo = dict.fromkeys(task.blocked_by), [*task.blocked_by]
    while todo:
        blocker = plan.get(todo.pop())
        new = [it for it in blocker.blocked_by if it not in seen] if blocker else []
        if blocker and is_passed(blocker.id):
            seen |= dict.fromkeys(new)
            todo += new
    return [id_ for id_ in seen if not is_passed(id_) and id_ != task.id]
