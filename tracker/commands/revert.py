"""`revert`: undo a landing through the gate, and send its ticket back with the reason."""

import shlex
from contextlib import suppress
from typing import NamedTuple

from tracker.attempts.gating import gate_alone
from tracker.attempts.lifecycle import Lifecycle
from tracker.commands.closing import as_open, reopen
from tracker.errors import Refused, TrackerError
from tracker.git.names import HEADS, Move
from tracker.graph import paths
from tracker.landing.sharing import ledger_for
from tracker.ledger.attempt import Ending
from tracker.ledger.store import BranchMoved
from tracker.merges import messages
from tracker.project import Project
from tracker.status.snapshot import Snapshot
from tracker.tickets.model import Ticket
from tracker.workflow.task import Task


class Reverted(NamedTuple):
    """`reverted` has the ticket and any dependents, in the order that they were undone."""

    ticket: str
    result: str
    reverted: list[str]
    commit: str


def revert(
    project: Project,
    ticket: str,
    reason: str,
    *,
    with_dependents: bool = False,
    gate: str | None = None,
    remote: str | None = None,
) -> Reverted:
    """If it fails, nothing has changed."""
    found = project.ticket(project.catalog(), ticket)
    project.require_a_person("revert")
    if not reason.strip():
        raise TrackerError(
            "bad-text", "the reason is empty", "Say what its next worker should know."
        )
    project.repository.require_commits()
    remote = project.rules(found.spec, remote=remote).run.remote
    ledger = ledger_for(project, remote, found.spec)
    lifecycle = Lifecycle(project, ledger, project.rules(found.spec, gate=gate))
    while True:
        snapshot = project.snapshot()
        tickets = _to_undo(snapshot, found, reason, with_dependents)
        tip = commit = snapshot.tips[found.spec]
        for one in tickets:
            commit = _undone(lifecycle, snapshot, one, commit, reason)
        if why := gate_alone(lifecycle, Task.for_spec(found.spec, "revert", "Revert"), commit):
            message = f"{found.id} stays landed: without it, {why.reason}. {why.evidence}"
            raise TrackerError(why.code, message, "Write a ticket that mends it instead.")
        endings = {one.id: _feedback(snapshot, one, found, reason) for one in tickets}
        with suppress(BranchMoved):
            lifecycle.revert(endings, Move(HEADS + snapshot.branches[found.spec], tip, commit))
            break
    # The checkout's own files may say complete too.
    reopen(project, *endings)
    return Reverted(found.id, "reverted", [*endings], commit)


def _to_undo(
    snapshot: Snapshot, ticket: Ticket, reason: str, with_dependents: bool
) -> list[Ticket]:
    """Dependents come before their blockers."""
    name = shlex.quote(ticket.id)
    if ticket.id not in snapshot.merged:
        hint = f"To send back work that has not landed: `tracker reclaim {name} --reason ...`."
        raise Refused("not-landed", f"{ticket.id} has not landed", hint)
    tickets, affected = snapshot.catalog.tickets, [ticket.id]
    for id_ in paths.depths({t.id: t.blocked_by for t in tickets.values()}):
        if id_ not in affected and any(blocker in affected for blocker in tickets[id_].blocked_by):
            affected.append(id_)
    landed = [tickets[id_] for id_ in reversed(affected) if id_ in snapshot.merged]
    elsewhere = [one.id for one in landed if one.spec != ticket.spec]
    if elsewhere or (any(not it.is_epic for it in landed[:-1]) and not with_dependents):
        names = ", ".join(elsewhere or (one.id for one in landed[:-1]))
        command = f"tracker revert {name} --reason {shlex.quote(reason)} --with-dependents"
        hint = "Revert those in other specs first." if elsewhere else f"Take them too: `{command}`."
        raise Refused("has-dependents", f"{names} landed on top of {ticket.id}", hint)
    return landed


def _undone(lifecycle: Lifecycle, snapshot: Snapshot, ticket: Ticket, tip: str, reason: str) -> str:
    repository, database = lifecycle.repository, lifecycle.repository.database
    landing = snapshot.merged[ticket.id][0]
    before = database.parents_and_message(landing)[0][0]
    # Both sides descend from the landing, so a merge takes the landing's change out of the tip.
    sides = (database.unsigned_commit(database.tree_of(it), [landing], it) for it in (tip, before))
    tree, conflicts = lifecycle.ticket_files(snapshot.catalog).merge(*sides)
    if conflicts:
        message = f"{ticket.id} cannot be undone: later work changed {', '.join(conflicts[:5])}"
        raise TrackerError(
            "conflict", message, "Revert that work first, or write a ticket to mend it."
        )
    if data := repository.read(tree, ticket.path):
        tree = repository.write(
            tree, {ticket.path: as_open(lifecycle.project, snapshot, ticket, data)}
        )
    return database.commit(tree, [tip], messages.revert(ticket.id, reason))


def _feedback(snapshot: Snapshot, ticket: Ticket, cause: Ticket, reason: str) -> Ending:
    whose = "its landing" if ticket.id == cause.id else f"its landing, with that of {cause.id},"
    evidence = f"`git show --first-parent {snapshot.merged[ticket.id][0]}` has what was undone."
    return Ending(reason=f"{whose} was reverted: {reason}", evidence=evidence)
