"""Merging in a commit of the base, or of another spec's branch."""

from tracker.work import prompts
from tracker.work.branch import Work
from tracker.work.jobs.changing import ChangingJob
from tracker.worktrees.workspace import Workspace


class UpdateJob(ChangingJob):
    # Whether its branch had to start again, at a commit that no gate has seen merged.
    _is_new = False

    def finished_before(self) -> str | None:
        assert self.worker.task.brings
        self._is_new = self.branch.begin_at(self.worker.task.brings, self.worker.tip)
        return None if self._is_new else super().finished_before()

    def change(self, space: Workspace) -> Work:
        """Beyond its conflicts, a merge needs a worker only once it has failed the gate."""
        if self.judged_attempts() and not (self._is_new or self.resolved):
            self.calls.make(space, "update", prompts.UPDATE)
        return self.save(space)
