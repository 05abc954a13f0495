"""The edits that would mend a problem."""

from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice
from typing import NamedTuple

from tracker.errors import TrackerError
from tracker.language import completion
from tracker.language.spans import Span, place_of
from tracker.language.state import File
from tracker.tickets import blockers, words
from tracker.tickets.document import Document
from tracker.tickets.index import Viewpoint
from tracker.tickets.model import Problem, Ticket, Unreadable
from tracker.tickets.reader import meant_key
from tracker.tickets.references import references

# The field whose values may have been meant, for each code of a problem with a value.
_FIELDS = {
    "unknown-status": "status",
    "unknown-priority": "priority",
    "unknown-tier": "tier",
    "unknown-agent": "agent",
    "unknown-concern": "expect",
    "unresolved-blocker": "blocked_by",
}


class Fix(NamedTuple):
    title: str
    # The whole file afterwards.
    text: str


def fixes(file: File, problem: Problem) -> Iterator[Fix]:
    """The likeliest first."""
    span = place_of(file.text, problem)
    ticket = file.ticket_at(span.start)
    if not problem.about:
        return
    # With no place for its words, the span is the whole line.
    if words.squash(file.text[span.start : span.end]) == words.squash(problem.about):
        for word in _meant(file, ticket, problem, span):
            yield Fix(f"Change to {word}", file.text[: span.start] + word + file.text[span.end :])
    if ticket and not ticket.line:
        with suppress(TrackerError, Unreadable):
            yield from _edge_fixes(file, ticket, problem)


def _meant(file: File, ticket: Ticket | None, problem: Problem, span: Span) -> list[str]:
    if problem.code == "near-miss":
        meant = meant_key(problem.about)
        return [it for it in completion.keys(file) if words.field_name(it) == meant][:1]
    if problem.code == "ambiguous-blocker" and ticket:
        return [completion.name_of(it, ticket) for it in _named(file, ticket, problem.about)]
    found = completion.choices(file, _FIELDS.get(problem.code, ""), "", span.start)
    known = {it.text.casefold(): it.text for it in islice(found, 2000)}
    if problem.code == "unknown-status":
        known = {"open": "open", "done": "done"} | known
    elif problem.code == "unresolved-blocker" and ticket and ticket.line:
        known |= {it.key: it.key for it in file.tickets if it.id != ticket.id}
    return [known[it] for it in get_close_matches(problem.about.casefold(), known)]


def _edge_fixes(file: File, ticket: Ticket, problem: Problem) -> Iterator[Fix]:
    document, lookup = Document(file.text), Viewpoint(file.state.catalog.index, ticket)
    if problem.code == "unresolved-blocker":
        less = blockers.remove(
            document, ticket.dialect, lambda it: it.text == problem.about, lookup
        )
        if less.text != file.text:
            yield Fix(f"Remove the blocker {problem.about}", less.text)
    if problem.code == "unread-blocker":
        for other in _named(file, ticket, problem.about):
            name = blockers.name_for(other, ticket)
            more = blockers.add(document, ticket.dialect, name, lookup)
            yield Fix(f"Make {name} a blocker", more.text)


def _named(file: File, ticket: Ticket, text: str) -> list[Ticket]:
    catalog = file.state.catalog
    found = references(text, Viewpoint(catalog.index, ticket))
    return [catalog.tickets[id_] for it in found for id_ in it.matches]
