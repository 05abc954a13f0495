"""From what each file says to edges between tickets. A blocker is never dropped."""

from collections.abc import Iterable
from typing import NamedTuple

from tracker.tickets.index import Index, Viewpoint
from tracker.tickets.layout import stem
from tracker.tickets.model import FINISHED, Problem, Severity, Ticket
from tracker.tickets.references import Reference, references


class Mention(NamedTuple):
    """One item under a blocker label. A reverse one names what this ticket blocks."""

    text: str
    line: int
    loose: bool
    reverse: bool


class Reading(NamedTuple):
    """What one file says, before other files are known."""

    ticket: Ticket | None
    problems: tuple[Problem, ...]
    mentions: tuple[Mention, ...] = ()


def link(readings: Iterable[Reading]) -> tuple[list[Ticket], list[Problem]]:
    readings = list(readings)
    problems = [problem for reading in readings for problem in reading.problems]
    tickets, sources = _identify(readings, problems)
    index = Index(tickets)
    edges: dict[str, dict[str, None]] = {id_: {} for id_ in tickets}
    for id_, ticket in tickets.items():
        viewpoint = Viewpoint(index, ticket)
        for mention in sources[id_].mentions:
            for reference in references(mention.text, viewpoint, mention.loose):
                if len(reference.matches) != 1:
                    problems.append(_unsound(ticket, mention, reference))
                elif mention.reverse:
                    edges[reference.matches[0]][id_] = None
                else:
                    edges[id_][reference.matches[0]] = None
    finished = {ticket.path for ticket in tickets.values() if ticket.status in FINISHED}
    problems = [p._replace(severity="warning") if p.path in finished else p for p in problems]
    faulty = {problem.path for problem in problems if problem.severity == "error"}
    linked = [
        ticket._replace(blocked_by=tuple(edges[id_]), is_faulty=ticket.path in faulty)
        for id_, ticket in tickets.items()
    ]
    return linked, sorted(set(problems), key=lambda problem: problem[2:])


def unsound(ticket: Ticket, reading: Reading, index: Index) -> list[Problem]:
    """What is wrong with the blockers of a file that has not been written yet."""
    return [
        _unsound(ticket, mention, reference)
        for mention in reading.mentions
        for reference in references(mention.text, Viewpoint(index, ticket), mention.loose)
        if len(reference.matches) != 1
    ]


def _is_archived(reading: Reading) -> bool:
    return reading.ticket is not None and reading.ticket.shelf == "skipped"


def _identify(
    readings: list[Reading], problems: list[Problem]
) -> tuple[dict[str, Ticket], dict[str, Reading]]:
    """Give every ticket an id of its own. Of two that claim one, the second uses its stem."""
    tickets: dict[str, Ticket] = {}
    sources: dict[str, Reading] = {}
    for reading in sorted(readings, key=_is_archived):
        if not (ticket := reading.ticket):
            continue
        if twin := tickets.get(ticket.id):
            # Archiving frees an id, in the tools that archive.
            pairs = [(ticket, twin)] if _is_archived(reading) else [(ticket, twin), (twin, ticket)]
            for one, other in pairs:
                message = f"duplicate id {twin.id}: {other.path} has it too"
                problem = Problem("duplicate-id", "error", one.path, 1, message)
                problems.append(problem if pairs[1:] else problem._replace(severity="warning"))
            tickets[twin.id] = twin._replace(aliases=(twin.key,))
            ticket = ticket._replace(aliases=(twin.key,))
            by_stem = f"{ticket.spec}/{stem(ticket.path)}"
            by_path = f"{ticket.spec}/{ticket.path.replace('/', '~')}"
            ticket = ticket._replace(id=by_path if by_stem in tickets else by_stem)
        tickets[ticket.id], sources[ticket.id] = ticket, reading
    return tickets, sources


def _unsound(ticket: Ticket, mention: Mention, reference: Reference) -> Problem:
    if reference.matches:
        code, cause = "ambiguous-blocker", f"is ambiguous: {', '.join(reference.matches)}"
    else:
        code, cause = "unresolved-blocker", "matches no ticket"
    line = mention.line + mention.text.count("\n", 0, reference.start)
    role = "blocked ticket" if mention.reverse else "blocker"
    severity: Severity = "warning" if mention.reverse else "error"
    return Problem(code, severity, ticket.path, line, f"{role} `{reference.text}` {cause}")
