"""What is said of an open attempt: `renew`, `finish`, `settle`, and the verdict `reclaim`."""

import json
import shlex
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tracker import disk, folders, logs
from tracker.attempts.branches import TicketBranch, Work
from tracker.attempts.dispatching import lease_length
from tracker.attempts.lifecycle import Lifecycle
from tracker.attempts.sharing import ledger_for
from tracker.errors import TrackerError, suggest
from tracker.git.names import ticket_branch
from tracker.git.repository import Repository
from tracker.git.worktrees import holder
from tracker.ledger.attempt import RESULTS, Attempt, Ending, Result
from tracker.project import Project
from tracker.views import Outcome
from tracker.workflow.task import spec_of


class Renewed(NamedTuple):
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
) -> Renewed:
    """Extend a lease to `ttl` seconds from now."""
    lifecycle, id_, held = _holding(project, ticket, attempt, remote)
    lifecycle.renew(id_, held.number, lease_length(project.settings.run, ttl))
    return Renewed(id_, held.number, lifecycle.holder(id_, held.number).lease.expires)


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
        hint = f"Use one of {', '.join(RESULTS)}."
        raise TrackerError("bad-result", f"unknown result `{result}`", hint)
    lifecycle, id_, held = _holding(project, ticket, attempt, remote)
    number, is_new, due = held.number, True, []
    # A run verifies its workers' steps and submits their work itself, once they have exited.
    if result == "complete" and held.state == "working" and not held.lease.runner:
        branch, snapshot = TicketBranch(lifecycle.ledger, id_), project.snapshot()
        work = branch.work(branch.save(), snapshot.tips.get(spec_of(id_)) or "HEAD")
        if step:
            is_new = _finish_step(lifecycle, id_, held, step, work, note or "")
            due = lifecycle.due_steps(id_, number, work)
        if not due:
            lifecycle.require_steps(id_, number, work)
            lifecycle.submit(
                id_, number, work if work.changed else work._replace(commit=None), note
            )
            is_new = True
    else:
        try:
            is_new = lifecycle.finish(id_, number, result, note)
        except OSError:
            if not held.lease.runner:
                raise
            # An agent's own sandbox may keep it from writing in git's directory.
            disk.replace(
                _result_file(project.repository, id_, held), json.dumps([result, note]).encode()
            )
    held = lifecycle.holder(id_, number)
    handoff = next((s.handoff for s in held.steps if s.name == step), held.submission.handoff)
    said = result if is_new else "already-finished"
    return Finish(id_, said, number, handoff, due[0].name if due else None)


def collect_result(lifecycle: Lifecycle, id_: str, attempt: Attempt) -> None:
    """Record the result that a run's worker had to leave in a file, if it did."""
    file = _result_file(lifecycle.repository, id_, attempt)
    with suppress(FileNotFoundError, ValueError, TypeError):
        result, note = json.loads(file.read_bytes())
        if result in RESULTS:
            lifecycle.finish(id_, attempt.number, result, note and str(note))
        file.unlink()


def settle(project: Project, ticket: str, attempt: int, return_text: str) -> Outcome:
    """Record that the launch ended, with its last message. The first caller wins."""
    id_, ledger = ledger_id(project, ticket), project.ledger
    number = ledger.read().record(id_).holder(attempt, ledger.clone).number
    is_new = Lifecycle(project).settle(id_, number, return_text)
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
    """Send a ticket back. `response` reaches its next attempt, and `attempts` raises the limit.

    The result is `failed` where this stopped a run's attempt, and the ticket has no other left.
    """
    id_ = ledger_id(project, ticket)
    ledger = ledger_for(project, remote, spec_of(id_))
    record = ledger.read().record(id_)
    current = record.current or record.holder(1)
    number, limit = attempt or current.number, attempts or project.settings.run.attempts
    gate_log = logs.file(project.repository, id_, number, "gate")
    evidence = logs.excerpt(gate_log) if gate_log.exists() and not current.lease.runner else None
    why = Ending(reason=reason, evidence=evidence, response=response)
    Lifecycle(project, ledger).reclaim(id_, number, why, limit)
    verdict = ledger.read().record(id_).attempt(number).ending.verdict
    return Outcome(id_, f"{'already-' * (verdict == current.ending.verdict)}{verdict}", number)


def ledger_id(project: Project, ticket: str) -> str:
    """A worker's worktree may lack its ticket's file, and the ledger knows the id all the same."""
    known = project.ledger.read().record(ticket).attempts
    return ticket if known else project.ticket(project.catalog(), ticket).id


def _holding(
    project: Project, ticket: str, number: int, remote: str | None
) -> tuple[Lifecycle, str, Attempt]:
    """What to act through, the ticket's id, and the attempt if it still holds the ticket."""
    id_, ledger = ledger_id(project, ticket), project.ledger
    current = ledger.read().record(id_).current
    # A run's worker may have no network, and the run shares what it says.
    if remote or not (current and current.lease.runner):
        ledger = ledger_for(project, remote, spec_of(id_))
    return Lifecycle(project, ledger), id_, ledger.read().record(id_).holder(number, ledger.clone)


def _finish_step(
    lifecycle: Lifecycle, id_: str, attempt: Attempt, name: str, work: Work, note: str
) -> bool:
    """False if it was complete already."""
    due, known = lifecycle.due_steps(id_, attempt.number), lifecycle.settings.steps
    if name not in known:
        hint = suggest(name, known, "See [steps] in tracker.toml.")
        raise TrackerError("unknown-step", f"there is no step `{name}`", hint)
    if any(done.name == name for done in attempt.steps) and known[name] not in due:
        return False
    if due[:1] != [known[name]]:
        hint = f"See `tracker next {shlex.quote(id_)}`."
        raise TrackerError("step-out-of-order", f"`{name}` is not the next step of {id_}", hint)
    tree = holder(lifecycle.repository, ticket_branch(id_))
    folder = tree.path if tree else lifecycle.repository.top
    lifecycle.complete_step(id_, attempt.number, due[0], folder, work, note)
    return True


def _result_file(repository: Repository, id_: str, attempt: Attempt) -> Path:
    return folders.brief(repository, id_) / f"result-{attempt.lease.token}.json"
