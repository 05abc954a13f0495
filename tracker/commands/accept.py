"""`accept`: a person's verdict. It lands an attempt through the same queue and checks as a run."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from tracker.checks.result import Rejection
from tracker.commands.after_run import after_run
from tracker.commands.clean import tidy
from tracker.edits.in_place import close_in_place
from tracker.errors import Refused, TrackerError, command_line
from tracker.git.names import ticket_branch
from tracker.git.worktrees import holder
from tracker.landing import integration
from tracker.landing.candidate import Candidate
from tracker.landing.candidates.work import FinishedWork
from tracker.landing.queue import Held
from tracker.landing.ticket_files import TicketFiles
from tracker.landing.waiting import (
    land,
    landing_lock,
    sole_command,
    unknown_gate,
    without_workers_moves,
)
from tracker.ledger.attempt import CUT_SHORT, Attempt, AttemptId
from tracker.ledger.attempts import Attempts
from tracker.ledger.concern import Concern
from tracker.ledger.records import Record
from tracker.ledger.store import Ledger
from tracker.pools import checkout_of
from tracker.project import Project
from tracker.settings.rules import Rules
from tracker.statuses.reasons import why_unwanted
from tracker.statuses.snapshot import Snapshot
from tracker.suites.commands import Commands
from tracker.system import disk
from tracker.work.branch import TicketBranch
from tracker.work.recovery import follow_the_branch
from tracker.work.steps import Steps, refresh_dashboard
from tracker.work.submitting import require_work
from tracker.workflow.task import Task, is_for_a_spec, spec_of


class Accepted(NamedTuple):
    """`landed` is None for a ticket that was simply closed. `ready` has what this released."""

    ticket: str
    result: str
    attempt: int | None
    landed: str | None
    ready: list[str]
    # Those that its landing raised. This verdict came before them, so they wait for another.
    concerns: Sequence[Concern] = ()


def accept(
    project: Project,
    ticket: str,
    attempt: int | None = None,
    *,
    gate: str | None = None,
    remote: str | None = None,
) -> Accepted:
    """Land the attempt's branch, accept a landing's concerns, or close a ticket that has no work.

    If that raises `conflict` or `gate-failed`, the attempt stays open. If it raises `held`, the
    work has a concern that nobody had been shown, and waits for another verdict.
    """
    project.require_a_person("accept work")
    if checkout_of(project).recover(wait=False):
        project = Project(project.cwd)
    id_ = project.task_id(ticket)
    spec = spec_of(id_)
    base_view, rules, ledger = after_run(project, spec, gate=gate, remote=remote)
    attempts = Attempts(ledger)
    # Concerns that come up while this waits for its turn are not those that the verdict was for.
    shown = tuple(base_view.progress(base_view.snapshot(), spec).concerns.get(id_, ()))
    with sole_command(project, spec):
        before = without_workers_moves(base_view, spec)
        record = before.ledger.record(id_)
        number = record.current.number if record.current else None
        raised = base_view.progress(before, spec).concerns.get(id_)
        is_over = not record.is_taken or (id_ in before.merged and not is_for_a_spec(id_))
        if is_over and raised and {*raised} <= {*shown}:
            attempts.accept_concerns(id_)
            return Accepted(id_, "accepted", number, _landing(before, id_), [])
        task = _due(base_view, before, id_)
        if task:
            current = record.holder(attempt or _meant(ledger, record), ledger.clone)
            _require_acceptable(ledger, rules, before, record, current)
            _conclude(base_view, rules, attempts, before, task, current, shown)
        elif attempt and record.attempts:
            # A stale holder is refused even now.
            record.holder(attempt, ledger.clone)
        after = base_view.snapshot()
        follow_the_branch(project, attempts, project.snapshot(), spec)
        refresh_dashboard(project, spec)
        tidy(ledger, after, spec)
    was_ready = {it.id for it in before.frontier(None)}
    released = [it.id for it in after.frontier(None) if it.id not in was_ready]
    concerns = base_view.progress(after, spec).concerns.get(id_, ())
    result = "accepted" if task else "already-accepted"
    return Accepted(id_, result, number, _landing(after, id_), released, concerns)


def _due(project: Project, snapshot: Snapshot, id_: str) -> Task | None:
    """What there is to land under an id. None if it has been accepted already."""
    record, own = snapshot.ledger.record(id_), project.progress(snapshot, spec_of(id_)).task
    attempt = record.current
    if attempt and is_for_a_spec(id_):
        if own and own.id == id_ and own.traits.worker == "worker" and attempt.is_stopped:
            return own
        if attempt.ending.verdict == "accepted":
            return None
        hint = f"See `{command_line('status', spec_of(id_))}`."
        raise Refused("not-ready", f"{id_} has no work that is due to land", hint)
    ticket = project.ticket(snapshot.catalog, id_)
    if id_ in snapshot.red_work.waiting:
        later = snapshot.red_work.successors(id_)[0]
        message = f"{id_} leaves tests failing, and lands with {later}"
        raise Refused("not-ready", message, f"See `{command_line('show', later)}`.")
    is_closed = snapshot.statuses[id_] == "complete" and not record.is_taken
    return None if is_closed or id_ in snapshot.merged else snapshot.task(ticket)


def _landing(snapshot: Snapshot, id_: str) -> str | None:
    if id_ in snapshot.merged:
        return snapshot.merged[id_][0]
    attempt = snapshot.attempt(id_)
    return attempt.ending.landing if attempt and attempt.brings else None


def _meant(ledger: Ledger, record: Record) -> int:
    """The current attempt, unless it is another clone's that has pushed this clone's aside."""
    current = record.current
    if not current:
        return 1
    ours = [attempt for attempt in record.attempts if attempt.lease.clone == ledger.clone]
    own = ours[-1] if ours else None
    if own and ledger.is_shared and (own.ending.verdict in CUT_SHORT or not current.report.result):
        return own.number
    return current.number


def _require_acceptable(
    ledger: Ledger, rules: Rules, snapshot: Snapshot, record: Record, attempt: Attempt
) -> None:
    id_, work = record.ticket, attempt.submission.work
    # A run lands its own work, and another clone's is not all here until that has finished.
    is_far = ledger.is_shared and attempt.lease.clone != ledger.clone and attempt.state == "working"
    if attempt.is_with_a_run(snapshot.now) or (is_far and attempt.is_live(snapshot.now)):
        raise record.leased(attempt)
    _require_wanted(snapshot, id_)
    if attempt.is_withheld and attempt.lease.clone != ledger.clone:
        message = f"the work on {id_} holds what may not be pushed, so this clone does not have it"
        hint = f"Judge it in the clone that did the work, or `{command_line('reclaim', id_)}`."
        raise TrackerError("work-missing", message, hint)
    if work and not ledger.repository.commit(work):
        message = f"{id_} was finished at {work[:10]}, and this clone does not have that commit"
        hint = f"Fetch {ticket_branch(id_)}, or accept it in the clone that did the work."
        raise TrackerError("work-missing", message, hint)
    if attempt.state == "ended":
        message = f"{id_}, attempt {attempt.number} was accepted, and the ticket is open again"
        raise Refused(
            "attempt-closed", message, f"Open another: `{command_line('dispatch', id_)}`."
        )
    # A gate that was found is found here too, and one that was given must be given again.
    is_found = work and Commands(ledger.repository, rules.run).gate(work)
    has_met_another = any(
        it.held == "gated" or (it.ending.cause == "gate-failed" and not is_found)
        for it in record.since_accepted
    )
    if has_met_another and rules.run.gate is None:
        raise unknown_gate(id_)


def _require_wanted(snapshot: Snapshot, id_: str) -> None:
    if why := why_unwanted(snapshot, id_):
        raise Refused("not-ready", f"{id_} cannot land: {why.cause}", f"Try `{why.remedy}`.")


def _conclude(
    project: Project,
    rules: Rules,
    attempts: Attempts,
    snapshot: Snapshot,
    task: Task,
    attempt: Attempt,
    shown: tuple[Concern, ...],
) -> None:
    repository, ledger, catalog = project.repository, attempts.ledger, snapshot.catalog
    branch, tip = TicketBranch(ledger, task.id), snapshot.tips.get(task.spec)
    work, of = branch.saved_work(tip), AttemptId(task.id, attempt.number)
    if attempt.is_open:
        Steps(project, attempts, of).require_done(work)
    # With no integration branch, one that changes nothing may have been merged by hand.
    if tip or work.changed:
        require_work(TicketFiles(project, catalog), task.id, attempt, work)
    # Only a landing is seen from other worktrees and clones, so with those even a close is one.
    if not (work.commit or tip or ledger.is_shared or repository.home != repository.top):
        close_in_place(repository, project.store, catalog, task.id, None, attempt.left)
        attempts.accept(of)
        return
    repository.require_commits()
    integration.require_branches(repository, snapshot.branches[task.spec], [])
    name = integration.open_branch(ledger, task.spec, branch.base)
    candidate = FinishedWork(task.id, name, task, attempt, work.commit, shown)

    def propose(now: Snapshot) -> list[Candidate]:
        _require_wanted(now, task.id)
        return [candidate]

    with disk.locked(landing_lock(repository, task.id)):
        outcome = land(project, ledger, rules, task.spec, propose)
    if isinstance(outcome, Held):
        raise _held(task.id, outcome.concerns)
    if isinstance(outcome, Rejection):
        raise _advice(project, task.id, name, outcome)


def _held(id_: str, concerns: Sequence[Concern]) -> TrackerError:
    lines = "".join(f"\n  {concern}" for concern in concerns)
    hint = f"See `{command_line('diff', id_)}`, and `{command_line('accept', id_)}` if it is sound."
    return TrackerError("held", f"{id_} is held, since it raises concerns:{lines}", hint)


def _advice(project: Project, id_: str, branch: str, why: Rejection) -> TrackerError:
    tree = holder(project.repository, ticket_branch(id_))
    where = f"In {tree.path}" if tree else f"On {ticket_branch(id_)}"
    mend = "resolve the conflicts and commit" if why.cause == "conflict" else "mend it"
    hint = (
        f"{where}, run `git merge {shlex.quote(branch)}`, {mend}, then accept it again."
        f" Or send it back: `{command_line('reclaim', id_)}`."
    )
    output = f". {why.evidence}" if why.log else ""
    return TrackerError(why.cause, f"{id_} cannot land: {why.reason}{output}", hint)
