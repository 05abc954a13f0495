"""A ticket's tier and the steps that are due, given the checkout and its attempts so far."""

from collections.abc import Sequence
from pathlib import Path

from tracker.ledger.attempt import CUT_SHORT, Attempt, StepRecord
from tracker.settings import TIERS, Tier
from tracker.settings.rules import Rules
from tracker.settings.schema import Settings, Step
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import FINISHED, Ticket
from tracker.workflow import steps, tiers
from tracker.workflow.tiers import Choice


def tier_of(rules: Rules, top: Path, snapshot: Snapshot, ticket: Ticket) -> Choice | None:
    """None where there are no `[steps]`. A tier never drops from one attempt to the next."""
    if not rules.steps:
        return None
    choice = tiers.choose(ticket, top, rules.risky, rules.tier)
    attempt = snapshot.attempt(ticket.id)
    if not attempt or not attempt.tier or attempt.tier == choice.tier:
        return choice
    settled = attempt.is_open or snapshot.statuses[ticket.id] in FINISHED
    if settled or TIERS.index(attempt.tier) > TIERS.index(choice.tier):
        return Choice(attempt.tier, f"attempt {attempt.number} is at this tier")
    return choice


def due_steps(settings: Settings, tier: Tier | None, done: Sequence[StepRecord]) -> list[Step]:
    return steps.pending(settings, tier, [step.name for step in done]) if tier else []


def carried_over(settings: Settings, attempt: Attempt | None) -> tuple[StepRecord, ...]:
    """The steps of an attempt that whoever goes on with the ticket need not repeat.

    Work that was found wanting goes back to the last step that a worker did, since a plain
    command would only give the same result again.
    """
    if attempt is None or attempt.ending.verdict == "accepted":
        return ()
    if attempt.conflicted or attempt.is_open or attempt.ending.verdict in CUT_SHORT:
        return attempt.steps
    due = due_steps(settings, attempt.tier or "standard", attempt.steps)
    if due and due[0].skill:
        return attempt.steps
    skills = [name for name, step in settings.steps.items() if step.skill]
    last = max((i for i, record in enumerate(attempt.steps) if record.name in skills), default=0)
    return attempt.steps[:last]
