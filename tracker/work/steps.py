"""The steps of one attempt: which are due, completing one, and growing into a longer tier."""

from pathlib import Path

from tracker import folders
from tracker.errors import TrackerError, command_line
from tracker.ledger.attempt import AttemptId, StepRecord
from tracker.ledger.attempts import Attempts
from tracker.project import Project
from tracker.settings.schema import Step
from tracker.statuses import tiering
from tracker.system import disk
from tracker.work import handoffs
from tracker.work.branch import Work
from tracker.workflow import contract, tiers
from tracker.workflow.task import spec_of


class Steps:
    def __init__(self, project: Project, attempts: Attempts, of: AttemptId) -> None:
        self._project, self._attempts, self._of = project, attempts, of

    def due(self) -> list[Step]:
        attempt = self._attempts.holder(self._of)
        return tiering.due_steps(self._project.settings, attempt.tier, attempt.steps)

    def escalate(self, work: Work) -> str | None:
        """Give a quick ticket whose finished work is too large a longer path, and say why."""
        if self._attempts.holder(self._of).tier != "quick" or self.due():
            return None
        code = sorted(set(work.changed) - self._project.catalog().paths)
        longer = tiers.outgrown(code, self._project.settings.risky)
        if not longer:
            return None
        self._attempts.escalate(self._of, longer.tier, longer.reason)
        return f"escalated to {longer.tier}: {longer.reason}"

    def complete(self, step: Step, worktree: Path, work: Work, output: str) -> None:
        """Verify the context file, record the step, refresh the dashboard, and then hand off."""
        project, of = self._project, self._of
        context = folders.context(project.repository, of.task)
        if step.run:
            contract.write_for_command(step, context, output)
        report = contract.verify(step, context, worktree)
        attempt = self._attempts.holder(of)
        tier, handoff = handoffs.of_step(project.settings, attempt, step, report, context, work)
        summary = report.summary[: contract.HANDOFF_LIMIT]
        done = StepRecord(step.name, self._attempts.ledger.now(), handoff, summary)
        self._attempts.record_step(of, done, tier)
        refresh_dashboard(project, spec_of(of.task), (of.task, done))
        text = f"{handoff}\n".encode(errors="replace")
        disk.replace(context / f"{step.name}.handoff.txt", text, durable=False)

    def require_done(self, work: Work) -> None:
        self.escalate(work)
        if due := self.due():
            task, number = self._of
            tier, names = self._attempts.holder(self._of).tier, ", ".join(it.name for it in due)
            finish = command_line("finish", task, "--attempt", str(number), "--step", due[0].name)
            message = f"{task} has steps of the {tier} tier to do: {names}"
            raise TrackerError("steps-pending", message, f"Do the first, then `{finish}`.")


def refresh_dashboard(
    project: Project, spec: str, shows: tuple[str, StepRecord] | None = None
) -> None:
    """Only a spec with steps has one."""
    if project.settings.steps or folders.has_context(project.repository, spec):
        from tracker.board import dashboard

        dashboard.refresh(project, spec, shows)
