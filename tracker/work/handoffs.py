"""What a step tells the next one, and what a ticket tells its dependents."""

from pathlib import Path

from tracker.ledger.attempt import Attempt
from tracker.settings import Tier
from tracker.settings.schema import Settings, Step
from tracker.work.branch import Work
from tracker.workflow import contract, steps, tiers
from tracker.workflow.contract import StepReport

_SUMMARY = 600


def of_step(
    settings: Settings, attempt: Attempt, step: Step, report: StepReport, context: Path, work: Work
) -> tuple[Tier, str]:
    """The attempt's tier once the step is complete, and the handoff."""
    assert attempt.tier
    tier = tiers.higher(attempt.tier, report.escalate)
    rest = steps.pending(settings, tier, [*(done.name for done in attempt.steps), step.name])
    exist = f"; these exist: {', '.join(report.verified)}" if report.verified else ""
    escalated = f", and escalated to {tier}" if tier != attempt.tier else ""
    return tier, contract.handoff(
        f"{step.name} is complete{escalated}",
        contract.file_of(step.name, context),
        work.changed,
        f"{'' if step.skill else 'the command passed; '}the context file parses{exist}",
        rest[0].name if rest else "landing",
        report.summary,
    )


def of_task(
    id_: str,
    attempt: Attempt,
    context: Path,
    work: Work,
    gate: str | None,
    note: str | None,
    said: str,
) -> str:
    """The summary is the worker's note, or else its last step's, or else the end of `said`."""
    of_last_step = attempt.steps[-1].summary if attempt.steps else ""
    summary = note or attempt.report.note or of_last_step or end_of(said)
    verified = f"it lands only if `{gate}` passes" if gate else "there is no gate"
    return contract.handoff(
        f"{id_} is complete", context, work.changed, verified, "landing", summary
    )


def end_of(text: str) -> str:
    """As many of the last lines as fit a summary."""
    end = text[-_SUMMARY:]
    return text if end == text else end.partition("\n")[2] or end
