"""From what each file says to edges between tickets. A blocker is never dropped."""

import shlex
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from tracker.tickets.catalog import Owners
from tracker.tickets.index import Index, Viewpoint
from tracker.tickets.layout import stem
from tracker.tickets.model import FINISHED, Problem, Severity, Ticket
from tracker.tickets.parents import with_parents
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
    possible_blockers: tuple[Mention, ...] = ()


def link(readings: Iterable[Reading]) -> tuple[list[Ticket], list[Problem]]:
    readings = list(readings)
    problems = [problem for reading in readings for problem in reading.problems]
    tickets, sources = _identify(readings, problems)
    index = Index(tickets)
    edges: dict[str, dict[str, None]] = {i: dict.fromkeys(t.blocked_by) for i, t in tickets.items()}
    for id_, ticket in tickets.items():
        viewpoint = Viewpoint(index, ticket)
        for mention in sources[id_].mentions:
            for reference in references(mention.text, viewpoint, mention.loose):
                if len(reference.matches) != 1:
                    problems.append(_unsound(ticket, mention, reference))
                elif ticket.line and reference.matches == [id_]:
                    continue
                elif mention.reverse:
                    edges[reference.matches[0]][id_] = None
                else:
                    edges[id_][reference.matches[0]] = None
    owners = Owners(tickets.values())
    owned = [(problem, owners.of(problem)) for problem in problems]
    problems = [
        p._replace(severity="warning") if t and t.status in FINISHED else p for p, t in owned
    ]
    faulty = {t.id for p, t in owned if t and p.severity == "error" and t.status not in FINISHED}
    linked = {
        id_: ticket._replace(blocked_by=tuple(edges[id_]), is_faulty=id_ in faulty)
        for id_, ticket in tickets.items()
    }
    if any(ticket.fields and "parent" in ticket.fields for ticket in linked.values()):
        linked = with_parents(linked)
    for id_, ticket in linked.items():
        possible = sources[id_].possible_blockers
        if possible and ticket.status not in FINISHED:
            problems += _unread(ticket, possible, linked, index)
    return list(linked.values()), sorted(set(problems), key=lambda problem: problem[2:])


def _unread(
    ticket: Ticket, possible: Iterable[Mention], tickets: Mapping[str, Ticket], index: Index
) -> Iterator[Problem]:
    """Warn of each possible blocker, unless the two tickets are in some order anyway."""
    for mention in possible:
        found = references(mention.text, Viewpoint(index, ticket))
        for reference in (it for it in found if len(it.matches) == 1):
            other = tickets[reference.matches[0]]
            is_earlier = (
                ticket.is_in_the_chain and other.spec == ticket.spec and other.turn < ticket.turn
            )
            is_later = not ticket.line and _waits(tickets, other, ticket.id)
            if not (
                is_earlier
                or is_later
                or other.status in FINISHED
                or _waits(tickets, ticket, other.id)
            ):
                command = shlex.join(["tracker", "block", ticket.id, "--by", other.id])
                message = f"this line is not read as a blocker; if it is one: `{command}`"
                place = ticket.path, mention.line
                yield Problem("unread-blocker", "warning", *place, message, reference.text)


def _waits(tickets: Mapping[str, Ticket], ticket: Ticket, other: str) -> bool:
    """Whether it waits on `other`, directly or not. The search is bounded to keep `ready` fast."""
    seen = {ticket.id}
    todo = deque([ticket])
    while todo and other not in seen and len(seen) < 200:
        new = [id_ for id_ in todo.popleft().blocked_by if id_ not in seen]
        seen.update(new)
        todo += map(tickets.__getitem__, new)
    return other in seen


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
        ticket = reading.ticket
        if not ticket:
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
        tickets[ticket.id] = ticket
        sources[ticket.id] = reading
    return tickets, sources


def _unsound(ticket: Ticket, mention: Mention, reference: Reference) -> Problem:
    if reference.matches:
        code = "ambiguous-blocker"
        cause = f"is ambiguous: {', '.join(reference.matches)}"
    else:
        code = "unresolved-blocker"
        cause = "matches no ticket"
    line = mention.line + mention.text.count("\n", 0, reference.start)
    role = "blocked ticket" if mention.reverse else "blocker"
    severity: Severity = "warning" if mention.reverse else "error"
    message = f"{role} `{reference.text}` {cause}"
    return Problem(code, severity, ticket.path, line, message, reference.text)
