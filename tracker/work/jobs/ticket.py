"""Building a ticket, in one call or in the steps of its tier."""

from tracker.checks.diff.paths import kind_of
from tracker.ledger.attempt import Attempt
from tracker.settings.schema import Step
from tracker.tickets import natures
from tracker.work import handoffs, prompts
from tracker.work.branch import Work
from tracker.work.jobs.changing import ChangingJob
from tracker.work.outcomes import JobEnded, Parked, Red, Submitted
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
        # A command's exit is its word, while an agent may have stopped to ask something.
        is_checked = natures.is_a_check(self.worker.task.title) and not self.worker.agent.is_agent
        if self.calls.said_complete or is_checked:
            return
        try:
            require_work(
                self.worker.files, self.of.task, self.worker.attempts.holder(self.of), work
            )
        except NoWork as error:
            raise self.calls.rejected(error.message, prompts.NO_WORK) from error

    def submit(self, work: Work) -> Submitted:
        return super().submit(work)._replace(red=self._red(work))

    def _red(self, work: Work) -> Red:
        """Work that only adds tests to red work mends none, and a worker is asked only once."""
        task, rules = self.worker.task, self.worker.rules
        assert task.ticket
        if task.ticket.nature == "red" or self.worker.attempts.holder(self.of).is_red:
            return "meant"
        if not task.carries or natures.is_a_checkpoint(task.title):
            return None
        own = self.branch.work(work.commit, task.carries[-1].work).changed
        own = [it for it in own if it in work.changed and kind_of(it, rules) == "code"]
        was_asked = any(it.ending.cause == "gate-failed" for it in self.judged_attempts())
        return "likely" if was_asked or not own else None

    def _in_one_call(self, space: Workspace) -> None:
        calls, start = self.calls, space.marker.start
        calls.make(space, None, self.worker.rules.run.prompt or prompts.WORK)
        has_talked = calls.said and self.worker.agent.is_agent and not calls.said_complete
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


class ClosingJob(TicketJob):
    """A checkpoint, or an epic whose children are finished, has only its status to land."""

    def work(self) -> Submitted:
        is_an_epic = self.worker.task.kind == "epic"
        why = "its children are finished" if is_an_epic else "it asks only that the tests pass"
        self.worker.note(f"{why}, so it needs no worker")
        return self.submit(self.branch.work(self.worker.tip, self.worker.tip))
