"""`set` and rewording, for a task of a plan. What its format cannot hold is refused."""

import json
from collections.abc import Mapping

from tracker.edits.blocking import find_blocker
from tracker.edits.plan_edges import TaskBlockers
from tracker.errors import Refused
from tracker.project import Project
from tracker.tickets import values, words
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Spec, Ticket
from tracker.tickets.plans.json_nodes import Node
from tracker.tickets.plans.model import Splice
from tracker.tickets.plans.plan import JSON, Plan
from tracker.tickets.source import PlanTask, not_in_format
from tracker.tickets.store import naming

_PRIORITIES = {0: "high", 1: "high", 2: "medium", 3: "low", 4: "low"}


def set_on_task(
    project: Project, catalog: Catalog, ticket: Ticket, fields: Mapping[str, values.Typed]
) -> bool:
    """All or none. Says whether anything changed."""
    store, task = project.store, PlanTask(project.store, catalog, ticket)
    data = old = store.data(ticket.path)
    for key, typed in fields.items():
        name, value = words.field_name(key), values.parse(key, typed, "tracker")
        with naming(ticket.path):
            if name == "blocked_by":
                edges = TaskBlockers(project, catalog, ticket)
                edges.replace(
                    [find_blocker(project, catalog, ticket.spec, it) for it in value or ()]
                )
                data = edges.applied_to(data)
            elif name == "status" and (status := words.status_of(str(value), store.team_words)):
                if project.repository.is_managed:
                    message = "in a worker's worktree the status is left to the landing"
                    raise Refused("left-to-landing", message, "Use `tracker finish`.")
                data = data if task.status(data) == status else task.with_status(data, status)
            elif name == "priority" and ticket.dialect in JSON:
                data = _with_priority(task, data, str(value))
            else:
                raise not_in_format(ticket, f"`{key}={typed or ''}`")
    if data != old:
        store.write(ticket.path, data)
    return data != old


def reword_plan(project: Project, target: Ticket | Spec, old: str | None, new: str) -> bool:
    """A task keeps its title, since that is what it is known by."""
    path = target.folder if isinstance(target, Spec) else target.path
    with naming(path):
        plan = Plan.decode(path, project.store.data(path))
        if isinstance(target, Spec) or plan.format in JSON:
            raise not_in_format(target, "a new body")
        item = plan.by_key["", target.key]
        text = plan.text[item.start : item.start + len(item.text.rstrip())]
        if old is None:
            start, end = 0, len(text)
            new = new.strip("\r\n")
        else:
            old = old.replace("\n", "\r\n") if "\r\n" in text else old
            start, end = values.only_span(text, old, target.id)
        changed = plan.spliced([Splice(item.start + start, item.start + end, new)])
    if changed.by_key.keys() != plan.by_key.keys():
        raise not_in_format(target, "a text that adds, removes or retitles a task")
    if changed.text != plan.text:
        project.store.write(path, changed.encode())
    return changed.text != plan.text


def _with_priority(task: PlanTask, data: bytes, typed: str) -> bytes:
    plan, number = Plan.decode(task.ticket.path, data), words.priority_of(typed)
    value = number if plan.format == "ralph" or number is None else _PRIORITIES.get(number)
    if value is None:
        raise not_in_format(task.ticket, f"the priority `{typed}`")
    node = Node(plan.text, plan.by_key[task.anchor].start)
    return plan.spliced([node.setting("priority", json.dumps(value))]).encode()
