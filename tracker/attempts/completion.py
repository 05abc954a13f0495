"""Completing a step, and then the attempt: the same contract under a run and outside one."""

from collections.abc import Sequence
from pathlib import Path

from tracker import disk, folders
from tracker.board import dashboard
from tracker.git.names import ticket_branch
from tracker.ledger import transitions
from tracker.ledger.model import Attempt, Record, StepRecord
from tracker.project import Project
from tracker.settings import Step
from tracker.tickets.catalog import Catalog
from tracker.workflow import contract, steps, tiers


def due_steps(project: Project, attempt: Attempt) -> list[Step]:
    return steps.pending(project.settings, attempt.tier, attempt.steps) if attempt.tier else []


def complete_step(
    project: Project,
    ticket: str,
    attempt: Attempt,
    step: Step,
    worktree: Path,
    changed: Sequence[str],
) -> Attempt:
    """Verify the context file, record the step, refresh the dashboard, and only then hand off."""
    assert attempt.tier
    context, now = folders.context(project.repository, ticket), project.ledger.now()
    report = contract.verify(step, context, worktree)
    tier = tiers.higher(attempt.tier, report.escalate)
    rest = steps.pending(project.settings, tier, (*attempt.steps, StepRecord(step.name, now, "")))
    verified = "the context file parses" + (
        f"; these exist: {', '.join(report.verified)}" if report.verified else ""
    )
    escalation = f", and escalated to {tier}" if tier != attempt.tier else ""
    handoff = contract.handoff(
        f"{step.name} is complete{escalation}",
        contract.file_of(step.name, context),
        changed,
        verified if step.skill else f"the command passed; {verified}",
        rest[0].name if rest else "landing",
        report.summary,
    )
    done = StepRecord(step.name, now, handoff)

    def transition(record: Record) -> Record:
        return transitions.record_step(record, attempt.number, done, tier)

    message = f"{ticket}: attempt {attempt.number} completed the step {step.name}"
    record, _ = project.ledger.apply(ticket, message, transition, share=ticket_branch(ticket))
    dashboard.refresh(project, ticket.partition("/")[0], (ticket, done))
    disk.replace(
        context / f"{step.name}.handoff.txt", f"{handoff}\n".encode(errors="replace"), durable=False
    )
    return transitions.held(record, attempt.number)


def escalate_if_outgrown(
    project: Project, catalog: Catalog, ticket: str, attempt: Attempt, changed: Sequence[str]
) -> tuple[Attempt, str | None]:
    """A quick ticket whose real diff breaks the quick limits takes a longer path. Says why."""
    code = [path for path in changed if path not in catalog.by_path]
    choice = tiers.outgrown(code, project.settings.risky) if attempt.tier == "quick" else None
    if not choice:
        return attempt, None
    record, _ = project.ledger.apply(
        ticket,
        f"{ticket}: attempt {attempt.number} escalated to {choice.tier}",
        lambda record: transitions.escalate(record, attempt.number, choice.tier),
    )
    return transitions.held(record, attempt.number), f"escalated to {choice.tier}: {choice.reason}"


def submitted(
    project: Project,
    record: Record,
    number: int,
    work: str | None,
    changed: Sequence[str],
    summary: str,
) -> Record:
    """The record once an attempt's work is ready to land, with its handoff to the dependents."""
    attempt, gate = transitions.held(record, number), project.settings.run.gate
    if attempt.steps:
        summary = summary or attempt.steps[-1].handoff.partition("\nSummary: ")[2]
    handoff = contract.handoff(
        f"{record.ticket} is complete",
        folders.context(project.repository, record.ticket),
        changed,
        f"it lands only if `{gate}` passes" if gate else "there is no gate",
        "landing",
        summary,
    )
    record = transitions.finish(record, number, project.ledger.now(), "complete", None)
    return transitions.submit(record, number, work, handoff)
