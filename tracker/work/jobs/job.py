"""What all jobs have in common, and what those that only read the code do."""

from abc import ABC, abstractmethod
from pathlib import Path

from tracker import agents
from tracker.work.outcomes import JobEnded, JobOutcome
from tracker.work.worker import Worker


class Job(ABC):
    """It is performed once, in a thread of its own."""

    def __init__(self, worker: Worker) -> None:
        self.worker = worker

    def perform(self) -> JobOutcome:
        try:
            return self.work()
        except JobEnded as ended:
            return ended.outcome

    @abstractmethod
    def work(self) -> JobOutcome:
        """May raise `JobEnded`."""


class ReadingJob(Job):
    """One call at the tip, in a worktree whose changes are thrown away."""

    def read(
        self, number: int | None, instruction: str, answer: Path | None, log: Path
    ) -> agents.Reply:
        worker = self.worker
        with worker.pool.use(worker.tip) as space:
            worker.pool.set_up(worker.task.id, space, log, worker.cancel)
            briefing = worker.briefing(space, worker.task.kind)
            briefing.answer = answer
            return worker.ask(briefing, instruction, space, log, number)
