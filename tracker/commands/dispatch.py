"""`dispatch`: opening an attempt for an orchestrator outside."""

import shlex
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from tracker import folders
from tracker.errors import Refused, TrackerError
from tracker.git.names import ticket_branch
from tracker.graph.overlap import collides
from tracker.landing import integration
from tracker.landing.sharing import ledger_for
from tracker.landing.ticket_files import TicketFiles
from tracker.ledger.attempt import Attempt, AttemptId, Ending
from tracker.ledger.attempts import Attempts
from tracker.ledger.store import Ledger
from tracker.pools import open_pool
from tracker.project import Project
from tracker.settings import Tier
from tracker.settings.rules import Rules
from tracker.settings.schema import RunSettings
from tracker.statuses.reasons import why_not_for_a_worker, why_not_ready
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import Ticket
from tracker.work import prompts
from tracker.work.branch import TicketBranch
from tracker.work.briefing import Briefing
from tracker.work.claiming import claim
from tracker.work.preparing import prepared
from tracker.work.steps import Steps
from tracker.workflow import contract
from tracker.workflow.task import Task
from tracker.worktrees.workspace import Workspace

DEFAULT_TTL = 3600.0


class Claim(NamedTuple):
    """An open attempt. `prompt` is for its worker, and points at `feedback`, if there is any."""

    ticket: str
    attempt: int
    expires: str
    branch: str | None
    worktree: Path | None
    prompt: str
    feedback: Path | None
    response: str | None
    context: Path
    tier: Tier | None
    steps: list[str]


def dispatch(
    project: Project,
    ticket: str,
    *,
    ttl: float | None = None,
    worktree: bool = False,
    remote: str | None = None,
) -> Claim:
    """Open an attempt under a lease of `ttl` seconds. Refused with `leased` or `not-ready`.

    With `worktree`, also make the ticket's branch and a worktree at the integration tip.
    """
    found = project.ticket(project.catalog(), ticket)
    rules = project.rules(remote=remote)
    attempts = Attempts(ledger_for(project.ledger, rules, found.spec))
    while True:
        snapshot = project.snapshot()
        found = project.ticket(snapshot.catalog, found.id)
        if found not in snapshot.claimable(found.spec):
            raise _refusal(snapshot, found)
        if worktree and found.needs_checkout:
            message = f"{found.id} says `worktree: false`"
            raise TrackerError("needs-checkout", message, "Dispatch it without --worktree.")
        if opened := _open(project, rules, attempts, snapshot, snapshot.task(found), ttl, worktree):
            return opened


def dispatch_next(
    project: Project,
    spec: str | None = None,
    *,
    ttl: float | None = None,
    worktree: bool = False,
    remote: str | None = None,
) -> Claim:
    """Pick the best ready ticket and dispatch it, in one step. Refused with `not-ready`."""
    rules, attempts = project.rules(remote=remote), Attempts(project.ledger)
    if spec is not None or rules.run.remote:
        spec = project.spec_to_start(project.snapshot(), spec).name
        attempts = Attempts(ledger_for(project.ledger, rules, spec))
    while True:
        snapshot = project.snapshot()
        busy = snapshot.under_way(spec)
        allowed = {spec} if spec else set(snapshot.catalog.unasked)
        ranked = snapshot.ranked([t for t in snapshot.claimable(spec) if t.spec in allowed])
        able = (t for t in ranked if not why_not_for_a_worker(t, in_checkout=not worktree))
        best = next((ticket for ticket in able if not collides(ticket, busy)), None)
        if not best:
            left = len(snapshot.unfinished(spec))
            cause = f"no ticket is ready for a worker; {left} unfinished"
            message = cause if left else "every ticket is finished"
            message = message if snapshot.catalog.of(spec) else project.no_tickets(spec)
            raise Refused("not-ready", message, "See `tracker list`.")
        if opened := _open(project, rules, attempts, snapshot, snapshot.task(best), ttl, worktree):
            return opened


def lease_length(options: RunSettings, ttl: float | None) -> float:
    if ttl is not None and not 0 < ttl < 1e9:
        raise TrackerError("bad-ttl", f"{ttl} is no length for a lease", "Give seconds above 0.")
    return ttl or options.ttl or DEFAULT_TTL


def _refusal(snapshot: Snapshot, ticket: Ticket) -> Refused:
    attempt, status = snapshot.attempt(ticket.id), snapshot.statuses[ticket.id]
    if attempt and status == "in-progress" and attempt.is_live(snapshot.now):
        return snapshot.ledger.record(ticket.id).leased(attempt)
    reason = why_not_ready(snapshot, ticket)
    remedy = (reason and reason.remedy) or f"tracker show {shlex.quote(ticket.id)}"
    cause = reason.cause if reason else f"it is {status}"
    return Refused("not-ready", f"{ticket.id} is not ready: {cause}", f"Try `{remedy}`.")


def _open(
    project: Project,
    rules: Rules,
    attempts: Attempts,
    snapshot: Snapshot,
    task: Task,
    ttl: float | None,
    worktree: bool,
) -> Claim | None:
    """None if another got there first."""
    repository, seconds = project.repository, lease_length(rules.run, ttl)
    if worktree:
        repository.require_commits()
        integration.require_branches(repository, snapshot.branches[task.spec], [task.id])
        TicketBranch(attempts.ledger, task.id).require_free()
    integration.catch_up(attempts.ledger, snapshot, task.spec)
    claimed = claim(project, rules, attempts, snapshot, [task], seconds)
    if not claimed:
        return None
    attempt, space = claimed[0][1], None
    try:
        if worktree:
            space = _hand_out(project, rules, attempts.ledger, snapshot, task, attempt.number)
        return _briefed(project, attempts, snapshot, task, attempt, space)
    except BaseException as error:
        # Nobody was told of this attempt, so nobody must have to wait for its lease.
        if isinstance(error, KeyboardInterrupt):
            attempts.ledger.stop_waiting()
        with suppress(TrackerError, OSError):
            why = Ending(reason="its worktree could not be made")
            attempts.release(AttemptId(task.id, attempt.number), why)
        raise


def _hand_out(
    project: Project, rules: Rules, ledger: Ledger, snapshot: Snapshot, task: Task, number: int
) -> Workspace:
    tip = integration.tip_of(project.repository, integration.open_branch(ledger, task.spec))
    files = TicketFiles(project, snapshot.catalog)
    with (
        closing(open_pool(project, rules, task.spec, "ticket")) as pool,
        prepared(pool, ledger, files, task, number, tip, project.cancel) as space,
    ):
        space.mark()
        space.is_handed_out = True
    return space


def _briefed(
    project: Project,
    attempts: Attempts,
    snapshot: Snapshot,
    task: Task,
    attempt: Attempt,
    space: Workspace | None,
) -> Claim:
    repository, path = project.repository, space.path if space else None
    context = folders.context(repository, task.id)
    due = Steps(project, attempts, AttemptId(task.id, attempt.number)).due()
    conflicts = list(space.marker.conflicts) if space else []
    for step in due:
        contract.file_of(step.name, context).unlink(missing_ok=True)
    spec = snapshot.catalog.specs[task.spec]
    briefing = Briefing(repository, project.store, spec, task, path or repository.top)
    briefing.for_attempt(attempt, attempts.ledger.read(), conflicts, due[0] if due else None)
    instruction = project.settings.run.prompt or (prompts.STEP if due else prompts.WORK)
    lead = f"Your folder is {path}. " if path else ""
    if conflicts:
        lead += prompts.FINISH_MERGE
    feedback, last = briefing.env.get("TRACKER_FEEDBACK"), snapshot.attempt(task.id)
    return Claim(
        ticket=task.id,
        attempt=attempt.number,
        expires=attempt.lease.expires,
        branch=ticket_branch(task.id) if path else None,
        worktree=path,
        prompt=briefing.prompt(lead + instruction),
        feedback=Path(feedback) if feedback else None,
        response=last.ending.response if last else None,
        context=context,
        tier=attempt.tier,
        steps=[step.name for step in due],
    )
