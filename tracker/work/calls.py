"""The calls of one attempt that changes code. Any that does not succeed ends its job."""

from pathlib import Path

from tracker.agents import Agent
from tracker.checks.result import Rejection
from tracker.ledger.attempt import AttemptId
from tracker.settings.schema import Step
from tracker.system.command import shell
from tracker.work import result_file
from tracker.work.outcomes import JobEnded, Parked, Unserved
from tracker.work.worker import Worker
from tracker.worktrees.workspace import Workspace


class Calls:
    def __init__(self, worker: Worker, of: AttemptId) -> None:
        self._worker, self._attempts, self._of = worker, worker.attempts, of
        # Of the last call: its log, its last message, and that message if a model wrote it.
        self._log: Path | None = None
        self.message = self.said = ""
        # Whether the worker has said `finish --result complete`.
        self.said_complete = False

    def make(
        self, space: Workspace, stage: str | None, text: str, step: Step | None = None
    ) -> None:
        if not space.tree.exists:
            raise self.rejected("the worker deleted its worktree")
        worker, attempts, of = self._worker, self._attempts, self._of
        briefing, conflicts = worker.briefing(space, stage), list(space.marker.conflicts)
        briefing.for_attempt(attempts.holder(of), attempts.ledger.read(), conflicts, step)
        self._log = log = worker.new_log(of.number, stage or "worker")
        script = step.run if step else None
        who = f"the step `{stage}`" if script else "the worker"
        try:
            if script:
                agent = Agent(script, lambda call: shell(script, call.env))
                reply = worker.run(agent, briefing.call(text, None), space, log)
            else:
                reply = worker.ask(briefing, text, space, log, of.number, continues=not step)
        except JobEnded as ended:
            # It may have given its result before its service went.
            has_run = isinstance(ended.outcome, Unserved) and ended.outcome.trouble
            if has_run and self._has_finished(who):
                return
            raise
        self.message, self.said = reply.message, reply.said
        if reply.question:
            attempts.finish(of, "needs-input", reply.question)
        self._has_finished(who)
        if reply.complaint:
            start, why = space.marker.start, Rejection.shown_by(log, f"{who} {reply.complaint}")
            is_its_own = reply.has_acted or reply.exit.ended_by_us or script
            if reply.is_unanswered and space.save() == start:
                words = reply.last_line if not reply.exit.ended_by_us else ""
                raise JobEnded(Unserved.by(words or f"it {reply.complaint}"))
            if not is_its_own and space.save() == start:
                why = why._replace(symptom=reply.last_line)
            raise JobEnded(why)

    def rejected(self, reason: str, advice: str = "") -> JobEnded:
        """An ending that shows the last call's output."""
        why = Rejection.shown_by(self._log, reason) if self._log else Rejection(reason)
        return JobEnded(why._replace(evidence=f"{advice}\n\n{why.evidence}".strip()))

    def _has_finished(self, who: str) -> bool:
        """Whether it has said `complete`. Any other result ends the job."""
        result_file.collect(self._attempts, self._of)
        attempt = self._attempts.holder(self._of)
        if attempt.state == "parked":
            raise JobEnded(Parked(attempt.report.note or ""))
        if attempt.state == "failed":
            raise self.rejected(f"{who} gave up: {attempt.report.note or 'it gave no reason'}")
        if attempt.state == "finished":
            self.said_complete = True
        return attempt.state == "finished"
