"""Reviewing the whole spec, after its last landing."""

from pathlib import Path

from tracker import folders, logs
from tracker.errors import TrackerError
from tracker.git import history
from tracker.ledger.attempt import Attempt, AttemptId
from tracker.statuses.open_concerns import open_concerns
from tracker.work import prompts
from tracker.work.jobs.job import ReadingJob
from tracker.work.outcomes import Done
from tracker.work.worker import Worker
from tracker.workflow.task import task_id

_FINDINGS_BYTES = 100_000


class ReviewJob(ReadingJob):
    def __init__(self, worker: Worker, attempt: Attempt) -> None:
        super().__init__(worker)
        self._of = AttemptId(worker.task.id, attempt.number)

    def work(self) -> Done:
        worker = self.worker
        findings = self._findings(worker.log(self._of.number, "review"))
        # An earlier round's fix that waits for a person must not stand in the way of this one's.
        worker.attempts.make_way(task_id(worker.task.spec, "fix"))
        worker.attempts.conclude_review(self._of, worker.tip, findings)
        return Done("it has findings" if findings else "no findings")

    def _findings(self, log: Path) -> str:
        instruction, file = self._instruction(), None
        # An agent exits 0 whatever it finds, so it is asked for a file.
        if self.worker.agent.is_agent:
            file = folders.brief(self.worker.pool.repository, self._of.task) / "findings.md"
            file.unlink(missing_ok=True)
            instruction += prompts.REVIEW_BY_AGENT.format(file=file)
        reply = self.read(self._of.number, instruction, file, log)
        code = reply.exit.code
        # A command reports findings by failing, so only some of its failures mean that it broke.
        if reply.exit.has_broken or (
            file and (reply.complaint or reply.question or not file.exists())
        ):
            message = f"the review {reply.complaint or 'left no answer'}; its output is in {log}"
            raise TrackerError("review-failed", message, "Run again to repeat it.")
        if file:
            return logs.tail(file, _FINDINGS_BYTES)
        return _output(log) if code else ""

    def _instruction(self) -> str:
        instruction = prompts.REVIEW.format(base=self._since())
        found = open_concerns(self.worker.project.snapshot(), self.worker.task.spec)
        if not found:
            return instruction
        listed = "\n".join(f"- {id_}: {it}" for id_, some in found.items() for it in some[:20])
        return prompts.CONCERNS.format(concerns=listed) + instruction

    def _since(self) -> str:
        """Where the work begins. The base may have been merged in, or may have an earlier round."""
        repository, tip = self.worker.pool.repository, self.worker.tip
        record = self.worker.attempts.ledger.read().spec(self.worker.task.spec)
        name = (record and record.base_branch) or repository.default_branch() or "HEAD"
        base = repository.commit(name)
        fork = history.merge_base(repository, base, tip) if base else None
        if fork and fork != tip:
            return fork
        return (record and record.base) or tip


def _output(log: Path) -> str:
    is_short = log.stat().st_size <= _FINDINGS_BYTES
    return (is_short and logs.tail(log, _FINDINGS_BYTES)) or logs.excerpt(log)
