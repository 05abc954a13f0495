"""All tickets as they were last read, and one file's newest text seen against them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tracker.language.spans import Span, after_label, find, line_span
from tracker.project import Project
from tracker.queries.checks import in_files
from tracker.statuses.problems import of_open_ticket
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.index import Viewpoint
from tracker.tickets.links import Reading, unsound
from tracker.tickets.model import FINISHED, Problem, Ticket
from tracker.tickets.references import Reference, references

# Only a reading of all files finds these.
_OF_ALL_FILES = ("duplicate-id", "unread-blocker", "overlap")


class State:
    """Making one reads all files, and builds the tables that a keystroke has no time to."""

    def __init__(self, project: Project, snapshot: Snapshot) -> None:
        self.project, self.snapshot, self.catalog = project, snapshot, snapshot.catalog
        self.problems: dict[str, list[Problem]] = defaultdict(list)
        for problem in in_files(project, snapshot, None):
            self.problems[problem.path].append(problem)
        self.edges = snapshot.edges(None)
        self.ready = {it.id for it in snapshot.frontier(None)}
        self.catalog.index.prepare()
        tickets = self.catalog.of(None)
        self.searchable = [(f"{it.id} {it.title}".casefold(), it) for it in tickets]
        self.labels = sorted({label for it in tickets for label in it.values("labels")})

    def reads(self, path: str) -> bool:
        """Whether a file is a ticket or a plan, or is one but for a fault."""
        return path in self.catalog.paths or (path in self.problems and not path.endswith(".toml"))

    @cached_property
    def tracked_files(self) -> list[str]:
        return self.project.repository.files_like(["**"])


class Link(NamedTuple):
    """A place where one ticket names another, or tries to."""

    span: Span
    owner: Ticket
    reference: Reference
    is_reverse: bool


class File:
    def __init__(self, state: State, path: str, text: str) -> None:
        self.state, self.path, self.text = state, path, text
        self.data = text.encode(errors="surrogatepass")

    @cached_property
    def readings(self) -> list[Reading]:
        return self.state.project.store.readings(self.state.catalog, self.path, self.data)

    @cached_property
    def tickets(self) -> list[Ticket]:
        """Half-typed text may have none, and is then taken for the ticket that it last was."""
        last = self.state.catalog.by_path.get(self.path)
        return [it.ticket for it in self.readings if it.ticket] or ([last] if last else [])

    def ticket_at(self, offset: int) -> Ticket | None:
        line = self.text.count("\n", 0, offset) + 1
        return next((it for it in reversed(self.tickets) if (it.line or 0) <= line), None)

    def line_of(self, ticket: Ticket, field: str) -> int:
        return self.state.project.store.line_of(ticket, field, self.data)

    @cached_property
    def links(self) -> list[Link]:
        return [link for reading in self.readings for link in self._links(reading)]

    def _links(self, reading: Reading) -> Iterator[Link]:
        if not reading.ticket:
            return
        lookup, end = Viewpoint(self.state.catalog.index, reading.ticket), 0
        for mention in reading.mentions:
            line = line_span(self.text, mention.line)
            value = after_label(self.text, mention.line)
            for reference in references(mention.text, lookup, mention.loose):
                # A range names several tickets in one place, which lies before `end`.
                starts = (max(value, end), max(line.start, end), line.start)
                found = filter(None, (find(self.text, it, reference.text) for it in starts))
                last = line.end + len(mention.text)
                if span := next((it for it in found if it.start <= last), None):
                    end = span.end
                    yield Link(span, reading.ticket, reference, mention.reverse)

    def place_of_edge(self, dependent: Ticket, blocker: Ticket) -> Span | None:
        edge = dependent.id, blocker.id
        return next(
            (it.span for it in self.links if (it.owner.id, it.reference.meaning) == edge), None
        )

    def problems(self) -> list[Problem]:
        """What `check` would say of this text, if no other file had changed since the state."""
        state = self.state
        known = state.problems.get(self.path, ())
        is_plan = self.path in state.catalog.plans
        found = [it for it in known if it.code in _OF_ALL_FILES or (is_plan and it.code == "cycle")]
        for reading in self.readings:
            ticket, own = reading.ticket, list(reading.problems)
            if ticket:
                own += unsound(ticket, reading, state.catalog.index)
            if ticket and self._is_finished(ticket):
                own = [it._replace(severity="warning") for it in own]
            elif ticket and not ticket.line:
                named = (it.reference.matches for it in self.links if not it.is_reverse)
                ticket = ticket._replace(blocked_by=tuple(it[0] for it in named if len(it) == 1))
                own += of_open_ticket(self.line_of, state.project.settings, state.edges, ticket)
            found += own
        return found

    def _is_finished(self, ticket: Ticket) -> bool:
        return ticket.status in FINISHED or ticket.id in self.state.snapshot.merged
