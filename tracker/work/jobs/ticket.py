"""Building a ticket, in one call or in the steps of its tier."""

from tracker.ledger.attempt import Attempt
from tracker.settings.schema import Step
from tracker.work import handoffs, prompts
from tracker.work.branch import Work
from tracker.work.jobs.changing import ChangingJob
from tracker.work.outcomes import JobEnded, Parked, Submitted
from tracker.work.steps import Steps
from tracker.work.submitting import NoWork, require_work
from tracker.work.worker import Worker
from tracker.workflow import contract
from tracker.worktrees.workspace import Workspace


class TicketJob(ChangingJob):
    def __init__(self, worker: Worker, attempt: Attempt) -> None:
        super().__init__(worker, attempt)
        self._steps = Steps(worker.project, worker.attempts, self.of)

    def change(self, space: Workspace) -> Work:
        # Work that was sent back only for a conflict stands.
        if not (self.attempt.tier or self.attempt.conflicted):
            self._in_one_call(space)
        work = self.save(space)
        while True:
            if why := self._steps.escalate(work):
                self.worker.note(why)
            due = self._steps.due()
            if not due:
                return work
            work = self._step(space, due[0])

    def require(self, work: Work) -> None:
        if self.calls.said_complete:
            return
        try:
            require_work(
                self.worker.files, self.of.task, self.worker.attempts.holder(self.of), work
            )
        except NoWork as error:
            raise self.calls.rejected(error.message) from error

    def _in_one_call(self, space: Workspace) -> None:
        calls, start = self.calls, space.marker.start
        calls.make(space, None, self.worker.rules.run.prompt or prompts.WORK)
        has_talked = calls.said and self.worker.agent.is_preset and not calls.said_complete
        if has_talked and self.save(space).commit == start:
            self._notice_a_question()

    def _notice_a_question(self) -> None:
        """An agent that only talks, twice in a row, is probably asking something."""
        attempts, earlier = self.worker.attempts, self.judged_attempts()
        if earlier and earlier[-1].only_talked and not earlier[-1].is_answer:
            attempts.finish(self.of, "needs-input", self.calls.said)
            raise JobEnded(Parked(self.calls.said))
        attempts.record_talk(self.of)

    def _step(self, space: Workspace, step: Step) -> Work:
        attempts = self.worker.attempts
        before = attempts.holder(self.of).tier
        self.calls.make(space, step.name, self.worker.rules.run.prompt or prompts.STEP, step)
        work = self.save(space)
        try:
            self._steps.complete(step, space.path, work, handoffs.end_of(self.calls.message))
        except contract.Incomplete as error:
            raise self.calls.rejected(error.message, error.hint) from error
        after = attempts.holder(self.of).tier
        if after != before:
            self.worker.note(f"{step.name} escalated to {after}")
        return work


class EpicJob(TicketJob):
    """An epic whose children are finished has only its status to land."""

    def work(self) -> Submitted:
        self.worker.note("its children are finished, so it needs no worker")
        return self.submit(self.branch.work(self.worker.tip, self.worker.tip))
