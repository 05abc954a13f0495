"""One version of a plan file: its format and its tasks, and changing their progress."""

import re
from collections.abc import Callable, Collection, Mapping
from functools import cached_property, lru_cache
from typing import Protocol, TypeVar

from tracker.tickets import document, labels, natures, words
from tracker.tickets.lines import open_fence
from tracker.tickets.model import Status, Unreadable, limit_for
from tracker.tickets.plans import (
    checklist,
    conductor,
    headers,
    keys,
    kiro,
    openspec,
    places,
    ralph,
    spec_kit,
    status_lines,
    superpowers,
    task_master,
)
from tracker.tickets.plans.json_nodes import Node
from tracker.tickets.plans.model import PlanItem, Splice, WrittenBlocker, spliced
from tracker.tickets.plans.outline import Outline, has_box

_T = TypeVar("_T", contravariant=True)


class Format(Protocol[_T]):
    def items(self, parsed: _T, /) -> list[PlanItem]: ...

    def recognises(self, parsed: _T, /) -> bool:
        """Whether a file has this format, wherever it lies."""


# The first that recognises a file reads it, unless the file lies in a format's own place.
MARKDOWN: dict[str, Format[Outline]] = {
    "sam": headers,
    "conductor": conductor,
    "spec-kit": spec_kit,
    "superpowers": superpowers,
    "openspec": openspec,
    "kiro": kiro,
    "checklist": checklist,
}
JSON = {"ralph": ralph, "task-master": task_master}
# What each mark holds, by its task's spec and key and its own name.
MarkValues = Mapping[tuple[str, str, str], str]


class Plan:
    """One version of a plan, with its tasks located.

    Raises `Unreadable` where the text cannot be understood.
    """

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.outline = None if path.endswith(".json") else Outline(text)
        self.format, found = _markdown(path, self.outline) if self.outline else _json(text)
        self.items = keys.with_keys(found)

    @staticmethod
    @lru_cache(16)
    def decode(path: str, data: bytes) -> "Plan":
        return Plan(path, document.text_of(data, limit_for(path)))

    def encode(self) -> bytes:
        return self.text.encode()

    @cached_property
    def by_key(self) -> dict[tuple[str, str], PlanItem]:
        return {(item.spec, item.key): item for item in self.items}

    @cached_property
    def progress(self) -> MarkValues:
        return {(it.spec, it.key, mark.name): mark.value for it in self.items for mark in it.marks}

    def with_status(self, item: PlanItem, status: Status) -> "Plan":
        marks = (mark for mark in item.marks if status in mark.is_set_by)
        values = {mark.name: mark.opens_as or item.values[status] for mark in marks}
        return self.with_progress({(item.spec, item.key, name): it for name, it in values.items()})

    def leaving(self, item: PlanItem, left: Collection[str]) -> "Plan":
        """With these boxes open. One that would open its task again says that it has been left."""
        splices = []
        for mark in item.marks:
            if mark.part and mark.part.text in left:
                splices += mark.holding(item.values["not-started"]) if mark.part.is_done else []
                if mark.line_end and not mark.part.is_manual:
                    splices.append(Splice(mark.line_end, mark.line_end, natures.LEFT))
        return self.spliced(splices)

    def with_progress(self, progress: MarkValues) -> "Plan":
        splices = [
            splice
            for item in self.items
            for mark in item.marks
            for splice in mark.holding(progress.get((item.spec, item.key, mark.name), mark.value))
        ]
        return self.spliced(splices).recounted() if splices else self

    def recounted(self, count: Callable[[int], int] = int) -> "Plan":
        totals = JSON[self.format].totals(Node(self.text, 0)) if self.format in JSON else []
        return self.spliced([Splice(it.start, it.end, str(count(n))) for it, n in totals])

    def spliced(self, splices: list[Splice]) -> "Plan":
        return Plan.decode(self.path, spliced(self.text, splices).encode()) if splices else self


def _json(text: str) -> tuple[str, list[PlanItem]]:
    root = Node.of(text)
    name = next((name for name, it in JSON.items() if it.recognises(root)), None)
    return (name, JSON[name].items(root)) if name else ("", [])


def _markdown(path: str, outline: Outline) -> tuple[str, list[PlanItem]]:
    text = outline.text
    document.refuse_conflict(text, outline.lines)
    if fence := open_fence(text):
        hidden = text[fence.end :]
        if has_box(hidden) or re.search(r"(?m)^#+ Task \d", hidden):
            message = "this code fence or comment is never closed, and hides tasks"
            raise Unreadable(message, fence.number)
    expected = places.format_at(path)
    usual = [expected] if expected else []
    for name in usual + [name for name, it in MARKDOWN.items() if it.recognises(outline)]:
        if found := MARKDOWN[name].items(outline):
            return name, found if name == "sam" else [_completed(outline, it) for it in found]
    return "", []


def _completed(outline: Outline, item: PlanItem) -> PlanItem:
    """With what its labelled lines say."""
    return status_lines.with_own_status(outline, item)._replace(blockers=_blockers(outline, item))


def _blockers(outline: Outline, item: PlanItem) -> list[WrittenBlocker] | None:
    """What a task has under `Blocked by`, or None if it follows the plan's order.

    Only this one label replaces the order. `Depends on` often names just the nearest task.
    """
    if not re.search(r"(?i)blocked\W?by", item.text):
        return None
    lines = outline.lines[item.line : item.line + item.text.count("\n")]
    found = labels.read([line for line in lines if line.start < item.end])
    fields = [field for field in found if words.squash(field.label) == "blockedby"]
    said = [
        WrittenBlocker(it.text, it.line) for field in fields for it in field.items if not it.loose
    ]
    # One part of a task may wait for another, which says nothing about the task.
    own = set(item.numbers[1:])
    return [
        it for it in said if not own.issuperset(re.findall(r"[\w.]*\w", it.text) or "-")
    ] or None
