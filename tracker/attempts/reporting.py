"""What is said of an open attempt: `renew`, `finish`, `settle`, and the verdict `reclaim`."""

import shlex
from typing import NamedTuple

from tracker import folders, logs
from tracker.attempts import branches, completion
from tracker.attempts.dispatching import require_ttl
from tracker.errors import TrackerError, suggest
from tracker.git import history
from tracker.git.names import ticket_branch
from tracker.git.worktrees import holder
from tracker.landing.rejection import excerpt
from tracker.ledger import transitions
from tracker.ledger.model import RESULTS, Attempt, Record, Result
from tracker.project import Project
from tracker.views import Outcome
from tracker.workflow import contract


class Lease(NamedTuple):
    ticket: str
    attempt: int
    expires: str


class Finish(NamedTuple):
    """`next_step` is what the attempt must do next, where it has steps."""

    ticket: str
    result: str
    attempt: int
    handoff: str | None
    next_step: str | None


def renew(
    project: Project,
    ticket: str,
    attempt: int,
    *,
    ttl: float | None = None,
    remote: str | None = None,
) -> Lease:
    """Extend a lease to `ttl` seconds from now."""
    project, id_, held = holding(project, ticket, attempt, remote)
    ledger, seconds = project.ledger, require_ttl(project, ttl)
    record, _ = ledger.apply(
        id_,
        f"{id_}: attempt {held.number} renewed",
        lambda record: transitions.renew(record, held.number, ledger.now(), seconds),
        share=ticket_branch(id_),
    )
    return Lease(id_, held.number, transitions.held(record, held.number).expires)


def finish(
    project: Project,
    ticket: str,
    attempt: int,
    result: Result = "complete",
    *,
    note: str | None = None,
    step: str | None = None,
    remote: str | None = None,
) -> Finish:
    """Record the worker's own result, for the whole attempt or for one `step` of it."""
    if result not in RESULTS:
        raise TrackerError(
            "bad-result", f"unknown result `{result}`", f"Use one of {', '.join(RESULTS)}."
        )
    project, id_, held = holding(project, ticket, attempt, remote)
    ledger, number, branch = project.ledger, held.number, ticket_branch(id_)
    # A run verifies its workers' steps and submits their work itself, once they have exited.
    submits = result == "complete" and not held.runner and held.is_open and not held.result
    work, changed = _work_so_far(project, id_) if submits else (None, [])
    if submits and step:
        held, is_new = _finish_step(project, id_, held, step, note, changed)
        if due := completion.due_steps(project, held):
            said = "complete" if is_new else "already-finished"
            return Finish(id_, said, number, _handoff(held, step), due[0].name)
    elif submits:
        require_steps(project, id_, held, changed)

    def transition(record: Record) -> Record:
        record = transitions.finish(record, number, ledger.now(), result, note)
        return (
            completion.submitted(project, record, number, work, changed, note or "")
            if submits
            else record
        )

    record, is_new = ledger.apply(
        id_, f"{id_}: attempt {number} finished, {result}", transition, share=branch
    )
    handoff = _handoff(transitions.held(record, number), step)
    return Finish(id_, result if is_new else "already-finished", number, handoff, None)


def settle(project: Project, ticket: str, attempt: int, return_text: str) -> Outcome:
    """Record that the launch ended, with its last message. The first caller wins."""
    id_, ledger = ledger_id(project, ticket), project.ledger
    number = transitions.held(ledger.read().record(id_), attempt, ledger.clone).number
    _, is_new = ledger.apply(
        id_,
        f"{id_}: attempt {number} settled",
        lambda record: transitions.settle(record, number, ledger.now(), return_text),
    )
    return Outcome(id_, "settled" if is_new else "already-settled", number)


def reclaim(
    project: Project,
    ticket: str,
    attempt: int | None = None,
    *,
    reason: str | None = None,
    response: str | None = None,
    attempts: int | None = None,
    remote: str | None = None,
) -> Outcome:
    """Send a ticket back. `response` reaches its next attempt, and `attempts` raises the limit."""
    id_ = ledger_id(project, ticket)
    project = project.shared(remote, id_.partition("/")[0])
    ledger, record = project.ledger, project.ledger.read().record(id_)
    current = record.current or transitions.held(record, 1)
    number, limit = attempt or current.number, attempts or project.settings.run.attempts
    gate_log = logs.file(project.repository, id_, number, "gate")
    evidence = excerpt(gate_log) if gate_log.exists() and not current.runner else None
    ledger.apply(
        id_,
        f"{id_}: attempt {number} reclaimed",
        lambda record: transitions.reclaim(
            record, number, ledger.now(), limit, reason, response, evidence
        ),
        share=ticket_branch(id_) if current.clone == ledger.clone else "",
    )
    is_new = current.verdict != "reclaimed"
    return Outcome(id_, "reclaimed" if is_new else "already-reclaimed", number)


def ledger_id(project: Project, ticket: str) -> str:
    """A worker's worktree may lack its ticket's file, and the ledger knows the id all the same."""
    known = project.ledger.read().record(ticket).attempts
    return ticket if known else project.ticket(project.catalog(), ticket).id


def holding(
    project: Project, ticket: str, attempt: int, remote: str | None
) -> tuple[Project, str, Attempt]:
    """The project to act through, the ticket's id, and the attempt if it still holds the ticket."""
    id_ = ledger_id(project, ticket)
    ours = project.ledger.read().record(id_).current
    # A run's worker may have no network, and the run shares what it says.
    if remote or not (ours and ours.runner):
        project = project.shared(remote, id_.partition("/")[0])
    return (
        project,
        id_,
        transitions.held(project.ledger.read().record(id_), attempt, project.ledger.clone),
    )


def require_steps(project: Project, ticket: str, attempt: Attempt, changed: list[str]) -> None:
    attempt, why = completion.escalate_if_outgrown(
        project, project.catalog(), ticket, attempt, changed
    )
    if due := completion.due_steps(project, attempt):
        message = f"{ticket} has steps to do: {', '.join(step.name for step in due)}"
        command = (
            f"tracker finish {shlex.quote(ticket)} --attempt {attempt.number} --step {due[0].name}"
        )
        raise TrackerError(
            "steps-pending",
            message + (f"; it {why}" if why else ""),
            f"Do the first, then `{command}`.",
        )


def _finish_step(
    project: Project, ticket: str, attempt: Attempt, name: str, note: str | None, changed: list[str]
) -> tuple[Attempt, bool]:
    due = completion.due_steps(project, attempt)
    if name not in project.settings.steps:
        hint = suggest(name, project.settings.steps, "See [steps] in tracker.toml.")
        raise TrackerError("unknown-step", f"there is no step `{name}`", hint)
    if any(done.name == name for done in attempt.steps) and all(step.name != name for step in due):
        return attempt, False
    if not due or due[0].name != name:
        message = f"`{name}` is not the next step of {ticket}"
        raise TrackerError(
            "step-out-of-order", message, f"See `tracker next {shlex.quote(ticket)}`."
        )
    if due[0].run:
        contract.write_for_command(due[0], folders.context(project.repository, ticket), note or "")
    tree = holder(project.repository, ticket_branch(ticket))
    attempt = completion.complete_step(
        project, ticket, attempt, due[0], tree.path if tree else project.top, changed
    )
    if not completion.due_steps(project, attempt):
        attempt, _ = completion.escalate_if_outgrown(
            project, project.catalog(), ticket, attempt, changed
        )
    return attempt, True


def _work_so_far(project: Project, ticket: str) -> tuple[str | None, list[str]]:
    """The ticket's branch with what its worktree holds, if that changes anything, and the paths."""
    work, snapshot = branches.saved_work(project, ticket), project.snapshot()
    tip = snapshot.tips.get(ticket.partition("/")[0]) or snapshot.head
    changed = history.changed_paths(project.repository, tip, work) if tip and work else []
    return work if changed else None, changed


def _handoff(attempt: Attempt, step: str | None) -> str | None:
    return next((done.handoff for done in attempt.steps if done.name == step), attempt.handoff)
