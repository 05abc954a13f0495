"""What a step tells the next one, and what a ticket tells its dependents."""

from collections.abc import Sequence
from pathlib import Path

from tracker.ledger.attempt import Attempt
from tracker.settings import Step, Tier
from tracker.workflow import contract

_SUMMARY = 600


def of_step(
    step: Step,
    report: contract.Report,
    context: Path,
    changed: Sequence[str],
    raised_to: Tier | None,
    rest: Sequence[Step],
) -> str:
    exist = f"; these exist: {', '.join(report.verified)}" if report.verified else ""
    return contract.handoff(
        f"{step.name} is complete" + (f", and escalated to {raised_to}" if raised_to else ""),
        contract.file_of(step.name, context),
        changed,
        f"{'' if step.skill else 'the command passed; '}the context file parses{exist}",
        rest[0].name if rest else "landing",
        report.summary,
    )


def of_task(
    id_: str, attempt: Attempt, context: Path, changed: Sequence[str], gate: str | None, said: str
) -> str:
    """The summary is the worker's note, or else its last step's, or else the end of `said`."""
    of_last_step = attempt.steps and attempt.steps[-1].handoff.partition("\nSummary: ")[2]
    verification = f"it lands only if `{gate}` passes" if gate else "there is no gate"
    summary = attempt.report.note or of_last_step or end_of(said)
    return contract.handoff(
        f"{id_} is complete", context, changed, verification, "landing", summary
    )


def end_of(text: str) -> str:
    """As many of the last lines as fit a summary."""
    end = text[-_SUMMARY:]
    return text if end == text else end.partition("\n")[2] or end
