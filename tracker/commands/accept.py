"""`accept`: the verdict that lands an attempt, through the same queue and gate as a run."""

import shlex
import threading
from typing import NamedTuple

from tracker.attempts.lifecycle import Lifecycle
from tracker.checks.rejection import Rejection
from tracker.commands import clean
from tracker.errors import Refused, TrackerError
from tracker.git.names import ticket_branch
from tracker.git.repository import Repository
from tracker.git.worktrees import holder
from tracker.landing import integration
from tracker.landing.entry import Entry, Outcome
from tracker.landing.sharing import ledger_for
from tracker.landing.tip import Tip
from tracker.ledger.attempt import CUT_SHORT, Attempt, AttemptId
from tracker.ledger.records import Record
from tracker.ledger.store import Ledger
from tracker.project import Project
from tracker.status.open_concerns import open_concerns
from tracker.status.snapshot import Snapshot
from tracker.system import disk
from tracker.work.branch import TicketBranch
from tracker.workflow.task import Task, spec_of
from tracker.worktrees.environment import require_own_code
from tracker.worktrees.pool import left_by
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
    if Lifecycle(project).checkout.recover(wait=False):
        project = Project(project.cwd)
    if accepted := _accept_concerns(project, ticket, remote):
        return accepted
    task, repository = Task.of(project.ticket(project.catalog(), ticket)), project.repository
    # Work is not judged by a gate of its own making, or in its own worktree.
    judge = Project(repository.home) if repository.is_managed else project
    ledger = ledger_for(judge, judge.rules(task.spec, remote=remote).run.remote, task.spec)
    current = ledger.read().record(task.id).current
    settings = judge.rules(task.spec, gate=gate, hold="none")
    if current and current.state == "held":
        _require_its_gate(project, task.id, current, settings.run.gate)
    lifecycle = Lifecycle(project, ledger, settings)
    with disk.locked(repository.lock(f"accept-{task.spec}")):
        before = project.snapshot()
        if tip := before.tips.get(task.spec):
            checked = Tip(repository, task.spec, before.branches[task.spec], "ticket").read()
            before = before if checked == tip else project.snapshot()
        record = before.ledger.record(task.id)
        is_closed = before.statuses[task.id] == "complete" and not record.is_taken
        is_new = task.id not in before.merged and not is_closed
        if is_new:
            held = record.holder(attempt or _meant(ledger, record), ledger.clone)
            _require_acceptable(ledger, before, record, held)
            _conclude(lifecycle, before, task, held)
        elif attempt and record.attempts:
            # A stale holder is refused even now.
            record.holder(attempt, ledger.clone)
        after = project.snapshot()
        lifecycle.catch_up(after, task.spec)
        lifecycle.refresh_dashboard(task.spec)
        was_ready = {ticket.id for ticket in before.frontier(None)}
        released = [ticket.id for ticket in after.frontier(None) if ticket.id not in was_ready]
        # This comes last, since it may remove the very worktree that we were started in.
        at_home = ledger if judge.top == repository.home else Ledger(Repository(repository.home))
        clean.tidy(at_home, after, task.spec)
    landed = after.merged[task.id][0] if task.id in after.merged else None
    last = record.current.number if record.current else None
    return Accepted(task.id, "accepted" if is_new else "already-accepted", last, landed, released)


def _accept_concerns(project: Project, ticket: str, remote: str | None) -> Accepted | None:
    """For a task that has landed with concerns which nobody has accepted."""
    id_, snapshot = project.task_id(ticket), project.snapshot()
    attempt = snapshot.attempt(id_)
    if not attempt or attempt.state != "ended" or id_ not in open_concerns(snapshot, spec_of(id_)):
        return None
    project.require_a_person("accept concerns")
    Lifecycle(project, ledger_for(project, remote, spec_of(id_))).accept_concerns(id_)
    landed = snapshot.merged[id_][0] if id_ in snapshot.merged else None
    return Accepted(id_, "accepted", attempt.number, landed, [])


def _require_its_gate(project: Project, id_: str, attempt: Attempt, gate: str | None) -> None:
    project.require_a_person("accept held work")
    if not gate and attempt.held == "gated":
        message = f"{id_} was held by a run whose gate is not known on this machine"
        raise TrackerError(
            "no-gate", message, f"Give it: `tracker accept {shlex.quote(id_)} --gate CMD`."
        )


def _meant(ledger: Ledger, record: Record) -> int:
    """The current attempt, unless it is another clone's that has pushed this clone's aside."""
    if not (current := record.current):
        return 1
    own = next((a for a in record.attempts[::-1] if a.lease.clone == ledger.clone), None)
    if own and ledger.is_shared and (own.ending.verdict in CUT_SHORT or not current.report.result):
        return own.number
    return current.number


def _require_acceptable(
    ledger: Ledger, snapshot: Snapshot, record: Record, attempt: Attempt
) -> None:
    id_, name = record.ticket, shlex.quote(record.ticket)
    # A run lands its own work, and another clone's is not all here until that has finished.
    far = ledger.is_shared and attempt.lease.clone != ledger.clone and attempt.state == "working"
    if attempt.is_with_a_run(snapshot.now) or (far and attempt.is_live(snapshot.now)):
        raise record.leased(attempt)
    _require_wanted(snapshot, id_)
    if (work := attempt.submission.work) and not ledger.repository.commit(work):
        message = f"{id_} was finished at {work[:10]}, and this clone does not have that commit"
        hint = f"Fetch {ticket_branch(id_)}, or accept it in the clone that did the work."
        raise TrackerError("work-missing", message, hint)
    if attempt.state == "ended":
        message = f"{id_}, attempt {attempt.number} was accepted, and the ticket is open again"
        raise Refused("attempt-closed", message, f"Open another: `tracker dispatch {name}`.")


def _require_wanted(snapshot: Snapshot, id_: str) -> None:
    if (status := snapshot.statuses.get(id_)) in ("skipped", "deferred"):
        hint = f"If it should land, first `tracker set {shlex.quote(id_)} status=not-started`."
        raise Refused("not-ready", f"{id_} is {status}", hint)


def _conclude(lifecycle: Lifecycle, snapshot: Snapshot, task: Task, attempt: Attempt) -> None:
    repository, ledger, catalog = lifecycle.repository, lifecycle.ledger, snapshot.catalog
    branch, tip = TicketBranch(ledger, task.id), snapshot.tips.get(task.spec)
    work, of = branch.saved_work(tip), AttemptId(task.id, attempt.number)
    if attempt.is_open:
        lifecycle.require_steps(of, work)
    # With no integration branch, one that changes nothing may have been merged by hand.
    if tip or work.changed:
        lifecycle.require_work(of, catalog, work)
    # Only a landing is seen from other worktrees and clones, so with those even a close is one.
    if not (work.commit or tip or ledger.is_shared or repository.home != repository.top):
        lifecycle.accept_in_place(of, catalog)
        return
    repository.require_commits()
    require_own_code(repository, lifecycle.settings.run)
    integration.require_branches(repository, snapshot.branches[task.spec], [])
    name = integration.open_branch(ledger, task.spec, branch.base)
    outcome = _through_queue(lifecycle, snapshot, name, Entry(task, attempt, work.commit))
    if isinstance(outcome, Rejection):
        raise _advice(repository, task.id, name, outcome)
    if isinstance(outcome, TrackerError):
        raise outcome


def _through_queue(lifecycle: Lifecycle, snapshot: Snapshot, branch: str, entry: Entry) -> Outcome:
    repository, spec = lifecycle.repository, entry.task.spec
    for tree in left_by(repository, spec, "accept"):
        retire(repository, tree)
    woken = threading.Event()
    with (
        disk.locked(lifecycle.landing_lock(entry.task.id)),
        lifecycle.pool(spec, "accept") as pool,
        lifecycle.queue(Tip(repository, spec, branch), pool, woken.set) as queue,
    ):
        queue.add(entry)
        while True:
            woken.clear()
            for _, outcome in queue.advance(lifecycle.ticket_files(snapshot.catalog)):
                return outcome
            woken.wait()
            _require_wanted(lifecycle.project.snapshot(), entry.task.id)


def _advice(repository: Repository, id_: str, branch: str, why: Rejection) -> TrackerError:
    tree = holder(repository, ticket_branch(id_))
    where = f"In {tree.path}" if tree else f"On {ticket_branch(id_)}"
    mend = "resolve the conflicts and commit" if why.code == "conflict" else "mend it"
    hint = (
        f"{where}, run `git merge {shlex.quote(branch)}`, {mend}, then accept it again."
        f" Or send it back: `tracker reclaim {shlex.quote(id_)}`."
    )
    output = f". {why.evidence}" if why.log else ""
    return TrackerError(why.code, f"{id_} cannot land: {why.reason}{output}", hint)
