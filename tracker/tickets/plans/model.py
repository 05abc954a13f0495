"""A task of a plan, as spans of the plan's text. The text is never rebuilt, only spliced."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tracker.tickets.model import Part, Status


class Splice(NamedTuple):
    start: int
    end: int
    text: str


class Mark(NamedTuple):
    """Where progress is recorded: the inside of a box, or a JSON value."""

    # Tells it from the task's other marks, in any version of the file.
    name: str
    start: int
    end: int
    value: str
    # Whether the task's status is written here.
    is_set_by: frozenset[Status]
    # What goes around a value, where the file lacks the mark and its span is empty.
    frame: tuple[str, str] = ("", "")
    # The box of its task's checklist that it stands for, if any, and where that box's line ends.
    part: Part | None = None
    line_end: int | None = None
    # What opens it, if that is not as for the task's other marks.
    opens_as: str = ""

    def holding(self, value: str) -> list[Splice]:
        text = value.join(self.frame)
        return [] if value == self.value else [Splice(self.start, self.end, text)]


class WrittenBlocker(NamedTuple):
    """A blocker as it is written."""

    text: str
    line: int


class PlanItem(NamedTuple):
    """One task. `subject` is its title less its number, which changes when tasks are inserted."""

    title: str
    subject: str
    start: int
    end: int
    line: int
    text: str
    # In the plan's own word.
    status: str
    marks: Sequence[Mark]
    # How each status that the format has is written in a mark.
    values: Mapping[Status, str]
    # What a blocker may call it: its number first, and then those of its parts.
    numbers: tuple[str, ...] = ()
    # None where it follows the tasks before it.
    blockers: Sequence[WrittenBlocker] | None = None
    # Values that may name blockers, under keys that the format does not have.
    possible_blockers: Sequence[WrittenBlocker] = ()
    # For a box, where a line about it can go, and how that line begins.
    slot: tuple[int, str] = (0, "")
    priority: str | None = None
    # Its place in the order of work, where that is not the file's order.
    turn: float = 0
    # The spec, where the file names it.
    spec: str = ""
    key: str = ""

    @property
    def parts(self) -> list[Part]:
        return [mark.part for mark in self.marks if mark.part]

    @property
    def is_only_its_boxes(self) -> bool:
        """Whether it has no mark of its own, as a section has none."""
        return self.marks[0].part is not None

    @property
    def last_line(self) -> int:
        return self.line + self.text.rstrip().count("\n")


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """Apply splices to a text. Line ends in what is put in become the text's own."""
    newline = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
    parts = []
    at = 0
    for start, end, new in sorted(splices):
        parts += [text[at:start], new.replace("\r\n", "\n").replace("\n", newline)]
        at = end
    return "".join(parts) + text[at:]
