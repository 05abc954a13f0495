"""`dispatch`: opening an attempt for an orchestrator outside."""

import shlex
from collections.abc import Iterable
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tracker import folders, logs
from tracker.attempts import branches, claims, completion, prompts
from tracker.attempts.briefing import Briefing
from tracker.errors import Refused, TrackerError
from tracker.execution.cancel import Cancel
from tracker.git.names import ticket_branch
from tracker.graph import scheduler
from tracker.landing import integration
from tracker.ledger import transitions
from tracker.ledger.model import Attempt
from tracker.project import Project
from tracker.run import preflight
from tracker.run.plan import why_not_for_a_run
from tracker.settings import Tier
from tracker.statuses.reasons import why_not_ready
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import Ticket
from tracker.workflow import contract
from tracker.worktrees.pool import Pool
from tracker.worktrees.workspace import retire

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
    project = project.shared(remote, found.spec)
    while True:
        snapshot = project.snapshot()
        found = project.ticket(snapshot.catalog, found.id)
        if found not in claims.claimable(snapshot, found.spec):
            raise _refusal(snapshot, found)
        if worktree and found.needs_checkout:
            message = f"{found.id} says `worktree: false`"
            raise TrackerError("needs-checkout", message, "Dispatch it without --worktree.")
        if claim := _open(project, snapshot, [found], ttl, worktree):
            return claim


def dispatch_next(
    project: Project,
    spec: str | None = None,
    *,
    ttl: float | None = None,
    worktree: bool = False,
    remote: str | None = None,
) -> Claim:
    """Pick the best ready ticket and dispatch it, in one step. Refused with `not-ready`."""
    if spec is not None or remote or project.settings.run.remote:
        spec = project.spec(project.snapshot(), spec).name
        project = project.shared(remote, spec)
    while True:
        snapshot = project.snapshot()
        busy = claims.under_way(snapshot, spec)
        candidates = [
            ticket
            for ticket in snapshot.ranked(claims.claimable(snapshot, spec))
            if not why_not_for_a_run(ticket, not worktree) and not scheduler.collides(ticket, busy)
        ]
        if not candidates:
            left = len(snapshot.unfinished(spec))
            message = (
                f"no ticket is ready for a worker; {left} unfinished"
                if left
                else "every ticket is finished"
            )
            raise Refused("not-ready", message, "See `tracker list`.")
        if claim := _open(project, snapshot, candidates, ttl, worktree):
            return claim


def require_ttl(project: Project, ttl: float | None) -> float:
    if ttl is not None and not 0 < ttl < 1e9:
        raise TrackerError("bad-ttl", f"{ttl} is no length for a lease", "Give seconds above 0.")
    return ttl or project.settings.run.ttl or DEFAULT_TTL


def _refusal(snapshot: Snapshot, ticket: Ticket) -> Refused:
    attempt, status = snapshot.attempt(ticket.id), snapshot.statuses[ticket.id]
    if (
        attempt
        and status == "in-progress"
        and attempt.is_leased
        and not snapshot.has_expired(ticket)
    ):
        return transitions.leased(ticket.id, attempt)
    reason = why_not_ready(snapshot, ticket)
    remedy = (reason and reason.remedy) or f"tracker show {shlex.quote(ticket.id)}"
    cause = reason.cause if reason else f"it is {status}"
    return Refused("not-ready", f"{ticket.id} is not ready: {cause}", f"Try `{remedy}`.")


def _open(
    project: Project,
    snapshot: Snapshot,
    candidates: list[Ticket],
    ttl: float | None,
    worktree: bool,
) -> Claim | None:
    """None if others got to every candidate first."""
    if worktree:
        project.repository.require_commits()

    def pick(tickets: Iterable[Ticket]) -> list[Ticket]:
        first = list(islice(tickets, 1))
        if first and worktree:
            preflight.require_branches(project, snapshot.branches[first[0].spec], first)
            branches.require_unheld(project, first[0].id)
        return first

    for ticket, attempt in claims.claim(
        project, snapshot, candidates, pick, require_ttl(project, ttl)
    ):
        try:
            path, conflicts = (
                _make_worktree(project, snapshot, ticket, attempt) if worktree else (None, [])
            )
            return _briefed(project, snapshot, ticket, attempt, path, conflicts)
        except BaseException:
            _give_up(project, ticket.id, attempt.number)
            raise
    return None


def _make_worktree(
    project: Project, snapshot: Snapshot, ticket: Ticket, attempt: Attempt
) -> tuple[Path, list[str]]:
    tip = integration.tip_of(project, integration.open_branch(project, ticket.spec))
    start = branches.start(project, snapshot.catalog, ticket.id, tip)
    with closing(Pool(project, ticket.spec, "ticket")) as pool:
        space = pool.take(start.commit, ticket_branch(ticket.id))
        try:
            log = logs.file(project.repository, ticket.id, attempt.number, "setup")
            pool.prepare(space, log, Cancel(), must_pass=start.commit == tip)
        except BaseException:
            retire(project.repository, space.tree)
            raise
    space.mark()
    return space.path, space.start_merge(tip) if start.conflicts else []


def _briefed(
    project: Project,
    snapshot: Snapshot,
    ticket: Ticket,
    attempt: Attempt,
    path: Path | None,
    conflicts: list[str],
) -> Claim:
    contents, context = project.ledger.read(), folders.context(project.repository, ticket.id)
    briefing = Briefing(
        project, snapshot.catalog.specs[ticket.spec], ticket.id, path or project.top
    )
    briefing.about(ticket, attempt, contents, conflicts)
    due = completion.due_steps(project, attempt)
    for step in due:
        contract.file_of(step.name, context).unlink(missing_ok=True)
    if due:
        briefing.for_step(due[0])
    instruction = project.settings.run.prompt or (prompts.STEP if due else prompts.WORK)
    if conflicts:
        instruction = prompts.FINISH_MERGE + instruction
    if path:
        instruction = f"Your folder is {path}. {instruction}"
    feedback, last = briefing.env.get("TRACKER_FEEDBACK"), snapshot.attempt(ticket.id)
    return Claim(
        ticket=ticket.id,
        attempt=attempt.number,
        expires=attempt.expires,
        branch=ticket_branch(ticket.id) if path else None,
        worktree=path,
        prompt=briefing.prompt(instruction),
        feedback=Path(feedback) if feedback else None,
        response=last.response if last else None,
        context=context,
        tier=attempt.tier,
        steps=[step.name for step in due],
    )


def _give_up(project: Project, ticket: str, number: int) -> None:
    """Nobody was told of this attempt, so nobody must have to wait for its lease."""
    ledger, reason = project.ledger, "its worktree could not be made"
    with suppress(TrackerError, OSError):
        ledger.apply(
            ticket,
            f"{ticket}: attempt {number} interrupted",
            lambda record: transitions.end(record, number, "interrupted", ledger.now(), reason),
        )
