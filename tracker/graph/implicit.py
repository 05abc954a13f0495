"""What a ticket waits on with no blocker to say so: its family, and a plan's earlier tasks."""

from collections import ChainMap, defaultdict
from collections.abc import Container, Iterable, Mapping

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


def earlier_tasks(plan: Iterable[Ticket], statuses: Mapping[str, Status]) -> dict[str, list[str]]:
    """For each open task that is in order: the earlier open ones, less those that they wait on."""
    found = {}
    last: dict[str, None] = {}
    for task in sorted(plan, key=lambda task: task.turn):
        if statuses[task.id] in FINISHED:
            continue
        if task.is_in_order and last:
            found[task.id] = [*last]
            last = {}
        for id_ in task.blocked_by:
            last.pop(id_, None)
        last[task.id] = None
    return found
