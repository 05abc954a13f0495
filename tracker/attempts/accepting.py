"""`accept`: the verdict that lands an attempt, through the same queue and gate as a run."""

import shlex
import threading
from contextlib import closing
from typing import NamedTuple

from tracker import disk
from tracker.attempts import branches, cleanup
from tracker.attempts.closing import close_in_place, holds_back
from tracker.attempts.reporting import require_steps
from tracker.board import dashboard
from tracker.errors import Refused, TrackerError
from tracker.git import history
from tracker.git.names import ticket_branch
from tracker.git.worktrees import holder
from tracker.landing import integration
from tracker.landing.build import Candidate
from tracker.landing.gate import Gate
from tracker.landing.queue import Entry, Fate, Queue
from tracker.landing.rejection import Rejection
from tracker.ledger import transitions
from tracker.ledger.model import Attempt, Record
from tracker.project import Project
from tracker.run import preflight, recovery
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import Ticket
from tracker.worktrees import pool
from tracker.worktrees.workspace import retire


class Accepted(NamedTuple):
    """`landed` is None for a ticket that was simply closed. `ready` has what this released."""

    ticket: str
    result: str
    attempt: int | None
    landed: str | None
    ready: list[str]


def accept(
    project: Project,
    ticket: str,
    attempt: int | None = None,
    *,
    gate: str | None = None,
    remote: str | None = None,
) -> Accepted:
    """Land the attempt's branch, or simply close a ticket that has none.

    If that raises `conflict` or `gate-failed`, the attempt stays open.
    """
    found = project.ticket(project.catalog(), ticket)
    if project.repository.is_managed:
        # Work is not judged by a gate of its own making.
        project = project.overridden()
        project.settings = project.at_home().settings
    project = project.overridden(gate=gate).shared(remote, found.spec)
    with disk.locked(project.repository.lock(f"accept-{found.spec}")):
        before = project.snapshot()
        record, clone = before.ledger.record(found.id), project.ledger.clone
        last = record.current.number if record.current else None
        is_closed = before.statuses[found.id] == "complete" and not holds_back(record)
        is_new = found.id not in before.merged and not is_closed
        if is_new:
            number = attempt or _meant(project, record)
            _conclude(project, before, found, transitions.held(record, number, clone))
        elif attempt and record.attempts:
            # A stale holder is refused even now.
            transitions.held(record, attempt, clone)
        after = project.snapshot()
        recovery.catch_up_on_landings(project, after, found.spec)
        if project.settings.steps:
            dashboard.refresh(project, found.spec)
        was_ready = {ticket.id for ticket in before.frontier(None)}
        released = [ticket.id for ticket in after.frontier(None) if ticket.id not in was_ready]
        # This comes last, since it may remove the very worktree that we were started in.
        cleanup.tidy(project.at_home(), after, found.spec)
    landed = after.merged[found.id][0] if found.id in after.merged else None
    return Accepted(found.id, "accepted" if is_new else "already-accepted", last, landed, released)


def _meant(project: Project, record: Record) -> int:
    """The current attempt, unless it is another clone's that has pushed this clone's aside."""
    current = record.current
    own = next((a for a in reversed(record.attempts) if a.clone == project.ledger.clone), None)
    if (
        current
        and own
        and project.settings.run.remote
        and (own.was_cut_short or not current.result)
    ):
        return own.number
    return current.number if current else 1


def _conclude(project: Project, snapshot: Snapshot, ticket: Ticket, attempt: Attempt) -> None:
    repository, ledger, number = project.repository, project.ledger, attempt.number
    # A run lands its own work, and another clone's is not all here until that has finished.
    far = project.settings.run.remote and attempt.clone != ledger.clone and not attempt.result
    if (attempt.runner or far) and attempt.is_leased and not attempt.has_expired(snapshot.now):
        raise transitions.leased(ticket.id, attempt)
    if (status := snapshot.statuses[ticket.id]) in ("skipped", "deferred"):
        hint = (
            f"If it should land, first `tracker set {shlex.quote(ticket.id)} status=not-started`."
        )
        raise Refused("not-ready", f"{ticket.id} is {status}", hint)
    if attempt.verdict == "accepted":
        message = f"{ticket.id}, attempt {number} was accepted, and the ticket is open again"
        raise Refused(
            "attempt-closed", message, f"Open another: `tracker dispatch {shlex.quote(ticket.id)}`."
        )
    work = branches.saved_work(project, ticket.id)
    tip = snapshot.tips.get(ticket.spec)
    changed = history.changed_paths(repository, tip or "HEAD", work) if work else []
    if attempt.is_open:
        require_steps(project, ticket.id, attempt, changed)
    if work and tip and not changed and attempt.result != "complete":
        message = f"{ticket_branch(ticket.id)} changes nothing"
        finish = f"tracker finish {shlex.quote(ticket.id)} --attempt {number} --result complete"
        hint = f"If that is right, say so: `{finish}`."
        raise TrackerError("no-work", message, hint)
    # Only a landing is seen from other worktrees and clones, so with those even a close is one.
    if work or tip or project.settings.run.remote or repository.home != repository.top:
        _land(project, snapshot, Entry(ticket, number, work))
    else:
        close_in_place(project, snapshot.catalog, ticket, None)
        ledger.apply(
            ticket.id,
            f"{ticket.id}: attempt {number} accepted",
            lambda record: transitions.end(record, number, "accepted", ledger.now()),
        )


def _land(project: Project, snapshot: Snapshot, entry: Entry) -> None:
    repository, ticket = project.repository, entry.ticket
    repository.require_commits()
    preflight.require_branches(project, snapshot.branches[ticket.spec], [])
    # Begun from the ticket's own branch, the integration branch would hold its work ungated.
    on_ticket = repository.branch() == ticket_branch(ticket.id)
    base = repository.default_branch() if on_ticket else None
    branch = integration.open_branch(project, ticket.spec, base)
    for tree in pool.left_by(repository, ticket.spec, "accept"):
        retire(repository, tree)
    fate = _through_queue(project, snapshot, branch, entry)
    if isinstance(fate, Rejection):
        raise _advice(project, ticket, branch, fate)
    if not isinstance(fate, Candidate):
        raise fate
    close_in_place(project, snapshot.catalog, ticket, branch)


def _through_queue(project: Project, snapshot: Snapshot, branch: str, entry: Entry) -> Fate:
    woken = threading.Event()
    with closing(pool.Pool(project, entry.ticket.spec, "accept")) as worktrees:
        gate = Gate(project, worktrees) if project.settings.run.gate else None
        with closing(Queue(project, branch, gate, woken.set)) as queue:
            queue.add(entry)
            while True:
                woken.clear()
                for _, fate in queue.advance(snapshot.catalog):
                    return fate
                woken.wait()


def _advice(project: Project, ticket: Ticket, branch: str, rejection: Rejection) -> TrackerError:
    tree, name = holder(project.repository, ticket_branch(ticket.id)), shlex.quote(ticket.id)
    where = f"In {tree.path}" if tree else f"On {ticket_branch(ticket.id)}"
    mend = "resolve the conflicts and commit" if rejection.code == "conflict" else "mend it"
    hint = (
        f"{where}, run `git merge {shlex.quote(branch)}`, {mend}, then accept it again."
        f" Or send it back: `tracker reclaim {name}`."
    )
    output = f". {rejection.evidence}" if rejection.log else ""
    return TrackerError(
        rejection.code, f"{ticket.id} cannot land: {rejection.reason}{output}", hint
    )
