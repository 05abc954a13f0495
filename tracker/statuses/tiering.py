"""A ticket's tier and its next step, given the checkout and its attempts so far."""

from tracker.project import Project
from tracker.settings import TIERS, Tier
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import FINISHED, Ticket
from tracker.workflow import steps, tiers
from tracker.workflow.tiers import Choice


def tier_of(
    project: Project, snapshot: Snapshot, ticket: Ticket, override: Tier | None = None
) -> Choice | None:
    """None where there are no `[steps]`. A tier never drops from one attempt to the next."""
    if not project.settings.steps:
        return None
    choice = tiers.choose(ticket, project.top, project.settings.risky, override)
    attempt = snapshot.attempt(ticket.id)
    if not attempt or not attempt.tier or attempt.tier == choice.tier:
        return choice
    settled = attempt.is_open or snapshot.statuses[ticket.id] in FINISHED
    if settled or TIERS.index(attempt.tier) > TIERS.index(choice.tier):
        return Choice(attempt.tier, f"attempt {attempt.number} is at this tier")
    return choice


def next_step(project: Project, snapshot: Snapshot, ticket: Ticket) -> tuple[str | None, str]:
    """The step that is due, if any, and why."""
    choice, status = tier_of(project, snapshot, ticket), snapshot.statuses[ticket.id]
    if status in FINISHED:
        return None, f"it is {status}"
    if not choice:
        return None, "tracker.toml has no [steps], so an attempt is one worker call"
    done = steps.carried_over(project.settings, snapshot.attempt(ticket.id))
    due = steps.pending(project.settings, choice.tier, done)
    if not due:
        return None, f"every step of the {choice.tier} tier is complete"
    return due[0].name, f"{choice.tier} tier: {choice.reason}"
