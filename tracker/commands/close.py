"""`close`: mark tickets complete by hand, so that every rule of the status agrees."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tracker.edits.edited import LEFT_TO_LANDING
from tracker.edits.in_place import StatusChange
from tracker.git.merge_tree import absorbs
from tracker.git.names import ticket_branch
from tracker.git.repository import Repository
from tracker.git.worktrees import holder
from tracker.journal import stop_requests
from tracker.ledger.attempts import Attempts
from tracker.project import Project
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import Problem, Ticket
from tracker.views import Outcome
from tracker.workflow.task import spec_of


class Outcomes(NamedTuple):
    """`result` starts with `already-` only if that is so for every ticket."""

    result: str
    tickets: list[Outcome]
    problems: Sequence[Problem] = ()


def close(project: Project, *tickets: str) -> Outcomes:
    """Mark tickets complete, and end their attempts. One bad name changes nothing.

    From a worker it changes nothing either: its work has yet to pass the gate.
    """
    repository, store = project.repository, project.store
    with store.locked():
        snapshot = project.snapshot()
        found = named_tickets(project, snapshot, tickets)
        if project.is_worker:
            return Outcomes(LEFT_TO_LANDING, [Outcome(t.id, LEFT_TO_LANDING) for t in found])
        # Where a landing has closed it, an edit here would only be in the way of the merge.
        due = [ticket for ticket in found if ticket.id not in snapshot.merged]
        changes = {
            t.id: StatusChange(repository, store, snapshot.catalog, t, "complete") for t in due
        }
        changed = {t.id: t.id in changes and changes[t.id].save() for t in found}
        for id_ in changed:
            if landing := snapshot.landed.overruled.get(id_):
                Attempts(project.ledger).settle_file(id_, landing)
                changed[id_] = True
            attempt = snapshot.attempt(id_)
            # On its own branch a ticket is closed only there, so its lease lasts until the merge.
            if attempt and attempt.is_open and repository.branch() != ticket_branch(id_):
                end_attempt(project, id_, "closed by hand")
    left_out = [p for t in found for p in _unmerged(repository, snapshot, t)]
    return outcomes_of(changed, "closed", "already-closed")._replace(problems=left_out)


def end_attempt(project: Project, id_: str, reason: str, spent: str | None = None) -> None:
    """Tell the ledger that a person has closed a ticket. `spent` is as in its `Record`."""
    is_run_live = stop_requests.is_running(project.repository, spec_of(id_))
    Attempts(project.ledger).close(id_, reason, spent, is_run_live)


def _unmerged(repository: Repository, snapshot: Snapshot, ticket: Ticket) -> Iterator[Problem]:
    """Closing by hand lands nothing, and the ticket's dependents will start without its work."""
    branch = ticket_branch(ticket.id)
    work, start = repository.tip(branch), snapshot.tips.get(ticket.spec) or snapshot.head
    if not (work and start) or ticket.id in snapshot.merged or repository.branch() == branch:
        return
    tree = holder(repository, branch)
    is_dirty = tree and tree.exists and (tree.modified() or tree.untracked())
    if is_dirty or not absorbs(repository, start, work):
        message = f"its work on {branch} has not merged, so its dependents will start without it"
        yield Problem("unmerged-work", "warning", ticket.path, 1, message)


def named_tickets(project: Project, snapshot: Snapshot, names: Iterable[str]) -> list[Ticket]:
    return [*{t.id: t for t in (project.ticket(snapshot.catalog, it) for it in names)}.values()]


def outcomes_of(changed: dict[str, bool], done: str, already: str) -> Outcomes:
    each = [Outcome(id_, done if did else already) for id_, did in changed.items()]
    return Outcomes(done if any(changed.values()) else already, each)
