"""Merging in a commit of the base, or of another spec's branch."""

from functools import partial

from tracker.landing.replay import brought_by
from tracker.work import prompts
from tracker.work.branch import Work
from tracker.work.jobs.changing import ChangingJob
from tracker.worktrees.workspace import Workspace


class UpdateJob(ChangingJob):
    # Whether its branch had to start again, at a commit that no gate has seen merged.
    _is_new = False

    def finished_before(self) -> str | None:
        task, tip = self.worker.task, self.worker.tip
        assert task.brings
        start = partial(brought_by, self.worker.files, task, tip)
        self._is_new = self.branch.begin_with(task.brings, start, tip)
        return None if self._is_new else super().finished_before()

    def change(self, space: Workspace) -> Work:
        """Beyond its conflicts, a merge needs a worker only once it has failed the gate."""
        if self.judged_attempts() and not (self._is_new or self.resolved):
            self.calls.make(space, "update", prompts.UPDATE)
        return self.save(space)
