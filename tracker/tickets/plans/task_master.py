"""Task Master. A task is a top-level one, and each tag is a spec."""

from collections.abc import Sequence

from tracker.tickets import natures
from tracker.tickets.catalog import natural
from tracker.tickets.model import Part, Status
from tracker.tickets.plans.json_nodes import Node, as_markdown
from tracker.tickets.plans.model import PlanItem, Splice

BLOCKERS_KEY = "dependencies"
VALUES: dict[Status, str] = {
    "not-started": '"pending"',
    "in-progress": '"in-progress"',
    "complete": '"done"',
    "blocked": '"blocked"',
    "deferred": '"deferred"',
    "skipped": '"cancelled"',
}
_PRIORITIES = {0: "high", 1: "high", 2: "medium", 3: "low", 4: "low"}
_DONE = ("done", "completed")


def items(root: Node) -> list[PlanItem]:
    return [
        _item(tag, task) for tag, node in _tags(root).items() for task in node.elements("tasks")
    ]


def recognises(root: Node) -> bool:
    return bool(_tags(root))


def blockers(root: Node, item: PlanItem, others: Sequence[PlanItem]) -> list[Splice]:
    """The splices that make a task wait for `others`.

    Ids are written as numbers or as strings, as the tasks' own are.
    """
    ids = [Node(root.text, other.start).members["id"].source for other in others]
    return [Node(root.text, item.start).listing(BLOCKERS_KEY, ids)]


def priority_value(number: int) -> str | None:
    return _PRIORITIES.get(number)


def totals(root: Node) -> list[tuple[Node, int]]:
    """Each count that the file keeps, and what it should be."""
    found = []
    for tag in _tags(root).values():
        metadata = tag.members.get("metadata")
        count = metadata.members.get("completedCount") if metadata else None
        if count:
            done = sum(task.word("status") in _DONE for task in tag.elements("tasks"))
            found.append((count, done))
    return found


def _tags(root: Node) -> dict[str, Node]:
    """Each tag by its name. Before there were tags, the tasks lay at the top."""
    if "tasks" in root.members and not root.members["tasks"].members:
        return {"master": root}
    return {name: tag for name, tag in root.members.items() if "tasks" in tag.members}


def _item(tag: str, task: Node) -> PlanItem:
    id_ = task.required("id")
    title = task.required("title")
    subtasks = task.elements("subtasks")
    marks = [task.mark("", "status", VALUES["not-started"], frozenset(VALUES))]
    for subtask in (subtask for subtask in subtasks if subtask.members):
        is_open = subtask.word("status") not in (*_DONE, "cancelled")
        name = f"{subtask.word('id')} {subtask.word('title')}"
        part = Part(f"{id_}.{name}", not is_open, natures.is_manual(subtask.word("title")))
        setters = frozenset[Status](["complete"] if is_open and not part.is_manual else [])
        marks.append(
            subtask.mark(name, "status", VALUES["not-started"], setters)._replace(part=part)
        )
    parts: dict[str, object] = {
        "Description": task.word("description"),
        "Details": task.word("details"),
        "Test strategy": task.word("testStrategy"),
        "Subtasks": [
            ". ".join(filter(None, map(subtask.word, ("title", "description", "details"))))
            for subtask in subtasks
        ],
    }
    # A subtask names its siblings by their own ids, and another task's as `3.2`.
    siblings = {subtask.word("id") for subtask in subtasks}
    needs = (it for one in subtasks if one.members for it in one.blockers(BLOCKERS_KEY))
    outside = [it for it in needs if it.text not in siblings and not it.text.startswith(f"{id_}.")]
    place = task.start, task.end, task.line
    return PlanItem(
        *(title, title, *place, as_markdown(title, parts)),
        status=task.word("status") or "pending",
        marks=marks,
        values=VALUES,
        numbers=(id_, *(f"{id_}.{subtask.word('id')}" for subtask in subtasks)),
        blockers=[
            *task.blockers(BLOCKERS_KEY),
            *(it for it in outside if _is_earlier(it.text, id_)),
        ],
        possible_blockers=[it for it in outside if not _is_earlier(it.text, id_)],
        priority=task.word("priority") or None,
        spec=tag,
    )


def _is_earlier(name: str, id_: str) -> bool:
    """To wait for a later task's subtask could make a cycle of the two tasks."""
    task, dot, _ = name.partition(".")
    return bool(dot) and natural(task) < natural(id_)
