"""One screen of `watch`: each spec's progress, then what runs, is stuck, is ready and is wrong."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime

from rich.cells import cell_len
from rich.text import Text

from tracker.queries import Need, Overview, SpecSummary, TicketHistory
from tracker.views import FINISHED, MARKS, Problem
from tracker_cli import output

_BAR = 20
_NEEDS = "Needs a person"
# A mark, a ticket's name, its title and a remark.
_Row = tuple[Text, str, str, Text]


def screen(
    found: Overview, stages: Mapping[str, str], size: tuple[int, int] | None = None
) -> list[Text]:
    """With a terminal's `size`, long lines are cut and long sections end in a count."""
    width, height = size or (None, None)
    groups = _groups(found)
    rows = {
        title: [_row(entry, found, stages.get(entry.view.id)) for entry in entries]
        for title, entries in groups.items()
    }
    tickets = {entry.view.id for entry in found.tickets}
    rows[_NEEDS] += [_need(need) for need in found.needs if need.target not in tickets]
    names = max((cell_len(row[1]) for group in rows.values() for row in group), default=0)
    sections = {"": _specs(found.specs)}
    sections |= {title: _aligned(group, names, width) for title, group in rows.items()}
    sections["Problems"] = [_problem(problem, width) for problem in found.problems]
    sections = {title: lines for title, lines in sections.items() if lines or title == "Ready"}
    room = _shares([len(s) for s in sections.values()], height and height - 2 * len(sections) + 2)
    lines: list[Text] = []
    for (title, section), share in zip(sections.items(), room, strict=True):
        if title:
            lines += [Text(), Text.assemble((title, "bold"), (f" {len(section)}", "dim"))]
        lines += section if len(section) <= share else _shortened(section, share)
    for line in lines if width else ():
        line.truncate(width or 0, overflow="ellipsis")
    return lines


def _groups(found: Overview) -> dict[str, list[TicketHistory]]:
    by_id = {entry.view.id: entry for entry in found.tickets}
    # A file may say that its ticket is blocked or has failed, with no attempt to show why.
    stopped = (id_ for id_, entry in by_id.items() if entry.view.status in ("failed", "blocked"))
    needed = (need.target for need in found.needs if need.target in by_id)
    stuck = dict.fromkeys([*found.expired, *found.abandoned, *needed, *stopped])
    running = (entry for entry in found.tickets if entry.view.status == "in-progress")
    return {
        "Running": [entry for entry in running if entry.view.id not in stuck],
        _NEEDS: [by_id[id_] for id_ in stuck],
        "Ready": [by_id[id_] for id_ in found.ready if id_ not in stuck],
    }


def _need(need: Need) -> _Row:
    """For one that is about a whole spec."""
    mark = Text(MARKS["blocked"], output.COLOURS["blocked"] or "")
    return mark, _flat(need.target), _flat(need.cause), Text(_flat(need.command or ""), "dim")


def _specs(specs: Sequence[SpecSummary]) -> list[Text]:
    """Unfinished specs come first, so that they are the last to be cut."""
    done = {s.spec: sum(s.counts[status] for status in FINISHED) for s in specs}
    names = max((cell_len(s.spec) for s in specs), default=0)
    lines = []
    for about in sorted(specs, key=lambda s: done[s.spec] == s.total):
        filled = _BAR * done[about.spec] // max(about.total, 1)
        line = Text.assemble((_padded(_flat(about.spec), names), "bold"), "  ")
        line.append("━" * filled, "green").append("─" * (_BAR - filled), "dim")
        lines.append(line.append(f"  {done[about.spec]}/{about.total} finished"))
    return lines or [Text("No tickets yet.")]


def _row(entry: TicketHistory, found: Overview, stage: str | None) -> _Row:
    ticket = entry.view
    state = output.state(ticket)
    lost = "lease expired" if ticket.id in found.expired else ""
    lost = "its run died" if ticket.id in found.abandoned else lost
    said = ": ".join(filter(None, (_remark(entry, stage), found.doing.get(ticket.id))))
    if ticket.ready or ticket.status in FINISHED:
        said = next((need.cause for need in found.needs if need.target == ticket.id), said)
    remark = Text(lost, "red") if lost else Text(_flat(said), "dim")
    name = ticket.id if len(found.specs) > 1 else ticket.id.partition("/")[2]
    return Text(MARKS[state], output.COLOURS[state] or ""), _flat(name), _flat(ticket.title), remark


def _remark(entry: TicketHistory, stage: str | None) -> str:
    ticket = entry.view
    attempt = next((a for a in entry.attempts if a.number == ticket.attempt), None)
    if ticket.ready:
        return output.priority(ticket.priority)
    if attempt is None or attempt.verdict not in (None, "failed"):
        said = ticket.raw_status or ticket.status
        is_same = said.lower().replace(" ", "-") == ticket.status
        return ticket.status if is_same else f"{ticket.status} ({said})"
    if ticket.status != "in-progress":
        return attempt.reason or attempt.note or ticket.status
    if ticket.held:
        return ", ".join(dict.fromkeys(["held", *(concern.code for concern in attempt.concerns)]))
    if stage:
        return f"attempt {attempt.number}, at {stage}"
    if attempt.result == "complete":
        return "waiting to land"
    if attempt.result:
        return f"attempt {attempt.number} {attempt.result}"
    if attempt.steps:
        return f"attempt {attempt.number}, after {attempt.steps[-1]}"
    started = datetime.fromisoformat(attempt.started).astimezone()
    day = "" if started.date() == date.today() else f"{started:%b %d} "
    return f"attempt {attempt.number} since {day}{started:%H:%M}"


def _aligned(rows: Sequence[_Row], names: int, width: int | None) -> list[Text]:
    titles = max((cell_len(row[2]) for row in rows), default=0)
    if width:
        remarks = min(max((row[3].cell_len for row in rows), default=0), width // 2)
        names = min(names, width * 2 // 5)
        titles = max(min(titles, width - names - remarks - 6), 8)
    return [
        Text.assemble(mark, " ", _padded(_key(name, names), names), "  ")
        .append(_padded(title, titles))
        .append_text(Text("  ") + remark if remark else remark)
        for mark, name, title, remark in rows
    ]


def _key(id_: str, room: int) -> str:
    """Where an id does not fit, its key says more than its spec does."""
    key = id_.partition("/")[2]
    return f"…/{key}" if key and cell_len(id_) > room else id_


def _problem(problem: Problem, width: int | None) -> Text:
    """Where both do not fit, the path gives way to the message."""
    excess = cell_len(str(problem)) + 2 - width if width else 0
    if width and excess > 0:
        name = problem.path.rpartition("/")[2]
        room = max(cell_len(problem.path) - excess, width // 4)
        problem = problem._replace(path=_padded(name, room).rstrip())
    return Text.assemble(("! ", output.COLOURS[problem.severity] or ""), _flat(str(problem)))


def _shares(wanted: Sequence[int], height: int | None) -> list[int]:
    """Lines for each section. A short one takes what it needs, and the long ones share the rest."""
    shares = list(wanted)
    while height is not None and sum(shares) > height and max(shares) > 1:
        most = max(shares)
        shares[shares.index(most)] = min(most - 1, max(height, 1))
    return shares


def _shortened(section: Sequence[Text], lines: int) -> list[Text]:
    return [*section[: lines - 1], Text(f"  … {len(section) - lines + 1} more", "dim")]


def _padded(text: str, width: int) -> str:
    fitted = Text(text)
    fitted.truncate(width, overflow="ellipsis", pad=True)
    return fitted.plain


def _flat(text: str) -> str:
    return " ".join(output.clean(text).split())
