"""Under roots that a person has named: which files are plans, and which only lie beside one."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping

from tracker.tickets.dialects import DIALECTS
from tracker.tickets.layout import stem
from tracker.tickets.links import Reading
from tracker.tickets.model import MAX_BYTES, Spec
from tracker.tickets.plans import headers, places
from tracker.tickets.plans.outline import Outline
from tracker.tickets.plans.status_lines import STATUS


def plans_in(
    root: str,
    paths: Iterable[str],
    readings: Mapping[str, Reading],
    format_of: Callable[[str], str],
) -> list[str]:
    """The plans under a root.

    `format_of` is empty for a file with no tasks. A plan among tickets is one of their notes.
    """
    inside = [path for path in paths if path.startswith(f"{root}/")]
    tickets = {path for path in inside if _is_plainly_a_ticket(readings.get(path))}
    crowded = {re.sub(r"(?:/(?:issues|tickets|tasks))?/[^/]*$", "", path) for path in tickets}

    def is_plan(path: str) -> bool:
        if path.rpartition("/")[0] in crowded or places.is_put_away(path[len(root) :]):
            return False
        if path.endswith(".json") or stem(path).casefold() == "tasks":
            return bool(format_of(path))
        is_dated = re.match(r"\d{4}-\d\d-\d\d", stem(path)) or places.format_at(path)
        return bool(is_dated) and format_of(path) in ("superpowers", "plan")

    return [path for path in inside if path not in tickets and is_plan(path)]


def holds_several(data: bytes) -> bool:
    """Whether a file has several tasks' headers, or no status but those of its `Task` sections."""
    if len(data) > MAX_BYTES or (data.count(b"\n---") < 3 and data.count(b"# Task ") < 2):
        return False
    text = data.decode(errors="replace")
    outline = Outline(text)
    starts = [it.line.number for it in outline.headings if re.match(r"Task [A-Z]?\d", it.text)]
    said = (it.number for it in outline.lines if STATUS.match(it.text))
    sections = {bisect_right(starts, line) for line in said}
    return headers.recognises(outline) or (0 not in sections and {1, 2} <= sections)


def without_documents(
    root: str, plans: Iterable[str], readings: Mapping[str, Reading], specs: Iterable[Spec]
) -> tuple[dict[str, Reading], list[Spec]]:
    """For a root that has plans: the readings and the specs, less what only lies beside those."""
    own = tuple(path.removesuffix("tasks.md") for path in plans)
    kept = {
        path: reading
        for path, reading in readings.items()
        if not path.startswith(f"{root}/")
        or (_is_plainly_a_ticket(reading) and not path.startswith(own))
    }
    used = {reading.ticket.spec for reading in kept.values() if reading.ticket}
    return kept, [s for s in specs if s.name in used or not f"{s.folder}/".startswith(f"{root}/")]


def _is_plainly_a_ticket(reading: Reading | None) -> bool:
    """Whether a file can only be a ticket.

    A design document has a status too, and sometimes a number.
    """
    ticket = reading.ticket if reading else None
    if not ticket:
        return False
    if ticket.dialect == "markdown":
        is_numbered = re.match(r"(?!\d{4}-\d\d-\d\d)\d", stem(ticket.path))
        return bool(ticket.raw_status and (is_numbered or "/issues/" in ticket.path))
    return DIALECTS[ticket.dialect].foreign or bool(
        ticket.raw_status and ticket.status != "blocked"
    )
