"""GSD. A spec is a phase, and a task is one of its plans. A plan is done once it has a summary."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from tracker.tickets.catalog import natural
from tracker.tickets.document import Document
from tracker.tickets.links import Mention, Reading
from tracker.tickets.model import FINISHED, Part, Spec, Status, Ticket

_PHASE = re.compile(r"(?i)\bphases? (\d+(?:\.\d+)?)")
_TASK = re.compile(r"<task\b([^<>]*+)>((?:[^<]++|<(?!/?task\b))*+)")
_UNFINISHED = re.compile(
    r"(?im)^status: *\W?(?:halted|partial|failed|incomplete|blocked|paused)|Self-Check: *FAILED"
)
_TICKED = re.compile(r"(?m)^ *- \[[xX]\] \W{0,9}(?:Phase (\d+(?:\.\d+)?)\b|(\d+(?:\.\d+)?-\d+))")
_NEEDS = re.compile(r"(?m)^#+ Phase (\d+(?:\.\d+)?)\b(?:.*\n(?!#)){0,6}?\W*Depends on\W*:(.*)")
_SUMMARY = """\
---
phase: {phase}
plan: "{plan}"
status: complete
---

# {title}: Summary

{summary}
"""


def spec_of(root: str, path: str) -> Spec:
    folder = posixpath.dirname(path)
    return Spec(posixpath.basename(folder), folder, None)


def refined(reading: Reading, document: Document) -> Reading:
    assert reading.ticket
    ticket, steps = reading.ticket, _TASK.findall(document.body)
    objective = re.search(r"<objective>\s*(.+)", document.body)
    title = (
        _first_words(objective[1]) if objective and not document.field("title") else ticket.title
    )
    wave, needs = document.field("wave"), document.field("blocked_by")
    fields = {name: it for name, it in (ticket.fields or {}).items() if name != "type"}
    ticket = ticket._replace(
        id=f"{ticket.spec}/{_key(ticket.path)}",
        title=title,
        fields=fields or None,
        nature="manual" if steps and len(steps) == len(parts(document.body)) else "change",
        turn=int(wave.text[:9]) if wave and wave.text.isdecimal() else 0,
        is_in_order=not needs,
    )
    problems = (it for it in reading.problems if it.code != "near-miss")
    return Reading(ticket, (*problems,), reading.mentions)


def joined(
    root: str, readings: Mapping[str, Reading], paths: Collection[str], text: Callable[[str], str]
) -> Iterator[tuple[str, Reading]]:
    """A plan waits for its `depends_on`, and for all of the phases that its own depends on."""
    roadmap = text(f"{root}/ROADMAP.md") if f"{root}/ROADMAP.md" in paths else ""
    ticked = {_plain(phase or plan) for phase, plan in _TICKED.findall(roadmap)}
    specs: dict[str, list[Ticket]] = defaultdict(list)
    for path in sorted(readings, key=natural):
        if ticket := readings[path].ticket:
            specs[ticket.spec].append(_with_progress(ticket, ticked, paths, text))
    broken = [path for path, reading in readings.items() if not reading.ticket]
    names = {_plain(_number(it)): it.id for some in specs.values() for it in some}
    phases = {_phase(some[0]): some for some in specs.values() if "/phases/" in some[0].path}
    needed = _needed(sorted(phases, key=lambda it: [*map(natural, it.split("."))]), roadmap)
    for ticket in (it for siblings in specs.values() for it in siblings):
        reading, phase = readings[ticket.path], _phase(ticket)
        named, unknown = _depends_on(reading.mentions, phase, names)
        earlier = [it.id for it in specs[ticket.spec] if _is_before(it, ticket, bool(named))]
        for number in needed[phase] if "/phases/" in ticket.path else ():
            is_last = number == needed[phase][-1]
            earlier += [it.id for it in phases[number] if is_last or it.status not in FINISHED]
            folder = posixpath.dirname(phases[number][0].path)
            unknown += tuple(Mention(it, 1, False, False) for it in broken if folder in it)
        blockers = (it for it in dict.fromkeys([*named, *earlier]) if it != ticket.id)
        ticket = ticket._replace(blocked_by=(*blockers,), is_in_order=False, turn=0)
        yield ticket.path, reading._replace(ticket=ticket, mentions=unknown)


def _with_progress(
    ticket: Ticket, ticked: Collection[str], paths: Collection[str], text: Callable[[str], str]
) -> Ticket:
    """The roadmap may have ticked a plan that has no summary. A status in the plan itself wins."""
    if ticket.raw_status and ticket.status != "in-progress":
        return ticket
    summary = next((it for it in _summaries(ticket) if it in paths), None)
    if summary and doubts(ticket, lambda path: text(path) if path in paths else ""):
        return ticket._replace(status="blocked", raw_status="unfinished, says its summary")
    names = (_phase(ticket), _plain(_number(ticket))) if "/phases/" in ticket.path else ()
    is_done = summary or any(it in ticked for it in names)
    return ticket._replace(status="complete", shelf="complete") if is_done else ticket


def records(
    ticket: Ticket, status: Status, summary: str, text: Callable[[str], str]
) -> dict[str, str]:
    """The summary of a plan that is open again is put aside."""
    there = {path: text(path) for path in _summaries(ticket) if text(path)}
    if status != "complete":
        aside = {path.replace("SUMMARY.md", "SUMMARY.old.md"): it for path, it in there.items()}
        return aside | dict.fromkeys(there, "") if status == "not-started" else {}
    said = _SUMMARY.format(
        phase=ticket.spec,
        plan=_number(ticket).rpartition("-")[2],
        title=ticket.title.rstrip("."),
        summary=summary or "It is complete.",
    )
    return {} if there else {_summaries(ticket)[0]: said}


def is_a_record(path: str, own: Ticket | None) -> bool:
    is_its_own = own and path in _summaries(own)
    return path.endswith(("SUMMARY.md", "/ROADMAP.md")) and not is_its_own


def doubts(ticket: Ticket, text: Callable[[str], str]) -> list[str]:
    said = (_UNFINISHED.search(text(path)) for path in _summaries(ticket))
    return [f"its summary says `{it[0]}`" for it in said if it]


def parts(text: str) -> list[Part]:
    """Its checkpoints, each of which waits for a person."""
    found = []
    for attributes, body in _TASK.findall(text):
        if "checkpoint:" in attributes:
            name = re.search(r"<(?:name|what-built|decision|action)>\s*(.+)", body)
            found.append(Part(f"Checkpoint: {_first_words(name[1] if name else '')}", False, True))
    return found


def _needed(phases: Sequence[str], roadmap: str) -> dict[str, list[str]]:
    """A phase follows all that come before it, unless the roadmap names which."""
    said = {_plain(phase): text for phase, text in _NEEDS.findall(roadmap)}
    needed: dict[str, list[str]] = defaultdict(list)
    for at, phase in enumerate(phases):
        text = re.sub(r"\(.*\)", "", said.get(phase, "?"))
        named = [_plain(it) for it in re.findall(r"\d+(?:\.\d+)?", text)]
        is_plain = (
            _PHASE.search(text) and {*named} <= {*phases[:at]} and not re.search(r"\d\s*[-–]", text)
        )
        is_clear = is_plain or re.match(r"(?i)\W*no(?:ne|thing)\b", text)
        direct = named if is_clear else phases[:at]
        behind = (it for other in direct if other in phases for it in (*needed[other], other))
        needed[phase] = [*dict.fromkeys(behind)]
    return needed


def _depends_on(
    mentions: Sequence[Mention], phase: str, names: Mapping[str, str]
) -> tuple[list[str], tuple[Mention, ...]]:
    """The plans that are named by their numbers, and what is left for the usual rules."""
    named, unknown = [], []
    for mention in mentions:
        number = re.match(r"(\d+(?:\.\d+)?-)?(\d+)(?!\d|[^/]*/)", mention.text)
        name = number and _plain(f"{number[1] or phase + '-'}{number[2]}")
        if name and name in names:
            named.append(names[name])
        elif not (number and number[1] and _plain(number[1][:-1]) != phase):
            # A plan of another phase that is not here has been archived with its milestone.
            unknown.append(mention)
    return named, (*unknown,)


def _is_before(one: Ticket, other: Ticket, has_needs: bool) -> bool:
    """Within a phase. `turn` is the wave, and a plan that is in order has no `depends_on`."""
    if one.turn and other.turn:
        return one.turn < other.turn and not has_needs
    return other.is_in_order and natural(one.path) < natural(other.path)


def _key(path: str) -> str:
    return posixpath.basename(path).removesuffix(".md").removesuffix("-PLAN")


def _number(ticket: Ticket) -> str:
    found = re.match(r"\d+(?:\.\d+)?-\d+", ticket.key)
    return found[0] if found else ticket.key


def _phase(ticket: Ticket) -> str:
    return _plain(ticket.spec.partition("-")[0])


def _plain(number: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", number)


def _summaries(ticket: Ticket) -> list[str]:
    beside = f"{posixpath.dirname(ticket.path)}/{_number(ticket)}-SUMMARY.md"
    return [*dict.fromkeys([ticket.path.removesuffix("PLAN.md") + "SUMMARY.md", beside])]


def _first_words(text: str) -> str:
    sentence = re.split(r"(?<=[.:])\s(?=[A-Z].{30})|</", " ".join(text.split()))[0]
    return sentence if len(sentence) <= 100 else sentence[:100].rpartition(" ")[0] + "…"
