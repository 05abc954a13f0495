"""BMAD. Its stories are done in order, and `sprint-status.yaml` may have their statuses."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache

from tracker.tickets import words
from tracker.tickets.catalog import natural
from tracker.tickets.document import Document
from tracker.tickets.layout import stem
from tracker.tickets.links import Reading
from tracker.tickets.model import FINISHED, Part, Problem, Spec, Status, Ticket

SPRINT = "sprint-status.yaml"
# A story that awaits a person's review has been built.
WORDS: dict[str, Status] = {
    **dict.fromkeys(("approved", "readyfordev", "readyfordevelopment", "drafted"), "not-started"),
    **dict.fromkeys(("readyforreview", "readyfortesting", "readyfordone"), "in-progress"),
    "contexted": "not-started",
}
_WRITTEN: dict[Status, str] = {
    "not-started": "ready-for-dev",
    "in-progress": "in-progress",
    "complete": "done",
}
# The file is often no valid YAML, so it is read by its lines.
_ROW = re.compile(r"(?m)^[ \t]+[\"']?(\d+-\d+[^\s:\"']*)[\"']?:[ \t]*[\"']?([\w-]+)")
_NUMBER = re.compile(r"(?:story-|spec-)?([a-z]?\d+(?:[.-]\d+)+[a-z]?)(?![a-z])")


def spec_of(root: str, path: str) -> Spec:
    return Spec(posixpath.basename(root), root, None, is_a_sequence=True)


def refined(reading: Reading, document: Document) -> Reading:
    """Later sections have statuses of their own, and `Dependencies` mostly lists packages."""
    assert reading.ticket
    ticket = reading.ticket._replace(aliases=tuple(filter(None, [_number(reading.ticket.path)])))
    problems = (it for it in reading.problems if it.code not in ("second-status", "near-miss"))
    written = [it for it in document.labels if words.squash(it.label) == "blockedby"]
    lines = {item.line for field in written for item in field.items}
    mentions = (it for it in reading.mentions if it.line in lines)
    return Reading(_as(ticket, ticket.raw_status or ""), (*problems,), (*mentions,))


def joined(
    root: str, readings: Mapping[str, Reading], paths: Collection[str], text: Callable[[str], str]
) -> Iterator[tuple[str, Reading]]:
    sprint = next((it for it in _sprints(f"{root}/") if it in paths), "")
    source = text(sprint) if sprint else ""
    rows = {path: _row_of(path, source) for path in readings}
    is_listed = all(row for path, row in rows.items() if _number(path))

    def place(path: str) -> tuple[int, str]:
        row, number = rows[path], _number(path)
        return (row.start() if row else len(source)) if is_listed else not number, natural(
            number or path
        )

    before: tuple[str, ...] = ()
    for turn, path in enumerate(sorted(readings, key=place)):
        ticket, problems, *rest = readings[path]
        if ticket:
            row = rows[path]
            if row and ticket.status not in FINISHED and (said := _status(row[2])):
                is_later = said in FINISHED or row[2] != "backlog"
                ticket = _as(ticket._replace(status=said), row[2]) if is_later else ticket
                ticket = ticket._replace(shelf=said if said in FINISHED else None)
                problems = tuple(it for it in problems if it.code != "unknown-status")
            ticket = ticket._replace(blocked_by=before, turn=turn, is_in_order=True)
            before = (ticket.id,)
        yield path, Reading(ticket, problems, *rest)
    written = {row[1] for row in rows.values() if row}
    unwritten = [it for it in _rows(source) if it[1] not in written and it[2] != "done"]
    if unwritten:
        line, first = source.count("\n", 0, unwritten[0].start(1)) + 1, unwritten[0][1]
        more = f" and {len(unwritten) - 1} more" if unwritten[1:] else ""
        message = f"no file is written yet for the story {first}{more}, so no run does that"
        yield sprint, Reading(None, (Problem("no-story", "warning", sprint, line, message),))


def records(
    ticket: Ticket, status: Status, summary: str, text: Callable[[str], str]
) -> dict[str, str]:
    for sprint in _sprints(ticket.path) if status in _WRITTEN else ():
        source = text(sprint)
        if row := _row_of(ticket.path, source):
            return {sprint: source[: row.start(2)] + _WRITTEN[status] + source[row.end(2) :]}
    return {}


def is_a_record(path: str, own: Ticket | None) -> bool:
    return posixpath.basename(path) == SPRINT


def doubts(ticket: Ticket, text: Callable[[str], str]) -> list[str]:
    return []


def parts(text: str) -> list[Part]:
    return []


@lru_cache(1)
def _rows(source: str) -> list[re.Match[str]]:
    return [*_ROW.finditer(source)]


def _row_of(path: str, source: str) -> re.Match[str] | None:
    """The row with its key, or else the only one with its number."""
    named = [it for it in _rows(source) if it[1] == stem(path).removeprefix("spec-")]
    found = named or [it for it in _rows(source) if _number(f"{it[1]}.md") == _number(path)]
    return found[0] if len(found) == 1 else None


def _sprints(beside: str) -> list[str]:
    folder = posixpath.dirname(beside)
    return [posixpath.join(it, SPRINT) for it in (folder, posixpath.dirname(folder))]


def _number(path: str) -> str:
    found = _NUMBER.match(stem(path))
    return found[1].replace("-", ".") if found else ""


def _status(word: str) -> Status | None:
    return words.status_of(word, WORDS)


def _as(ticket: Ticket, word: str) -> Ticket:
    """To review a story is a person's work, which the next one does not wait for."""
    is_built = ticket.status == "in-progress" and re.search(r"(?i)review|testing|done", word)
    nature = "manual" if is_built else "change" if ticket.nature == "manual" else ticket.nature
    return ticket._replace(raw_status=word or None, nature=nature)
