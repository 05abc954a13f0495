"""What can be typed at a place. This reads lines, since half-typed text often does not parse."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from tracker.agents import PRESETS
from tracker.language.spans import Span
from tracker.language.state import File
from tracker.settings import CODES, NEVER_EXPECTED, TIERS
from tracker.tickets import words
from tracker.tickets.blockers import name_for
from tracker.tickets.dialects import DIALECTS, ROOTS
from tracker.tickets.model import STATUSES, Ticket
from tracker.tickets.plans import task_master

# An editor asks again as more is typed.
MOST = 100
_KEYS = sorted(words.KNOWN_FIELDS - {"imported-from", "tracker-format"})
_LABEL = re.compile(r"""[\s>*_"'{+-]*([^\W_][^\n:：*"']{0,40})[*_"']*[:：]""")
_HEADING = re.compile(r"#+ +(.*)")
_IN_PROSE = re.compile(r"(?i)\b(blocked by|depends on)\b[^.)]*$")
# A line that only goes on with the list or the value above it.
_GOES_ON = re.compile(r"""\s*$|\s*[-*+] (?!\[.\])|\s*-$|\s+[\w"']""")
_BEING_TYPED = re.compile(r"""[^\s,，、;:：\[("'`*#]*$""")
_REST = re.compile(r"[\w/.-]*\w")
_FURTHEST = 40


class Choice(NamedTuple):
    text: str
    detail: str = ""


def completions(file: File, offset: int) -> tuple[Span, list[Choice]]:
    """The word that is being typed, and what it could become."""
    start = file.text.rfind("\n", 0, offset) + 1
    before = file.text[max(start, offset - 500) : offset]
    typed = re.search(_BEING_TYPED, before)
    assert typed, "the pattern matches any text"
    rest = _REST.match(file.text, offset)
    span = Span(offset - len(typed[0]), rest.end() if rest else offset)
    is_first = not before[: typed.start()].strip("*_\ufeff")
    if is_first and _may_be_a_key(file, start):
        found: Iterable[Choice] = _matching(map(Choice, keys(file)), typed[0])
    else:
        found = choices(file, field_at(file.text, span.start), typed[0], offset)
    return span, list(islice(found, MOST))


def field_at(text: str, offset: int) -> str:
    """The field whose value is written at a place, if any."""
    lines = text[:offset].rsplit("\n", _FURTHEST)[-_FURTHEST:]
    for distance, line in enumerate(reversed(lines)):
        label = _HEADING.match(line) if distance else None
        label = label or _LABEL.match(line)
        field = words.field_name(label[1]) if label else ""
        if field in words.KNOWN_FIELDS:
            is_open = not (label and line[label.end() :].strip("*_\r ")) or line.count(
                "["
            ) > line.count("]")
            return field if is_open or not distance else ""
        if not distance and _IN_PROSE.search(line):
            return "blocked_by"
        if not _GOES_ON.match(line):
            break
    return ""


def keys(file: File) -> list[str]:
    """Each field, as this file's dialect spells it."""
    name = file.tickets[0].dialect if file.tickets else ROOTS.get(file.path.partition("/")[0], "")
    dialect = DIALECTS.get(name, DIALECTS["tracker"])
    own = {"blocked_by": dialect.blockers, **dialect.keys}
    if not _has_header(file):
        return ["Blocked by", *(it.capitalize() for it in _KEYS if it != "blocked_by")]
    return [own.get(it, it) for it in _KEYS]


def choices(file: File, field: str, typed: str, offset: int) -> Iterator[Choice]:
    """The values of a field that have `typed` in them."""
    state, ticket = file.state, file.ticket_at(offset)
    if field in ("blocked_by", "blocking", "parent"):
        return _tickets(file, ticket, typed.casefold())
    if field == "files":
        return _matching(map(Choice, _next_parts(state.tracked_files, typed)), typed)
    if field == "status":
        return _matching(_statuses(file, ticket), typed)
    dialect = DIALECTS.get(ticket.dialect if ticket else "", DIALECTS["tracker"])
    values: dict[str, Iterable[str]] = {
        "labels": state.labels,
        "agent": state.project.settings.agents or PRESETS,
        "expect": (it for it in CODES if it not in NEVER_EXPECTED),
        "tier": TIERS,
        "priority": dialect.priorities.values() or ("critical", "high", "medium", "low"),
        "worktree": ("true", "false"),
    }
    return _matching(map(Choice, values.get(field, ())), typed)


def _matching(found: Iterable[Choice], typed: str) -> Iterator[Choice]:
    return (it for it in found if typed.casefold() in it.text.casefold())


def _tickets(file: File, own: Ticket | None, typed: str) -> Iterator[Choice]:
    """Those of its own spec come first. Any part of an id or a title finds one."""
    state = file.state
    spec = own.spec if own else state.catalog.spec_at(file.path)
    named = {
        it.reference.meaning
        for it in file.links
        if it.owner == own and it.reference.text.casefold() != typed
    }
    found = [it for text, it in state.searchable if typed in text]
    near = (it for it in found if it.spec == spec and typed in f"{it.key} {it.title}".casefold())
    # Another tool's JSON has no way to name a ticket elsewhere.
    far = () if file.path.endswith(".json") else (it for it in found if it.spec != spec)
    for other in chain(near, far):
        if other.id not in named and (not own or other.id != own.id):
            yield Choice(name_of(other, own or other._replace(spec=spec or "")), other.title)


def name_of(blocker: Ticket, dependent: Ticket) -> str:
    """The tasks of a plan call each other by their numbers."""
    is_beside = blocker.line and blocker.spec == dependent.spec and blocker.aliases
    return blocker.aliases[0] if is_beside else name_for(blocker, dependent)


def _statuses(file: File, ticket: Ticket | None) -> Iterator[Choice]:
    catalog = file.state.catalog
    said: dict[str, str] = {it: it for it in STATUSES}
    if ticket and ticket.dialect == "task-master":
        said = {word.strip('"'): status for status, word in task_master.VALUES.items()}
    elif ticket and ticket.dialect in DIALECTS:
        said = {catalog.word_for(ticket, it): it for it in STATUSES}
    said |= file.state.project.settings.statuses
    return (Choice(word, "" if word == status else status) for word, status in said.items())


def _next_parts(paths: Iterable[str], typed: str) -> Iterable[str]:
    """The files and folders in the folder that has been typed so far."""
    folder = typed[: typed.rfind("/") + 1]
    inside = (path[len(folder) :].partition("/") for path in paths if path.startswith(folder))
    return dict.fromkeys(folder + name + slash for name, slash, _ in inside)


def _has_header(file: File) -> bool:
    return file.text.lstrip("\ufeff").startswith("---")


def _may_be_a_key(file: File, line_start: int) -> bool:
    """In the header or, where there is none, above the first section."""
    above = file.text[:line_start]
    if file.path in file.state.catalog.plans or not above:
        return False
    return "\n---" not in above if _has_header(file) else "\n## " not in above
