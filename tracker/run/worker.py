"""Calling a task's worker. Each call is a fresh process, with a briefing that is current."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tracker import agents, logs
from tracker.attempts.briefing import Briefing
from tracker.attempts.lifecycle import Lifecycle
from tracker.errors import TrackerError
from tracker.execution.cancel import Cancel
from tracker.landing.tip import Tip
from tracker.statuses.journal import Journal
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Spec
from tracker.workflow.task import Task
from tracker.worktrees.pool import Pool
from tracker.worktrees.workspace import Workspace


class Worker(NamedTuple):
    lifecycle: Lifecycle
    pool: Pool
    journal: Journal
    spec: Spec
    catalog: Catalog
    integration: Tip
    # Of the integration branch, as the task starts.
    tip: str
    task: Task
    cancel: Cancel

    def log(self, number: int, stage: str) -> Path:
        return logs.file(self.pool.repository, self.task.id, number, stage)

    def briefing(self, space: Workspace, stage: str | None) -> Briefing:
        store = self.lifecycle.project.store
        briefing = Briefing(self.pool.repository, store, self.spec, self.task, space.path)
        briefing.env |= {"TRACKER_STEP": stage} if stage else {}
        return briefing

    def call(
        self, agent: agents.Agent, call: agents.Call, space: Workspace, log: Path
    ) -> agents.Reply:
        space.marker.extras += agent.litter
        self.journal.add("working", self.task.id, call.env.get("TRACKER_STEP", ""), log)
        try:
            reply = agents.call(agent, call, partial(self.pool.run, space, cancel=self.cancel), log)
        finally:
            # Once this worktree is given back, nothing shows that a move was its worker's.
            with suppress(TrackerError):
                self.integration.read(space)
        if reply.exit.strays:
            self.journal.add("note", self.task.id, "a process that its worker started still runs")
        for action in reply.denied:
            self.journal.add("denied", self.task.id, action)
        return reply
