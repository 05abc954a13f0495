"""The `Editor` of plans and their tasks. What a plan's format cannot hold is refused."""

import json
from collections.abc import Callable, Mapping

from tracker.edits.edges import Rename, find_blocker
from tracker.edits.edited import LEFT_TO_LANDING, Edited
from tracker.edits.plan_edges import TaskBlockers
from tracker.errors import Refused
from tracker.git.repository import Repository
from tracker.project import Project
from tracker.tickets import values, words
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Spec, Status, Ticket
from tracker.tickets.plans.edges import with_blockers
from tracker.tickets.plans.json_nodes import Node
from tracker.tickets.plans.model import Splice
from tracker.tickets.plans.plan import JSON, Plan
from tracker.tickets.references import Lookup
from tracker.tickets.source import PlanTask, not_in_format
from tracker.tickets.store import Store, naming
from tracker.tickets.values import Typed


def set_on_ticket(
    project: Project, catalog: Catalog, ticket: Ticket, fields: Mapping[str, Typed]
) -> Edited:
    store = project.store
    task = PlanTask(store, catalog, ticket)
    data = old = store.data(ticket.path)
    for key, typed in fields.items():
        with naming(ticket.path):
            data = _with_field(project, task, data, key, typed)
    if data != old:
        store.write(ticket.path, data)
    return Edited(ticket.id, ticket.path, "set" if data != old else "already-set", [])


def set_on_spec(project: Project, spec: Spec, fields: Mapping[str, Typed]) -> Edited:
    raise not_in_format(spec, "fields of its own")


def revise(
    project: Project,
    catalog: Catalog,
    ticket: Ticket,
    body: str | None,
    fields: Mapping[str, Typed],
) -> Edited:
    if body is None:
        return set_on_ticket(project, catalog, ticket, fields)
    if fields:
        raise not_in_format(ticket, "its text and its fields at once")
    changed = reword(project, ticket, ticket.path, None, body)
    return Edited(ticket.id, ticket.path, "set" if changed else "already-set", [])


def reword(project: Project, target: Ticket | Spec, path: str, old: str | None, new: str) -> bool:
    """Replace a task's text. It must keep its title, since that is what it is known by."""
    new = values.require_text(new)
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


def add_note(project: Project, ticket: Ticket, when: str, text: str) -> None:
    raise not_in_format(ticket, "a note")


def blockers_of(project: Project, catalog: Catalog, ticket: Ticket) -> TaskBlockers:
    return TaskBlockers(project, catalog, ticket)


def prepare_status(
    repository: Repository, store: Store, catalog: Catalog, ticket: Ticket, status: Status
) -> Callable[[], bool]:
    task = PlanTask(store, catalog, ticket)

    def save() -> bool:
        # The plan is read again, since its other tasks may have changed by now.
        old = store.data(ticket.path)
        new = _with_status(task, old, status)
        if new != old:
            store.write(ticket.path, new)
        return new != old

    store.writable(ticket.path)
    _with_status(task, store.data(ticket.path), status)
    return save


def with_names_mended(
    project: Project, rename: Rename, ticket: Ticket, data: bytes, lookup: Lookup
) -> bytes:
    plan = Plan.decode(ticket.path, data)
    item = plan.by_key[PlanTask(project.store, rename.before, ticket).key_in_plan]
    wanted = [rename.now(id_) for id_ in ticket.own_blockers]
    return with_blockers(plan, item, ticket, wanted, (), lookup).encode()


def _with_field(project: Project, task: PlanTask, data: bytes, key: str, typed: Typed) -> bytes:
    store, catalog, ticket = task
    name = words.field_name(key)
    value = values.parse(key, typed, "tracker")
    if name == "blocked_by":
        edges = TaskBlockers(project, catalog, ticket)
        edges.replace([find_blocker(project, catalog, ticket.spec, it) for it in value or ()])
        return edges.applied_to(data)
    status = words.status_of(str(value), store.team_words) if name == "status" else None
    if status:
        if project.is_worker:
            message = "in a worker's worktree the status is left to the landing"
            raise Refused(LEFT_TO_LANDING, message, "Use `tracker finish`.")
        return _with_status(task, data, status)
    if name == "priority" and ticket.dialect in JSON:
        return _with_priority(task, data, str(value))
    raise not_in_format(ticket, f"`{key}={typed or ''}`")


def _with_status(task: PlanTask, data: bytes, status: Status) -> bytes:
    if task.status(data) == status:
        return data
    with naming(task.ticket.path):
        return task.with_status(data, status)


def _with_priority(task: PlanTask, data: bytes, typed: str) -> bytes:
    plan = Plan.decode(task.ticket.path, data)
    number = words.priority_of(typed)
    value = None if number is None else JSON[task.ticket.dialect].priority_value(number)
    if value is None:
        raise not_in_format(task.ticket, f"the priority `{typed}`")
    node = Node(plan.text, plan.by_key[task.key_in_plan].start)
    return plan.spliced([node.setting("priority", json.dumps(value))]).encode()
