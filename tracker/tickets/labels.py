"""Reading fields from markdown: `Status: x` in its many styles, and `## Blocked by` sections.

Status and blockers count anywhere in the file. Other labels count only above the first
section, where they cannot be prose. Code, comments and dated notes hold no labels.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from tracker.tickets.fields import Field, FieldItem
from tracker.tickets.lines import HEADING, RULE, Heading, Line, headings
from tracker.tickets.words import (
    KNOWN_FIELDS,
    LOOSE_LABELS,
    NOTE_HEADINGS,
    field_name,
    squash,
    status_of,
)

_ANYWHERE = ("status", "blocked_by")
# A line with none of these opens no field, and most prose has none.
_MARKS = (":", "：", "**", "|", "##", "---", "Blocked by", "Depends on")
_MARK = re.compile("|".join(map(re.escape, _MARKS)))
_NAME = r"[^\W\d_](?:[\w \u00a0/-]{0,28}?[^\W_])?"
_GLOSS = r"(?:[ ]?[(（][^()（）]*[)）])?"
# `Blocked by #12` needs no colon, since what follows cannot be prose.
_NO_COLON = (
    r"(?:(?<=Blocked\ by)|(?<=Depends\ on)|(?<=Blocked\ by\*\*)|(?<=Depends\ on\*\*))"
    r"(?:\ [—–-])?"
    r"(?=\ (?:\#\d|0\d|\d+(?:,|\.?$)|https?://\S+/\d+\b|`?[\w./-]*\d+-[\w-]+\.md|\[[^\]]*\]\(\S*\d+-))"
)
_LABEL = re.compile(
    rf"""[ \t\u00a0\u3000]*+(?:>[ ]?)?
    (?P<bullet>(?:[-*+]|\d\d?[.)])[ \t]+(?:\[[ xX]\][ ])?)?+(?P<hashes>\#{{1,6}}[ \t]+)?
    (?:[^\w\s*|`>"'(\[#-]+[ ]?)?(?P<open>[*_]{{0,2}})(?P<name>{_NAME}{_GLOSS})
    (?P<early>[*_]{{0,2}})(?:[ \u00a0]*[:：]|\.(?=\*\*[ ]\S)|{_NO_COLON})
    (?P<late>(?P=open)(?<=[*_]))?[ \t\u00a0\u3000]*""",
    re.VERBOSE,
)
# A label in a numbered list, in a checklist, or indented deeply.
_BURIED = re.compile(r"\s{4}|[\s>]*(?:\d|[-*+]\s+\[)")
_UNDERLINE = re.compile(r"-{3,}$")
_WORDS = re.compile(r"[^\W\d][^\d:：]*$")
_NAMES_TICKET = re.compile(r"[#`]\d|\d\d|\[.*\]\(")
_OTHER_TOPIC = re.compile(
    r"(?i)\W*(?:not?\b|non\b|(?:un)?blocks\b|(?:un)?blocking\W*$|relate|see\b|note|comment|accept)"
)
_ROW = re.compile(rf"\|[ *]*(?P<name>{_NAME})[ *:：]*\| *(?P<value>[^|]*?) *\|\s*$")
_TABLE_RULE = re.compile(r"\|[ :]*-")
_CELL = re.compile(r"\|\s*([^|]*?)\s*(?=\|)")
_COLON = re.compile("[:：]")
_BOLD_LINE = re.compile(r"\*\*([^*]+)\*\*\s*$")
_BULLET = re.compile(r"[ \t]*(?:[-*+•|]|[1-9]\d?[.)])[ \t]+(?:\[[ xX]\][ \t]+)?")
# Between two labels on one line. Mere punctuation could be prose, so it is a weak gap.
_NEXT_LABEL = re.compile(
    r"(?<!\s)(?:\s+(?P<mark>[·|•])\s+|\s*<br ?/?>\s*|\s+(?=\*\*)"
    r"|(?P<weak>[.,;]\s+|\s+/\s+|\s\s+)(?=[A-Z]))"
    r"(?=[*_]{0,2}[^\W\d][\w -]{0,20}[*_]{0,2}[:：])"
)


def read(lines: list[Line]) -> list[Field]:
    fields: list[Field] = []
    titles = {heading.line.number: heading for heading in headings(lines)}
    preamble = True
    notes = 0
    first_title = min(titles, default=0)
    taken = 0
    # Notes tell of old blockers, and steps and sub-items of other things' fields.
    # These count only in a file that does not have the field anywhere else.
    fallbacks: list[Field] = []
    margin = None
    for index, line in enumerate(lines):
        text = line.text
        if not text:
            continue
        heading = titles.get(line.number)
        if heading and not (notes and (line.text[0] == " " or heading.level > notes)):
            notes = heading.level if squash(heading.text) in NOTE_HEADINGS else 0
            preamble = preamble and line.number == first_title
        margin = margin if text[0] in " \t" else index
        if line.start < taken or (notes and text[0] in " \t->") or not _MARK.search(text):
            continue
        if margin != index and text[:4].isspace() and _opens_code(lines, margin):
            continue
        for field in _labelled(lines, index, heading, preamble):
            if notes:
                if field.name == "blocked_by":
                    fallbacks.append(field)
            elif field.name != "blocked_by" and _BURIED.match(text):
                if _could_be_own(field, line, preamble):
                    fallbacks.append(field)
            elif field.name in _ANYWHERE or (not heading and preamble and field.name != "title"):
                fields.append(field)
                taken = field.end if field.items and not field.items[0].loose else 0
                if field.form == "section" and heading:
                    fields += _subsections(lines, index, heading, field)
    sure = {field.name for field in fields}
    return fields + [field for field in fallbacks if field.name not in sure]


def _could_be_own(field: Field, line: Line, preamble: bool) -> bool:
    """Whether a buried label could be the ticket's. One with a checkbox is a task."""
    if "]" in line.text[: field.value_start - line.start]:
        return False
    if preamble and field.name in KNOWN_FIELDS - {"title"}:
        return True
    return field.name == "status" and status_of(field.text, {}) is not None


def _opens_code(lines: list[Line], index: int | None) -> bool:
    """Whether what is indented below a line is code: so it is after a paragraph and a gap."""
    if index is None or lines[index + 1].text:
        return False
    return not (HEADING.match(lines[index].text) or _BULLET.match(lines[index].text))


def may_hold_any(body: str) -> bool:
    """False if no line can open a field. Below a header that is usual, and quick to find out."""
    rows = body.split("\n")
    marks = [mark for mark in _MARKS if mark in body]
    for text in {row.rstrip() for mark in marks for row in rows if mark in row}:
        heading = HEADING.match(text)
        if heading and _section_label(heading[2]):
            return True
        if text[0] == "|" or text[:3] == "---" or _LABEL.match(text) or _BOLD_LINE.match(text):
            return True
    return False


def _labelled(
    lines: list[Line], index: int, heading: Heading | None, preamble: bool
) -> Iterator[Field]:
    line = lines[index]
    if line.text[0] == "|":
        yield from _row(lines, index)
        yield from _columns(lines[index : index + 4]) if preamble else ()
    elif _LABEL.match(line.text):
        if not (heading and heading.level == 1):
            yield from _inline(lines, index)
    elif heading and heading.level > 1:
        yield from _section(lines, index, heading.text)
    elif bold := _BOLD_LINE.match(line.text):
        yield from _section(lines, index, bold[1])
    elif index and _UNDERLINE.match(line.text) and _WORDS.match(lines[index - 1].text):
        yield from _section(lines, index, lines[index - 1].text)


def _subsections(lines: list[Line], index: int, top: Heading, section: Field) -> Iterator[Field]:
    """The blockers under the subheadings of a section, and any that a subheading itself is."""
    if section.name != "blocked_by" or squash(section.label) in LOOSE_LABELS:
        return
    for at in range(index + 1, len(lines)):
        line = lines[at]
        if not line.text.startswith(("#", "**")):
            continue
        heading = HEADING.match(line.text)
        if heading and len(heading[1]) <= top.level:
            return
        bold = None if section.items else _BOLD_LINE.match(line.text)
        title = heading[2] if heading else bold and bold[1]
        if not title:
            continue
        if _section_label(title) or (_LABEL.match(line.text) and not title.endswith(":")):
            return
        if _OTHER_TOPIC.match(title):
            continue
        value = title if _NAMES_TICKET.match(title) else ""
        start = line.start + (line.text.index(value) if value else len(line.text))
        field = _field(section.label, line, start, value, _below(lines, at, True, False, value))
        # After a list of the section's own, a subheading may as well open something else.
        items = (item._replace(loose=item.loose or bool(section.items)) for item in field.items)
        yield field._replace(form="section", items=tuple(items))


def _row(lines: list[Line], index: int) -> Iterator[Field]:
    line = lines[index]
    row = _ROW.match(lines[index].text)
    if not row:
        return
    is_head = any(_TABLE_RULE.match(below.text) for below in lines[index + 1 : index + 2])
    if not is_head or status_of(row["value"], {}):
        yield _field(row["name"], line, line.start + row.start("value"), row["value"], [])


def _columns(lines: list[Line]) -> Iterator[Field]:
    """A table with labels across the top and one row of values."""
    rows = [line for line in lines if line.text.startswith("|")]
    if rows == lines[:3] and len(rows) == 3 and _TABLE_RULE.match(rows[1].text):
        cells = zip(_CELL.finditer(rows[0].text), _CELL.finditer(rows[2].text), strict=False)
        for label, value in cells:
            if field_name(label[1]) in KNOWN_FIELDS and field_name(value[1]) not in KNOWN_FIELDS:
                yield _field(label[1], rows[2], rows[2].start + value.start(1), value[1], [])


def _inline(lines: list[Line], index: int) -> Iterator[Field]:
    line = lines[index]
    at = 0
    while label := _LABEL.match(line.text, at):
        following = _next_label(line.text, label)
        value = line.text[label.end() : following.start() if following else None]
        if label["open"] and not (label["early"] or label["late"]):
            value = value.removesuffix(label["open"])
        name = field_name(label["name"])
        below = []
        if not following and (name == "blocked_by" or (not value and name in KNOWN_FIELDS)):
            below = _below(lines, index, bool(label["hashes"]), bool(label["bullet"]), value)
        value = value.rstrip("\\ ")
        yield _field(label["name"], line, line.start + label.end(), value, below)
        if not following:
            return
        at = following.end()


def _next_label(text: str, previous: re.Match[str]) -> re.Match[str] | None:
    """The gap before the next label on the same line."""
    if not _COLON.search(text, previous.end()):
        return None
    for gap in _NEXT_LABEL.finditer(text, previous.end()):
        label = _LABEL.match(text, gap.end())
        if not label:
            continue
        name = field_name(label["name"])
        if gap["weak"]:
            among_fields = field_name(previous["name"]) in KNOWN_FIELDS - {"title"}
            if name == "blocked_by" or (name in KNOWN_FIELDS and among_fields):
                return gap
        elif name in KNOWN_FIELDS or (gap["mark"] and label["open"]):
            return gap
    return None


def _section(lines: list[Line], index: int, title: str) -> Iterator[Field]:
    if found := _section_label(title):
        line = lines[index]
        name, value = found
        start = line.start + (line.text.rindex(value) if value else len(line.text))
        below = _below(lines, index, True, False, value)
        yield _field(name, line, start, value, below)._replace(form="section")


@lru_cache(maxsize=4096)
def _section_label(title: str) -> tuple[str, str] | None:
    """The label that a heading is, and any value in the heading itself."""
    name = re.sub(r"^\d\d?[.)]\s+", "", title)
    value = ""
    if numbered := re.fullmatch(r"(\D{1,40}?)\s+(#?\d.*)", _unglossed(name)):
        name, value = numbered.groups()
    return (name, value) if field_name(name) in (("blocked_by",) if value else _ANYWHERE) else None


def _unglossed(label: str) -> str:
    return re.split("[(（]", label)[0].rstrip()


def _below(
    lines: list[Line], index: int, section: bool, in_list: bool, value: str
) -> list[tuple[Line, bool]]:
    """The lines that go on with a label's value, each with whether a gap comes before it."""
    found: list[tuple[Line, bool]] = []
    gap = False
    for line in (lines[at] for at in range(index + 1, len(lines))):
        if not line.text:
            gap = True
            continue
        bullet = _BULLET.match(line.text)
        label = _LABEL.match(line.text)
        bold = _BOLD_LINE.match(line.text)
        if bold and not (found or value) and status_of(bold[1], {}):
            return [(line, False)]
        if HEADING.match(line.text) or RULE.match(line.text) or bold:
            break
        # A label nested under an item is about that item.
        nested = bullet and found and _indent(line) > _indent(found[0][0])
        name = label and not nested and field_name(label["name"])
        repeats = section and bullet and name == "blocked_by"
        if name and not repeats and (name in KNOWN_FIELDS or not (section or bullet)):
            break
        if section and _TABLE_RULE.match(line.text):
            del found[-1:]
            continue
        sibling = bullet and _indent(line) <= _indent(lines[index]) and (in_list or value)
        if not section and (sibling or line.text[0] == "|" or (gap and (value or found))):
            break
        found.append((line, gap))
        gap = False
    return [(line, gap and not (section and at == 0)) for at, (line, gap) in enumerate(found)]


def _indent(line: Line) -> int:
    return len(line.text) - len(line.text.lstrip())


def _field(label: str, line: Line, start: int, value: str, below: list[tuple[Line, bool]]) -> Field:
    name = field_name(label)
    label = _unglossed(label)
    loose = squash(label) in LOOSE_LABELS
    items = [FieldItem(value, line.number, start, start + len(value), loose)] if value else []
    top = None
    for next_line, gap in below[: 1 if name == "status" else None]:
        bullet = _BULLET.match(next_line.text)
        end = next_line.start + len(next_line.text)
        if items and not bullet and not gap:
            last = items[-1]
            padding = " " * (next_line.start - last.end - 1) + "\n"
            items[-1] = last._replace(text=last.text + padding + next_line.text, end=end)
            continue
        text = next_line.text[bullet.end() :] if bullet else next_line.text.lstrip()
        if bullet and top is None:
            top = (_indent(next_line), gap and not items)
        if bullet and top:
            aside = _indent(next_line) > top[0] or top[1] or bool(value)
        else:
            aside = gap or bool(items) or text.endswith((":", "："))
        items.append(FieldItem(text, next_line.number, end - len(text), end, loose or aside))
    span = (items[0].start, items[-1].end) if items else (start, start)
    end = next((last.end for last, _ in reversed(below) if last.start < span[1]), line.end)
    return Field(name, label, "line", line.number, line.start, end, *span, tuple(items), bool(top))
