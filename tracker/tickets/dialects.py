"""The formats that tickets come in: what identifies one, and the words that an edit writes."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from tracker.tickets.model import Status


class Dialect(NamedTuple):
    # The key or label under which blockers are written.
    blockers: str
    # The format's own word for a status, where it has one.
    words: Mapping[Status, str]
    # Header keys that give a ticket's key. Without any, the key is the file's stem.
    id_keys: tuple[str, ...] = ()
    # Another program owns the format: its words are fixed, and the body is only prose.
    foreign: bool = True
    # Header keys that together mark the format, wherever the file lies.
    marks: frozenset[str] = frozenset()
    # Our field names, where the format has another.
    keys: Mapping[str, str] = {}
    # How the format writes each priority, where it takes only some spellings.
    priorities: Mapping[int, str] = {}


DIALECTS = {
    "tracker": Dialect("blocked_by", {}, foreign=False),
    "markdown": Dialect(
        "Blocked by",
        {"not-started": "ready-for-agent", "complete": "done", "skipped": "wontfix"},
        foreign=False,
    ),
    # The text came from another tracker, so what it says about blockers is history.
    "imported": Dialect("blocked_by", {}, marks=frozenset({"imported-from"})),
    "tk": Dialect(
        "deps",
        {"not-started": "open", "in-progress": "in_progress", "complete": "closed"},
        ("id",),
        marks=frozenset({"id", "deps"}),
        keys={"labels": "tags"},
        priorities={number: str(number) for number in range(5)},
    ),
    "tkt": Dialect(
        "blocked_by",
        {
            "not-started": "open",
            "in-progress": "in_progress",
            "complete": "done",
            "blocked": "backlog",
        },
        ("id",),
    ),
    "backlog": Dialect(
        "dependencies",
        {
            "not-started": "To Do",
            "in-progress": "In Progress",
            "complete": "Done",
            "blocked": "Blocked",
            "skipped": "Won't Do",
        },
        ("id",),
        marks=frozenset({"id", "created_date"}),
        keys={"parent": "parent_task_id"},
        priorities={1: "high", 2: "medium", 3: "low"},
    ),
    "sam": Dialect("dependencies", {}, ("task", "id"), marks=frozenset({"task", "dependencies"})),
    "bmad": Dialect("Blocked by", {"not-started": "Approved", "complete": "Done"}, foreign=False),
    "gsd": Dialect("depends_on", {}),
    "beans": Dialect(
        "blocked_by",
        {"not-started": "todo", "complete": "completed", "blocked": "draft", "skipped": "scrapped"},
        keys={"labels": "tags"},
        priorities=dict(enumerate(("critical", "high", "normal", "low", "deferred"))),
    ),
}

# The folders that hold tickets by default, and the dialect of a header found there.
ROOTS = {
    "tickets": "tracker",
    ".scratch": "tracker",
    "plan": "sam",
    ".tickets": "tkt",
    "backlog": "backlog",
    ".beans": "beans",
}


def dialect_of(root: str, stem: str, keys: set[str] | None) -> str:
    """The dialect of a file under `root` with these header keys, or with no header."""
    if keys is None:
        return "markdown"
    for name, dialect in DIALECTS.items():
        if dialect.marks and dialect.marks <= keys:
            return name
    if "id" in keys and re.match(r"(?i)[a-z][\w-]*-\d[\d.]* - ", stem):
        return "backlog"
    if "--" in stem and not keys.isdisjoint(("created_at", "updated_at")):
        return "beans"
    name = ROOTS.get(root.rpartition("/")[2].casefold(), "tracker")
    id_keys = DIALECTS[name].id_keys
    return "tracker" if id_keys and keys.isdisjoint(id_keys) else name
