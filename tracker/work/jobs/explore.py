"""Exploring once before the tickets. The notes stay on their machine, so each clone has its own."""

from tracker import folders, logs
from tracker.system import disk
from tracker.work import prompts
from tracker.work.jobs.job import ReadingJob
from tracker.work.outcomes import Done, JobEnded, Unserved

_NOTES_BYTES = 100_000


class ExploreJob(ReadingJob):
    """Workers can do without its notes, so however it goes, it is done."""

    def work(self) -> Done:
        worker, task, repository = self.worker, self.worker.task, self.worker.pool.repository
        # A branch that begins afresh from other code is explored afresh.
        record = worker.attempts.ledger.read().spec(task.spec)
        done = folders.brief(repository, task.id) / f"done-{record and record.base}"
        notes, log = folders.notes(repository, task.spec), worker.log(1, "explore")
        if done.exists() and notes.exists():
            return Done("")
        try:
            reply = self.read(None, prompts.EXPLORE, notes / "explore.md", log)
            complaint = reply.complaint
        except JobEnded as ended:
            trouble = ended.outcome.trouble if isinstance(ended.outcome, Unserved) else None
            complaint = f"failed: {trouble.words}" if trouble else "failed"
        if complaint:
            worker.journal.add(
                "failed", task.id, f"it {complaint}; going on without its notes", log
            )
            return Done("")
        text = reply.message if worker.agent.is_agent else logs.tail(log, _NOTES_BYTES)
        if text and not any(notes.iterdir()):
            disk.replace(notes / "explore.md", f"{text}\n".encode())
        disk.replace(done, b"")
        return Done(f"its notes are in {notes}")
