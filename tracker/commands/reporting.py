"""What is said of an open attempt: `renew`, `finish`, `settle`, and the verdict `reclaim`."""

import json
import shlex
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tracker import folders, logs
from tracker.attempts.lifecycle import Lifecycle, NoWork
from tracker.checks import feedback
from tracker.commands.dispatch import lease_length
from tracker.errors import TrackerError, suggest
from tracker.git.names import ticket_branch
from tracker.git.worktrees import holder
from tracker.landing.sharing import ledger_for
from tracker.ledger.attempt import RESULTS, AttemptId, Ending, Result
from tracker.project import Project
from tracker.system import disk
from tracker.views import Outcome
from tracker.work.branch import TicketBranch, Work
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
    lifecycle, of = _holding(project, ticket, attempt, remote)
    lifecycle.renew(of, lease_length(project.settings.run, ttl))
    return Renewed(*of, lifecycle.holder(of).lease.expires)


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
    lifecycle, of = _holding(project, ticket, attempt, remote)
    held = lifecycle.holder(of)
    # A run verifies its workers' steps and submits their work itself, once they have exited.
    if result == "complete" and held.state == "working" and not held.lease.runner:
        is_new, due = _submit(lifecycle, of, step, note)
    else:
        is_new, due = _record(lifecycle, of, result, note), None
    held = lifecycle.holder(of)
    handoff = next((s.handoff for s in held.steps if s.name == step), held.submission.handoff)
    return Finish(of.task, result if is_new else "already-finished", of.number, handoff, due)


def collect_result(lifecycle: Lifecycle, of: AttemptId) -> None:
    """Record the result that a run's worker had to leave in a file, if it did."""
    file = _result_file(lifecycle, of)
    with suppress(FileNotFoundError, ValueError, TypeError):
        result, note = json.loads(file.read_bytes())
        if result in RESULTS:
            lifecycle.finish(of, result, None if note is None else str(note))
        file.unlink()


def settle(project: Project, ticket: str, attempt: int, return_text: str) -> Outcome:
    """Record that the launch ended, with its last message. The first caller wins."""
    id_, ledger = project.task_id(ticket), project.ledger
    number = ledger.read().record(id_).holder(attempt, ledger.clone).number
    is_new = Lifecycle(project).settle(AttemptId(id_, number), return_text)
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

    The result is `failed` where this stopped work on its way to landing, with no attempt left.
    """
    id_ = project.task_id(ticket)
    ledger = ledger_for(
        project, project.rules(spec_of(id_), remote=remote).run.remote, spec_of(id_)
    )
    record = ledger.read().record(id_)
    current = record.current or record.holder(1)
    number = attempt or current.number
    gate_log = logs.file(project.repository, id_, number, "gate")
    evidence = (
        feedback.of_gate(gate_log) if gate_log.exists() and not current.lease.runner else None
    )
    why = Ending(reason=reason, evidence=evidence, response=response)
    Lifecycle(project, ledger).reclaim(AttemptId(id_, number), why, attempts)
    verdict = ledger.read().record(id_).attempt(number).ending.verdict
    return Outcome(id_, f"{'already-' * (verdict == current.ending.verdict)}{verdict}", number)


def _holding(
    project: Project, ticket: str, number: int, remote: str | None
) -> tuple[Lifecycle, AttemptId]:
    """What to act through, and the attempt if it still holds the ticket."""
    id_, ledger = project.task_id(ticket), project.ledger
    current = ledger.read().record(id_).current
    # A run's worker may have no network, and the run shares what it says.
    if remote or not (current and current.lease.runner):
        ledger = ledger_for(project, remote, spec_of(id_))
    held = ledger.read().record(id_).holder(number, ledger.clone)
    return Lifecycle(project, ledger), AttemptId(id_, held.number)


def _record(lifecycle: Lifecycle, of: AttemptId, result: Result, note: str | None) -> bool:
    try:
        return lifecycle.finish(of, result, note)
    except OSError:
        if not lifecycle.holder(of).lease.runner:
            raise
    # An agent's own sandbox may keep it from writing in git's directory.
    disk.replace(_result_file(lifecycle, of), json.dumps([result, note]).encode())
    return True


def _submit(
    lifecycle: Lifecycle, of: AttemptId, step: str | None, note: str | None
) -> tuple[bool, str | None]:
    """Says whether anything was new, and the step that is due if the attempt is not finished."""
    snapshot = lifecycle.project.snapshot()
    work = TicketBranch(lifecycle.ledger, of.task).saved_work(snapshot.tips.get(spec_of(of.task)))
    if step:
        is_new = _finish_step(lifecycle, of, step, work, note or "")
        lifecycle.escalate(of, work)
        if due := lifecycle.due_steps(of):
            return is_new, due[0].name
        try:
            lifecycle.require_work(of, snapshot.catalog, work)
        except NoWork:
            # To finish the last step is not to say that nothing needed changing.
            return is_new, None
    lifecycle.require_steps(of, work)
    lifecycle.submit(of, work if work.changed else work._replace(commit=None), note)
    return True, None


def _finish_step(lifecycle: Lifecycle, of: AttemptId, name: str, work: Work, note: str) -> bool:
    """False if it was complete already."""
    due, known = lifecycle.due_steps(of), lifecycle.settings.steps
    if name not in known:
        hint = suggest(name, known, "See [steps] in tracker.toml.")
        raise TrackerError("unknown-step", f"there is no step `{name}`", hint)
    if any(done.name == name for done in lifecycle.holder(of).steps) and known[name] not in due:
        return False
    if due[:1] != [known[name]]:
        hint = f"See `tracker next {shlex.quote(of.task)}`."
        raise TrackerError("step-out-of-order", f"`{name}` is not the next step of {of.task}", hint)
    tree = holder(lifecycle.repository, ticket_branch(of.task))
    lifecycle.complete_step(of, due[0], tree.path if tree else lifecycle.repository.top, work, note)
    return True


def _result_file(lifecycle: Lifecycle, of: AttemptId) -> Path:
    token = lifecycle.holder(of).lease.token
    return folders.brief(lifecycle.repository, of.task) / f"result-{token}.json"
