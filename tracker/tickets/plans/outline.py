"""A markdown plan's headings and boxes, and the tasks that a format makes of them."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tracker.tickets import natures
from tracker.tickets.header import MAX_DEPTH
from tracker.tickets.lines import Heading, Line, headings, prose
from tracker.tickets.model import Part, Status, Unreadable
from tracker.tickets.plans.model import Mark, PlanItem

_BULLET = r"[\s>]*(?:[-*+•–—−‐－]|\d{1,9}[.)])\s"
_BOX = re.compile(
    rf"(?:#{{1,6}}\s+(?:{_BULLET})?|{_BULLET}|\s*-)\s*"
    # A sign that is not known to be a tick is an open box. `[x](y)` is a link, and `[P]` a tag.
    r"\[(?P<mark>\s{0,3}|\s?(?:[xXoO]|[^\w\s\]])\ufe0f?\s?(?!\][(\[:]))\]"
    r"(?P<star>\\?\*(?!\S))?\s*(?P<text>.*)"
)
_NUMBER = re.compile(
    r"(?:\[\w+\] ?)*?[*_`~\[]*(T-?\d+[A-Za-z]?(?:[.-]\w+)*|\d+(?:\.\d+)*[a-z]?)(\\?\*(?!\*))?"
    r"[*_`~\].:)]*(?:\s+|$|[：、]|(?<=\.)(?=[A-Z]))"
)
_LOOKALIKES = str.maketrans("［］【】ｘＸ－–—−\u200b\u200c\u2060\ufeff", "[][]xX----    ")
_TICKS = frozenset("xXｘＸ✓✔✅")
_TO_OPEN, _TO_CLOSE = frozenset[Status](["not-started"]), frozenset[Status](["complete"])


class Box(NamedTuple):
    line: Line
    at: int
    mark: str
    number: str
    # With its number, and without.
    title: str
    subject: str
    is_optional: bool
    indent: int
    # How many boxes it lies inside.
    depth: int
    # Whether only a person can do it, or the box that it lies in.
    is_manual: bool

    @property
    def is_ticked(self) -> bool:
        return not _TICKS.isdisjoint(self.mark)


class Section(NamedTuple):
    heading: Heading
    end: int
    boxes: list[Box]


class Outline:
    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = prose(text, int(text.startswith("\ufeff")))
        self.headings = [it for it in headings(self.lines) if not it.line.text.startswith("  ")]
        self._titles = {heading.line.number for heading in self.headings}
        self.boxes = list(self._boxes())
        self._starts = [box.line.start for box in self.boxes]
        ticks = Counter(box.mark for box in self.boxes if box.mark in ("x", "X"))
        self._values: dict[Status, str] = {
            "complete": max("xX", key=ticks.__getitem__),
            "not-started": " ",
        }

    def within(self, start: int, end: int) -> list[Box]:
        return self.boxes[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def sections(self, opens: Callable[[Heading], object]) -> list[Section]:
        """The outermost sections whose headings `opens` picks. A title around them is none."""
        picked = [heading for heading in self.headings if opens(heading)]
        if picked[1:] and picked[0] == self.headings[0] and picked[0].level == 1 < picked[1].level:
            picked = picked if self.within(0, picked[1].line.start) else picked[1:]
        wanted = set(picked)
        found = []
        current = None
        for heading in [*self.headings, None]:
            if current and (not heading or heading.level <= current.level):
                end = heading.line.start if heading else len(self.text)
                found.append(Section(current, end, self.within(current.line.start, end)))
                current = None
            current = current or (heading if heading in wanted else None)
        return found

    def with_loose(self, found: list[PlanItem], counts: Callable[[Box], object]) -> list[PlanItem]:
        """The tasks, and as one more each box that `counts` picks and that none of them has."""
        taken = {mark.start for item in found for mark in item.marks}
        boxes = (box for box in self.boxes if not (box.depth or box.at in taken) and counts(box))
        loose = [self.of_box(box, self.end_of(box)) for box in boxes]
        return sorted(found + loose, key=lambda item: item.line)

    def end_of(self, box: Box) -> int:
        """Where the list item that a box opens ends."""
        gap = False
        for index in range(box.line.number, len(self.lines)):
            line = self.lines[index]
            is_outside = _indent(line) < box.indent + 2 and (gap or re.match(_BULLET, line.text))
            if line.text and (line.number in self._titles or is_outside):
                return line.start
            gap = not line.text
        return len(self.text)

    def of_section(self, section: Section, subject: str, *numbers: str) -> PlanItem:
        """A task that is done when all of the section's boxes are ticked."""
        heading, end, boxes = section
        at = heading.line.start + len(heading.line.text)
        # A section with no box gets one when it is done.
        lacking = Mark("Done#1", at, at, " ", _TO_CLOSE, ("\n\n- [", "] Done"))
        marks = self._marks(boxes, []) or [lacking]
        return self._item(heading.text, subject, heading.line, end, marks)._replace(
            numbers=(*numbers, *(box.number for box in boxes if not box.number.isdigit())),
            slot=(at, "\n\n"),
        )

    def of_box(self, box: Box, end: int, *, has_optional: bool = False) -> PlanItem:
        """A task that is done when its box is ticked. The boxes up to `end` are its checklist."""
        parts = self.within(box.line.end, end)
        extras = [it for it in parts if it.is_optional] if has_optional else []
        item = self._item(
            box.title, box.subject, box.line, end, self._marks([box, *parts], extras, box)
        )
        last = box.line
        for line in self.lines[box.line.number : box.line.number + 100]:
            if not line.text or line.start >= end or re.match(rf"{_BULLET}|#", line.text):
                break
            last = line
        bullet = re.match(r"(\s*)(\S*\s+|\S)", box.line.text)
        assert bullet
        lead = bullet[1] + ("\t" if "\t" in bullet[0] else " " * len(bullet[2]))
        return item._replace(
            status="done" if box.is_ticked else "open",
            numbers=tuple(it.number for it in (box, *parts) if it is box or "." in it.number),
            slot=(last.start + len(last.text), f"\n{lead}- "),
        )

    def _item(self, title: str, subject: str, first: Line, end: int, marks: list[Mark]) -> PlanItem:
        is_done = all(mark.is_set_by != _TO_CLOSE for mark in marks)
        text = self.text[first.start : end]
        status = "done" if is_done else "open"
        return PlanItem(
            title, subject, first.start, end, first.number, text, status, marks, self._values
        )

    def _marks(
        self, boxes: Sequence[Box], extras: Sequence[Box], own: Box | None = None
    ) -> list[Mark]:
        """`own` is the box that is the task. A manual one is ticked only if all are manual."""
        seen, marks, optional = Counter[str](), [], set(extras)
        is_for_a_person = all(it.is_manual for it in boxes if it is not own and it not in optional)
        is_for_a_person = is_for_a_person and not (own and natures.builds(own.subject))
        for box in boxes:
            seen[box.subject] += 1
            stays = box in optional or (box.is_manual and box is not own and not is_for_a_person)
            setters = _TO_OPEN if box.is_ticked else frozenset() if stays else _TO_CLOSE
            name = f"{box.subject}#{seen[box.subject]}"
            mark = Mark(name, box.at, box.at + len(box.mark), box.mark, setters)
            if box is not own and box not in optional:
                part = Part(box.title, box.is_ticked, box.is_manual, box.depth)
                mark = mark._replace(part=part, line_end=box.line.start + len(box.line.text))
            marks.append(mark)
        return marks

    def _boxes(self) -> Iterator[Box]:
        around: list[tuple[int, bool]] = []
        for line in (line for line in self.lines if line.text):
            match = _BOX.match(_as_typed(line.text))
            indent = _indent(line)
            if match or line.number in self._titles or re.match(_BULLET, line.text):
                around = [outer for outer in around if outer[0] + 2 <= indent]
            if not match:
                continue
            if len(around) >= MAX_DEPTH:
                raise Unreadable(f"boxes are nested over {MAX_DEPTH} deep", line.number, "limit")
            text = line.text[match.start("text") :]
            title = text.removesuffix(natures.LEFT)
            is_inside_one = any(it[1] for it in around) and not natures.builds(text)
            is_manual = is_inside_one or natures.is_manual(text)
            numbered = _NUMBER.match(title)
            number, subject = (numbered[1], title[numbered.end() :]) if numbered else ("", title)
            is_optional = bool(match["star"] or (numbered and numbered[2]))
            place = line, line.start + match.start("mark"), line.text[slice(*match.span("mark"))]
            yield Box(*place, number, title, subject, is_optional, indent, len(around), is_manual)
            around.append((indent, is_manual))


def has_box(text: str) -> bool:
    return any(_BOX.match(_as_typed(line)) for line in text.split("\n"))


def _as_typed(line: str) -> str:
    """With a plain sign in the place of each that an editor or an input method put for one."""
    return line if line.isascii() else line.translate(_LOOKALIKES)


def _indent(line: Line) -> int:
    return len(line.text[: len(line.text) - len(line.text.lstrip(" \t\u00a0>"))].expandtabs(4))
