"""The course of an attempt that changes code: from its branch to work that is ready to land."""

from abc import abstractmethod
from pathlib import Path

from tracker.checks.result import Rejection
from tracker.errors import some_of
from tracker.git import history
from tracker.ledger.attempt import CUT_SHORT, Attempt, AttemptId
from tracker.work import prompts
from tracker.work.branch import TicketBranch, Work
from tracker.work.calls import Calls
from tracker.work.jobs.job import Job
from tracker.work.outcomes import JobEnded, Submitted, Unserved
from tracker.work.preparing import prepared
from tracker.work.submitting import submit
from tracker.work.worker import Worker
from tracker.worktrees.workspace import Workspace


class ChangingJob(Job):
    def __init__(self, worker: Worker, attempt: Attempt) -> None:
        super().__init__(worker)
        self.attempt, self.of = attempt, AttemptId(worker.task.id, attempt.number)
        self.branch = TicketBranch(worker.attempts.ledger, worker.task.id)
        self.calls = Calls(worker, self.of)
        # Whether its worker has resolved a conflict in this attempt.
        self.resolved = False

    def finished_before(self) -> str | None:
        """The commit to land with no call, if an earlier attempt has left one."""
        work, told = self.attempt.submission.work, self.worker.attempts.record(self.of.task).told
        # Another clone may have ended before it shared the branch.
        if work and not self.worker.pool.repository.commit(work):
            return None
        if work and told and work == told.submission.work:
            self.branch.go_back_to(work, self.worker.tip)
        return self.branch.take_over() if work else None

    @abstractmethod
    def change(self, space: Workspace) -> Work:
        """Make the calls that this kind of task needs, once the branch has the tip."""

    def require(self, work: Work) -> None:
        """Raise `JobEnded` unless this is a result that this kind of task may have."""

    def work(self) -> Submitted:
        worker = self.worker
        if commit := self.finished_before():
            worker.note("its work was finished before")
            return self.submit(self.branch.work(commit, worker.tip))
        session = worker.session()
        place = Path(session.folder) if session else None
        given = worker.pool, worker.attempts.ledger, worker.files, worker.task, self.of.number
        try:
            with prepared(*given, worker.tip, worker.cancel, place) as space:
                if space.tree.is_busy:
                    self._resolve(space)
                work = self._answer(space) if self.attempt.is_answer else self.change(space)
            if not self.attempt.is_answer:
                self.require(work)
        except JobEnded as ended:
            if earlier := self._work_that_stands(ended):
                return self.submit(earlier)
            # An attempt that waits for its worker's service goes on later.
            if not isinstance(ended.outcome, Unserved):
                worker.attempts.settle(self.of, self.calls.message)
            raise
        return self.submit(work)

    def save(self, space: Workspace) -> Work:
        commit = space.save()
        if space.complaint:
            raise self.calls.rejected(space.complaint)
        return self.branch.work(commit, self.worker.tip)

    def submit(self, work: Work) -> Submitted:
        assert work.commit
        attempts, rules = self.worker.attempts, self.worker.rules
        submit(attempts, rules, self.of, work, said=self.calls.message, resolved=self.resolved)
        return Submitted(work.commit, work.changed)

    def judged_attempts(self) -> list[Attempt]:
        """The earlier attempts at this work that were not merely cut short."""
        earlier = self.worker.attempts.record(self.of.task).since_accepted[:-1]
        return [attempt for attempt in earlier if attempt.ending.verdict not in CUT_SHORT]

    def _answer(self, space: Workspace) -> Work:
        """Its worker mends the concerns, or says why they are right and changes nothing."""
        before = self.save(space).commit
        self.calls.make(space, None, prompts.ANSWER)
        work = self.save(space)
        if work.commit == before:
            self.worker.attempts.record_talk(self.of)
        return work

    def _work_that_stands(self, ended: JobEnded) -> Work | None:
        """Work that has passed the gate is not lost to a worker that breaks as it answers."""
        record, why = self.worker.attempts.record(self.of.task), ended.outcome
        work = record.told and record.told.submission.work
        has_given_up = record.current and record.current.state == "failed"
        if not (work and self.attempt.is_answer and isinstance(why, Rejection)) or has_given_up:
            return None
        self.worker.note(f"{why.reason}, so its earlier work stands")
        self.calls.message = f"It gave no answer: {why.reason}."
        self.branch.go_back_to(work, self.worker.tip)
        return self.branch.work(work, self.worker.tip)

    def _resolve(self, space: Workspace) -> None:
        """Have the worker finish the merge that is under way."""
        worker = self.worker
        self.calls.make(space, "resolve", prompts.RESOLVE)
        if left := space.unresolved():
            raise self.calls.rejected(f"the conflicts in {some_of(left)} were not resolved")
        commit = self.save(space).commit
        if space.tree.exists:
            log = worker.log(self.of.number, "setup")
            worker.pool.set_up(worker.task.id, space, log, worker.cancel, must_pass=False)
        self.resolved = history.is_ancestor(worker.pool.repository, worker.tip, commit or "")
