"""One function for each tool. Its name, arguments and docstring are what a client is shown.

No tool takes a command or a remote: a client can run only the gate that a person has given.
"""

from collections.abc import Callable, Sequence
from typing import Annotated

from pydantic import BeforeValidator, Field

from tracker import edits, listing, queries
from tracker.commands import accept as accepting
from tracker.commands import close as closing
from tracker.commands import diff as diffing
from tracker.commands import dispatch as dispatching
from tracker.commands import holding
from tracker.commands import reclaim as reclaiming
from tracker.commands import reopen as reopening
from tracker.commands import revert as reverting
from tracker.errors import TrackerError
from tracker.project import Project
from tracker.views import Result
from tracker_cli.mcp.paging import CHARACTERS, ITEMS, Page


def _as_typed(value: object) -> object:
    """JSON's `true`, `false` and `null`, as a person would type them after `KEY=`."""
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else value


Ticket = Annotated[str, Field(description="An id, a unique shorthand or a path.")]
Target = Annotated[str, Field(description="A ticket or a spec.")]
Spec = Annotated[str | None, Field(description="A spec's name or path.")]
Several = Annotated[Sequence[str], BeforeValidator(lambda v: [v] if type(v) in (str, int) else v)]
OneOrMore = Annotated[Several, Field(min_length=1)]
Value = Annotated[str | list[str], BeforeValidator(_as_typed)]
Fields = dict[str, Value]
Number = Annotated[int, Field(ge=1, description="The attempt's number, which `dispatch` gave.")]
Seconds = Annotated[float | None, Field(gt=0, description="The lease's length, in seconds.")]
Offset = Annotated[int, Field(ge=0, description="The `next_offset` of the last reply.")]
Limit = Annotated[int, Field(ge=1, le=200)]

_ID_HAS_SPEC = "A ticket's id names its spec: `SPEC/KEY`."


def list_(
    project: Project,
    spec: Spec = None,
    all: bool = False,
    status: Several = (),
    label: Several = (),
    assignee: Several = (),
    type: Several = (),
    parent: Several = (),
    priority: Several = (),
    offset: Offset = 0,
    limit: Limit = ITEMS,
) -> Page:
    """List the unfinished tickets, or `all`. A filter matches any of its values."""
    where = {"status": status, "labels": label, "assignee": assignee, "type": type}
    where |= {"parent": parent, "priority": priority}
    return Page(listing.tickets(project, spec, all=all, where=where), "tickets", offset, limit)


def ready(
    project: Project,
    spec: Spec = None,
    label: Several = (),
    offset: Offset = 0,
    limit: Limit = ITEMS,
) -> Page:
    """List the frontier: the tickets that can start now."""
    return Page(listing.ready(project, spec, where={"labels": label}), "tickets", offset, limit)


def search(
    project: Project, text: str, spec: Spec = None, offset: Offset = 0, limit: Limit = ITEMS
) -> Page:
    """Find the tickets that hold every word of `text`."""
    return Page(queries.search(project, text, spec), "tickets", offset, limit)


def next_(project: Project, spec: Spec = None, ticket: Ticket | None = None) -> object:
    """Name the best ready ticket and why. Given a ticket, name its next step."""
    if ticket is not None and spec is not None:
        raise TrackerError("usage", "give `ticket` or `spec`, not both", _ID_HAS_SPEC)
    return queries.next_ticket(project, ticket or spec)


def status(project: Project, spec: Spec = None, offset: Offset = 0, limit: Limit = ITEMS) -> Page:
    """Show one spec's report: what needs a person, what has landed, and what is next."""
    return Page(queries.status(project, spec), "tickets", offset, limit)


def specs(project: Project, offset: Offset = 0, limit: Limit = ITEMS) -> Page:
    """List the specs, with their counts."""
    return Page(queries.specs(project), "specs", offset, limit)


def show(project: Project, ticket: Target, offset: Offset = 0) -> Page:
    """Show a ticket and why it waits, or a spec. A long `body` comes in pages."""
    return Page(queries.show(project, ticket), "body", offset, CHARACTERS)


def log(project: Project, ticket: Ticket, offset: Offset = 0, limit: Limit = 3) -> Page:
    """Show a ticket's attempts, oldest first, with their verdicts and output."""
    return Page(queries.log(project, ticket), "attempts", offset, limit)


def graph(project: Project, spec: Spec = None, offset: Offset = 0, limit: Limit = ITEMS) -> Page:
    """Give the tickets with blockers first, the edges into them, and the critical path."""
    found = queries.graph(project, spec)
    shown = {ticket.id for ticket in found.tickets[offset : offset + limit]}
    edges = [edge for edge in found.edges if edge[1] in shown]
    return Page(found._replace(edges=edges), "tickets", offset, limit, ("edges",))


def check(project: Project, spec: Spec = None, offset: Offset = 0, limit: Limit = ITEMS) -> Page:
    """Validate the tickets, their graph and the steps."""
    return Page(queries.check(project, spec), "problems", offset, limit)


def new(
    project: Project,
    title: str,
    spec: Spec = None,
    blocked_by: Several = (),
    body: str = "",
    fields: Fields | None = None,
) -> object:
    """Write a ticket, and give its id. A spec that does not exist is made."""
    return edits.new(project, title, spec, blocked_by=blocked_by, body=body, fields=fields)


def set_(project: Project, target: Target, fields: Fields) -> object:
    """Set fields of a ticket or a spec, all or none. An empty value removes its field."""
    return edits.set_fields(project, target, fields)


def note(project: Project, ticket: Ticket, text: str) -> object:
    """Add a dated note to a ticket."""
    return edits.note(project, ticket, text)


def close(project: Project, tickets: OneOrMore) -> object:
    """Mark tickets complete in their files. To land an attempt's work, use `accept`."""
    return closing.close(project, *tickets)


def reopen(project: Project, tickets: OneOrMore) -> object:
    """Make tickets not started again. Code that has landed stays."""
    return reopening.reopen(project, *tickets)


def block(project: Project, ticket: Ticket, by: OneOrMore) -> object:
    """Make a ticket wait for others."""
    return edits.block(project, ticket, *by)


def unblock(project: Project, ticket: Ticket, by: OneOrMore) -> object:
    """Stop a ticket waiting for others."""
    return edits.unblock(project, ticket, *by)


def dispatch(
    project: Project,
    ticket: Ticket | None = None,
    next: bool = False,
    spec: Spec = None,
    ttl: Seconds = None,
    worktree: bool = False,
) -> object:
    """Open an attempt under a lease: at `ticket`, or with `next` at the best ready one.

    With `worktree`, also make its branch and a worktree to work in.
    """
    if next == (ticket is not None):
        raise TrackerError("usage", "give either `ticket` or `next`", "`ready` lists the tickets.")
    if ticket is None:
        return dispatching.dispatch_next(project, spec, ttl=ttl, worktree=worktree)
    if spec is not None:
        raise TrackerError("usage", "`spec` goes only with `next`", _ID_HAS_SPEC)
    return dispatching.dispatch(project, ticket, ttl=ttl, worktree=worktree)


def renew(project: Project, ticket: Ticket, attempt: Number, ttl: Seconds = None) -> object:
    """Extend an attempt's lease."""
    return holding.renew(project, ticket, attempt, ttl=ttl)


def finish(
    project: Project,
    ticket: Ticket,
    attempt: Number,
    result: Result | None = None,
    note: str | None = None,
    step: str | None = None,
    left: list[str] | None = None,
) -> object:
    """Record the worker's own `result`, or complete one `step`.

    `note` is a summary, the cause of a failure, or the question for a person. `left` names the
    boxes that only a person can do.
    """
    if not result and not step:
        raise TrackerError("usage", "give a `result` or a `step`", "Say how the work went.")
    return holding.finish(
        project, ticket, attempt, result or "complete", note=note, step=step, left=left or ()
    )


def settle(project: Project, ticket: Ticket, attempt: Number, return_text: str) -> object:
    """Record that a worker's launch ended, with its last message. This changes no status."""
    return holding.settle(project, ticket, attempt, return_text)


def accept(project: Project, ticket: Ticket, attempt: Number | None = None) -> object:
    """Land an attempt through the gate, and release its dependents."""
    return accepting.accept(project, ticket, attempt)


def reclaim(
    project: Project,
    ticket: Ticket,
    attempt: Number | None = None,
    reason: str | None = None,
    response: str | None = None,
) -> object:
    """Send a ticket back. Its next attempt is told the `response`. Landed work stays."""
    return reclaiming.reclaim(project, ticket, attempt, reason=reason, response=response)


def diff(project: Project, ticket: Target, stat: bool = False, offset: Offset = 0) -> Page:
    """Show a ticket's changes, landed or not, or a spec's. A long `patch` comes in pages."""
    return Page(diffing.diff(project, ticket, stat=stat), "patch", offset, CHARACTERS)


def revert(project: Project, ticket: Ticket, reason: str, with_dependents: bool = False) -> object:
    """Undo a landing through the gate, and reopen its ticket. Its next worker gets the `reason`."""
    return reverting.revert(project, ticket, reason, with_dependents=with_dependents)


def edit(
    project: Project, ticket: Target, body: str | None = None, old: str | None = None, new: str = ""
) -> object:
    """Reword a ticket or a spec: give its whole `body`, or replace the text `old` with `new`."""
    if (body is None) == (not old):
        raise TrackerError("usage", "give either `body` or `old`", "`show` gives the present body.")
    return edits.reword(project, ticket, old, new if body is None else body)


READING = (list_, ready, search, next_, status, specs, show, log, diff, graph, check)
EDITING = (new, edit, set_, note, close, reopen, block, unblock)
# These replace what was there, where the others only add to it.
OVERWRITING = (edit, set_, close, reopen, unblock, reclaim, revert)
# These may run a gate or a step, or reach the spec's remote.
ATTEMPTING = (dispatch, renew, finish, settle, accept, reclaim, revert)
ALL: tuple[Callable[..., object], ...] = (*READING, *EDITING, *ATTEMPTING)
