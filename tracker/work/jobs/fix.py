"""Fixing the review's findings."""

from tracker.work import prompts
from tracker.work.branch import Work
from tracker.work.jobs.changing import ChangingJob
from tracker.worktrees.workspace import Workspace


class FixJob(ChangingJob):
    def change(self, space: Workspace) -> Work:
        if not self.attempt.conflicted:
            self.calls.make(space, "fix", prompts.FIX)
        return self.save(space)

    def require(self, work: Work) -> None:
        """Its worker's word that nothing needed changing would go unreviewed."""
        commit = work.commit or work.tip
        if not self.worker.files.is_change(self.of.task, work.tip, commit, work.changed):
            raise self.calls.rejected("the fix changed nothing")
