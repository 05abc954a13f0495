"""`revert`: undo a landing through the gate, and send its ticket back with the reason."""

import shlex
from typing import NamedTuple

from tracker.checks.result import Rejection
from tracker.commands.after_run import after_run
from tracker.commands.reopen import reopen
from tracker.errors import Refused, TrackerError, command_line
from tracker.graph import paths
from tracker.landing.candidates.undoing import Revert
from tracker.landing.outcomes import Landed
from tracker.landing.waiting import land, sole_command
from tracker.ledger.attempt import Ending
from tracker.project import Project
from tracker.statuses.carried import landing_of
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import Ticket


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
    found = project.ticket(project.catalog(), project.task_id(ticket))
    project.require_a_person("revert")
    if not reason.strip():
        raise TrackerError(
            "bad-text", "the reason is empty", "Say what its next worker should know."
        )
    project.repository.require_commits()
    base_view, rules, ledger = after_run(project, found.spec, gate=gate, remote=remote)
    reverts: list[Revert] = []

    def propose(now: Snapshot) -> list[Revert]:
        tickets = _to_undo(now, found, reason, with_dependents)
        reverts[:] = [_revert(now, one, found, reason) for one in tickets]
        return [*reverts]

    with sole_command(project, found.spec):
        outcome = land(base_view, ledger, rules, found.spec, propose)
    if isinstance(outcome, Rejection):
        raise _advice(project.snapshot(), found, outcome, reason)
    assert isinstance(outcome, Landed)
    ids = [one.id for one in reverts]
    # The checkout's own files may say complete too.
    reopen(project, *ids)
    return Reverted(found.id, "reverted", ids, outcome.commit)


def _to_undo(
    snapshot: Snapshot, ticket: Ticket, reason: str, with_dependents: bool
) -> list[Ticket]:
    """Dependents come before their blockers."""
    name = shlex.quote(ticket.id)
    if ticket.id not in snapshot.merged and not _improved(snapshot, ticket):
        hint = f"To send back work that has not landed: `tracker reclaim {name} --reason ...`."
        raise Refused("not-landed", f"{ticket.id} has not landed", hint)
    tickets, affected = snapshot.catalog.tickets, [ticket.id]
    for id_ in paths.depths({t.id: t.blocked_by for t in tickets.values()}):
        if id_ not in affected and any(blocker in affected for blocker in tickets[id_].blocked_by):
            affected.append(id_)
    landed = [
        tickets[id_] for id_ in reversed(affected) if id_ in snapshot.merged or id_ == ticket.id
    ]
    in_other_specs = [one.id for one in landed if one.spec != ticket.spec]
    if in_other_specs or (any(not it.is_epic for it in landed[:-1]) and not with_dependents):
        names = ", ".join(in_other_specs or (one.id for one in landed[:-1]))
        command = f"tracker revert {name} --reason {shlex.quote(reason)} --with-dependents"
        hint = (
            "Revert those in other specs first."
            if in_other_specs
            else f"Take them too: `{command}`."
        )
        raise Refused("has-dependents", f"{names} landed on top of {ticket.id}", hint)
    return landed


def _revert(snapshot: Snapshot, ticket: Ticket, cause: Ticket, reason: str) -> Revert:
    improved = _improved(snapshot, ticket)
    if ticket.id in snapshot.merged:
        landing, _, spec, id_ = snapshot.landed.merged[ticket.id]
    else:
        spec, (landing, id_) = ticket.spec, [*improved.items()][-1]
    whose = "its landing" if ticket.id == cause.id else f"its landing, with that of {cause.id},"
    evidence = f"`git show --first-parent {landing}` has what was undone."
    feedback = Ending(reason=f"{whose} was reverted: {reason}", evidence=evidence)
    given = ticket.id, snapshot.branches[spec], ticket, landing, id_
    return Revert(*given, reason, feedback, [*improved])


def _improved(snapshot: Snapshot, ticket: Ticket) -> dict[str, str]:
    """The landings that stayed when it was sent back, each with its id."""
    attempts = snapshot.ledger.record(ticket.id).improved
    found = ((landing_of(snapshot, ticket.spec, it), it.lease.token) for it in attempts)
    return {landing: id_ for landing, id_ in found if landing}


def _advice(snapshot: Snapshot, ticket: Ticket, why: Rejection, reason: str) -> TrackerError:
    if why.cause == "conflict":
        hint = "Revert that work first, or write a ticket to mend it."
        return TrackerError(why.cause, why.reason, hint)
    message = f"{ticket.id} stays landed: without it, {why.reason}. {why.evidence}"
    ends = {id_: it.ending.ended for id_ in snapshot.merged if (it := snapshot.attempt(id_))}
    red = [it for it in ticket.blocked_by if it in ends and ends[it] == ends.get(ticket.id)]
    if red:
        both = command_line("revert", red[0], "--reason", reason, "--with-dependents")
        return TrackerError(
            why.cause, message, f"Take the tests that it landed with too: `{both}`."
        )
    return TrackerError(why.cause, message, "Write a ticket that mends it instead.")
