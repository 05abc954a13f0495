"""Opening attempts, each with its lease, its tier, and the fingerprint of its ticket."""

import os
from collections.abc import Sequence

from tracker import folders
from tracker.checks import wording
from tracker.ledger.attempt import Attempt, Lease, later
from tracker.ledger.attempts import Attempts
from tracker.project import Project
from tracker.settings.rules import Rules
from tracker.statuses import tiering
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import Ticket
from tracker.workflow import contract
from tracker.workflow.task import Task


def claim(
    project: Project,
    rules: Rules,
    attempts: Attempts,
    snapshot: Snapshot,
    tasks: Sequence[Task],
    ttl: float,
    runner: str | None = None,
) -> list[tuple[Task, Attempt]]:
    """A task that may have been taken since the snapshot is passed over."""
    project.repository.record_identity()
    project.repository.keep_state_private()
    project.store.mark_started(task.ticket for task in tasks if task.ticket)
    now, clone = attempts.ledger.now(), attempts.ledger.clone
    limit = rules.run.attempts if rules.run.attempts > project.settings.run.attempts else None
    wanted = {}
    for task in tasks:
        lease = Lease(later(now, ttl), os.urandom(6).hex(), clone, runner, limit=limit)
        attempt = Attempt(0, now, lease, is_ahead=bool(task.ahead))
        if task.ticket:
            attempt = _for_ticket(project, rules, snapshot, task.ticket, attempt)
        if task.brings:
            attempt = attempt._replace(
                brings=task.brings, title=task.title, is_from_base=task.is_from_base
            )
        wanted[task.id] = attempt
    claimed = attempts.claim(snapshot.ledger, wanted)
    return [(task, claimed[task.id]) for task in tasks if task.id in claimed]


def _for_ticket(
    project: Project, rules: Rules, snapshot: Snapshot, ticket: Ticket, attempt: Attempt
) -> Attempt:
    attempt = attempt._replace(wording=wording.fingerprint_of(project, snapshot.catalog, ticket))
    choice = tiering.tier_of(rules, project.top, snapshot, ticket)
    if not choice:
        return attempt
    # Another clone's context files are not here, so its steps are done again.
    context = folders.context(project.repository, ticket.id)
    done = tiering.carried_over(rules, snapshot.attempt(ticket.id))
    kept = tuple(step for step in done if contract.file_of(step.name, context).exists())
    return attempt._replace(tier=choice.tier, steps=kept)
