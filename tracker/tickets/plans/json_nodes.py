"""JSON values with their places in the text, so that an edit keeps every other byte."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any

from tracker.tickets.header import MAX_DEPTH
from tracker.tickets.model import Status, Unreadable
from tracker.tickets.plans.model import Mark, Splice, WrittenBlocker

_DECODER = json.JSONDecoder()
_GAP = re.compile(r"[\ufeff\s,:]*")


class Node:
    def __init__(self, text: str, at: int) -> None:
        self.text = text
        self.start = _after_gap(text, at)
        self.value: Any
        self.value, self.end = _DECODER.raw_decode(text, self.start)

    @classmethod
    def of(cls, text: str) -> "Node":
        depth = 0
        for token in re.finditer(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]', text):
            depth += (token[0] in "[{") - (token[0] in "]}")
            if depth > MAX_DEPTH:
                raise Unreadable(f"JSON nesting is over {MAX_DEPTH} levels deep", code="limit")
        try:
            json.loads(text.removeprefix("\ufeff"))
        except json.JSONDecodeError as error:
            raise Unreadable(f"invalid JSON: {error.msg}", error.lineno) from error
        except ValueError as error:
            raise Unreadable(f"invalid JSON: {error}") from error
        return cls(text, 0)

    @property
    def line(self) -> int:
        return bisect_left(_line_ends(self.text), self.start) + 1

    @property
    def source(self) -> str:
        return self.text[self.start : self.end]

    @cached_property
    def members(self) -> dict[str, "Node"]:
        parts = self._parts() if isinstance(self.value, dict) else iter(())
        return {key.value: value for key, value in zip(parts, parts, strict=True)}

    def elements(self, key: str) -> list["Node"]:
        """The elements of the list under a key. With no such key there are none."""
        found = self.members.get(key)
        if found and not isinstance(found.value, list | None):
            raise Unreadable(f"`{key}` must be a list", found.line)
        return list(found._parts()) if found and found.value else []

    def word(self, key: str) -> str:
        """A scalar member as text, or nothing."""
        value = self.value.get(key) if isinstance(self.value, dict) else None
        return "" if isinstance(value, dict | list | None) else str(value).strip()

    def required(self, key: str) -> str:
        word = self.word(key)
        if not word:
            raise Unreadable(f"this task has no `{key}`", self.line)
        return word

    def blockers(self, key: str) -> list[WrittenBlocker]:
        return [WrittenBlocker(str(node.value), node.line) for node in self.elements(key)]

    def mark(self, name: str, key: str, absent: str, setters: frozenset[Status]) -> Mark:
        if found := self.members.get(key):
            return Mark(name, found.start, found.end, found.source, setters)
        at, _, lead = self.setting(key, "")
        return Mark(name, at, at, absent, setters, (lead, ""))

    def setting(self, key: str, source: str) -> Splice:
        """The splice that sets a member. A new member goes last, spaced as the first one is."""
        if found := self.members.get(key):
            return Splice(found.start, found.end, source)
        at = max((member.end for member in self.members.values()), default=self.start + 1)
        space = self.text[self.start + 1 : _after_gap(self.text, self.start + 1)]
        comma = "," if self.members else ""
        return Splice(at, at, f'{comma}{space or " "}"{key}": {source}')

    def listing(self, key: str, sources: list[str]) -> Splice:
        """A list under a key, laid out as it was."""
        old = self.members[key].source if self.elements(key) else "[]"
        lead, tail = re.fullmatch(r"\[(\s*).*?(\s*)\]", old, re.DOTALL).groups()  # type: ignore[union-attr]
        inside = lead + f",{lead or ' '}".join(sources) + tail
        return self.setting(key, f"[{inside}]" if sources else "[]")

    def _parts(self) -> Iterator["Node"]:
        at = self.start + 1
        while _after_gap(self.text, at) < self.end - 1:
            node = Node(self.text, at)
            yield node
            at = node.end


def as_markdown(title: str, parts: dict[str, object]) -> str:
    """A task's fields as a text that a person or a worker can read."""

    def shown(value: object) -> str:
        return "\n".join(f"- {it}" for it in value) if isinstance(value, list) else str(value)

    sections = (f"## {name}\n\n{shown(value)}\n" for name, value in parts.items() if value)
    # An escape can stand for half a character, which cannot be written anywhere.
    return "\n".join([f"# {title}\n", *sections]).encode(errors="replace").decode()


def _after_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


@lru_cache(1)
def _line_ends(text: str) -> list[int]:
    return [match.start() for match in re.finditer("\n", text)]
