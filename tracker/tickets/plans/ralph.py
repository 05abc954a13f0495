"""ralph. A task is a user story. Without `dependsOn` anywhere, they go in order of priority."""

import json
import re
from collections.abc import Sequence
from math import inf

from tracker.tickets.model import Status, Unreadable
from tracker.tickets.plans.json_nodes import Node, as_markdown
from tracker.tickets.plans.model import PlanItem, Splice, WrittenBlocker

BLOCKERS_KEY = "dependsOn"
_VALUES: dict[Status, str] = {"not-started": "false", "complete": "true"}
_LOOK_ALIKE = re.compile(r"(?!dependsOn$)(?i:dep(?:s|end(?!ents))|blocke|requires|prereq|after)")


def items(root: Node) -> list[PlanItem]:
    """The plan's stories.

    One path serves plan after plan, so the spec is named after the plan's branch.
    """
    stories = root.elements("userStories")
    spec = root.word("branchName").rpartition("/")[2]
    is_graph = any(BLOCKERS_KEY in story.members for story in stories)
    return [
        _item(story)._replace(
            spec=spec, blockers=story.blockers(BLOCKERS_KEY) if is_graph else None
        )
        for story in stories
    ]


def recognises(root: Node) -> bool:
    return "userStories" in root.members


def blockers(root: Node, item: PlanItem, others: Sequence[PlanItem]) -> list[Splice]:
    """The splices that make a story wait for `others`.

    The first `dependsOn` ends the order by priority, so that order is written out too.
    """
    stories = sorted(items(root), key=lambda story: story.turn)
    wanted = {s.start: stories[:at][-1:] for at, s in enumerate(stories) if s.blockers is None}
    return [
        Node(root.text, start).listing(BLOCKERS_KEY, [_id(root, other) for other in needed])
        for start, needed in (wanted | {item.start: list(others)}).items()
    ]


def priority_value(number: int) -> int:
    return number


def totals(root: Node) -> list[tuple[Node, int]]:
    return []


def _id(root: Node, item: PlanItem) -> str:
    return Node(root.text, item.start).members["id"].source


def _item(story: Node) -> PlanItem:
    id_ = story.required("id")
    title = story.required("title")
    priority = story.word("priority")
    passes = story.value.get("passes")
    if not isinstance(passes, bool | None):
        message = f"`passes` must be true or false, not {json.dumps(passes)[:40]}"
        raise Unreadable(message, story.members["passes"].line)
    parts: dict[str, object] = {
        "Description": story.word("description"),
        "Acceptance criteria": story.value.get("acceptanceCriteria"),
        "Notes": story.word("notes"),
    }
    return PlanItem(
        *(title, title, story.start, story.end, story.line, as_markdown(title, parts)),
        status="done" if passes else "open",
        marks=[story.mark("", "passes", "false", frozenset(_VALUES))],
        values=_VALUES,
        numbers=(id_,),
        possible_blockers=[
            WrittenBlocker(str(name), node.line)
            for key, node in story.members.items()
            if _LOOK_ALIKE.match(key)
            for name in (node.value if isinstance(node.value, list) else [node.value])
        ],
        priority=priority or None,
        turn=float(priority) if priority.replace(".", "", 1).isdecimal() else inf,
    )
