"""Calling a task's worker. Each call is a fresh process, with a briefing that is current."""

import random
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from tracker import agents, folders, logs
from tracker.agents import sessions
from tracker.agents.sessions import Session
from tracker.attempts.lifecycle import Lifecycle
from tracker.errors import TrackerError
from tracker.journal.journal import Journal
from tracker.landing.tip import Tip
from tracker.ledger.attempt import AttemptId
from tracker.ledger.usage import Usage
from tracker.run.policy import events as saw
from tracker.run.preflight import NO_WORKER, worker_for
from tracker.system.cancel import Cancel
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Spec
from tracker.work import prompts
from tracker.work.briefing import Briefing
from tracker.workflow.task import Task
from tracker.worktrees.pool import Pool
from tracker.worktrees.workspace import Workspace


class Unserved(Exception):
    """No worker could be had, which is no fault of the task."""

    def __init__(self, trouble: agents.Trouble | None = None) -> None:
        self.outcome = saw.Unserved(trouble, random.random())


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
    # The worker, as flags and settings name it.
    name: str
    # Tells the run of a call, and says whether it still allows another.
    report: Callable[[saw.Called | saw.Answered], bool]
    cancel: Cancel

    @property
    def agent(self) -> agents.Agent:
        return agents.named(self.name, self.lifecycle.settings)

    def log(self, number: int, stage: str) -> Path:
        return logs.file(self.pool.repository, self.task.id, number, stage)

    def new_log(self, number: int, stage: str) -> Path:
        """An attempt makes the same call again after an outage."""
        names = (f"{stage}-{n}" if n > 1 else stage for n in count(1))
        return next(log for name in names if not (log := self.log(number, name)).exists())

    def briefing(self, space: Workspace, stage: str | None) -> Briefing:
        store = self.lifecycle.project.store
        briefing = Briefing(self.pool.repository, store, self.spec, self.task, space.path)
        briefing.env |= {"TRACKER_STEP": stage} if stage else {}
        return briefing

    def session(self) -> Session | None:
        """The one to continue: this worker's last, unless the task has been accepted since."""
        if self.agent.resumes == "nowhere":
            return None
        found = sessions.load(self._sessions).get(self.name)
        attempts = self.lifecycle.ledger.read().record(self.task.id).since_accepted
        return found if found and any(attempt.session for attempt in attempts) else None

    def ask(
        self,
        briefing: Briefing,
        instruction: str,
        space: Workspace,
        log: Path,
        number: int | None,
        *,
        continues: bool = False,
    ) -> tuple[agents.Reply, bool]:
        """Call the worker. Gives its reply, and whether the run allows another call."""
        agent, options = self.agent, self.lifecycle.settings.run
        if self.name == NO_WORKER:
            worker_for(self.lifecycle.settings, self.task)
        gate = None if self.task.kind in ("explore", "review") else options.gate
        session = self.session() if continues else None
        if session and agent.resumes == "same folder" and session.folder != str(space.path):
            session = None
        if session:
            lead = prompts.CONTINUE.format(folder=space.path)
            call = briefing.call(lead + instruction, gate)._replace(session=session.id)
            reply, allows = self._call(call, space, log, number, session, continues)
            if reply.has_acted or not reply.complaint:
                return reply, allows
            words = reply.last_line or reply.complaint
            why = f"its session cannot be continued, so a fresh one starts: {words}"
            self.journal.add("note", self.task.id, why)
            if not allows:
                raise Unserved
        call = briefing.call(instruction, gate)
        return self._call(call, space, log, number, None, continues)

    def _call(
        self,
        call: agents.Call,
        space: Workspace,
        log: Path,
        number: int | None,
        earlier: Session | None,
        continues: bool,
    ) -> tuple[agents.Reply, bool]:
        agent, reply = self.agent, None
        progress = agents.Progress(partial(self._show, agent), self._answered)
        try:
            call = call._replace(idle=self.lifecycle.settings.run.idle)
            reply = self.run(agent, call, space, log, progress)
        finally:
            session = earlier or Session("", "", Usage())
            if continues and (id_ := progress.last.get("session")):
                space.is_wanted_again = agent.resumes == "same folder"
                after = session.after(id_, space.path, progress.usage)
                sessions.store(self._sessions, self.name, after)
            usage = session.share_of(progress.usage, agent.cumulative)
            allows = self._account(number, progress, usage, reply, is_resumed=bool(earlier))
        if reply.trouble:
            raise Unserved(reply.trouble)
        return reply, allows

    def run(
        self,
        agent: agents.Agent,
        call: agents.Call,
        space: Workspace,
        log: Path,
        progress: agents.Progress | None = None,
    ) -> agents.Reply:
        space.marker.extras += agent.litter
        self.journal.add("working", self.task.id, call.env.get("TRACKER_STEP", ""), log)
        try:
            run = partial(self.pool.run, space, cancel=self.cancel)
            call = call._replace(is_confined=self.lifecycle.settings.run.sandbox)
            reply = agents.call(agent, call, run, log, progress)
        finally:
            self.journal.show(self.task.id, "")
            self._undo_its_moves(space)
        if reply.exit.strays:
            self.journal.add("note", self.task.id, "a process that its worker started still runs")
        for action in reply.denied:
            self.journal.add("denied", self.task.id, action)
        return reply

    def _undo_its_moves(self, space: Workspace) -> None:
        """Once a worktree is given back, nothing shows that a move was its worker's."""
        try:
            self.integration.read(space)
        except (TrackerError, OSError):
            if self.pool.repository.tip(self.integration.branch):
                # It is left as it is, for the next run to recover.
                space.is_handed_out = True
                raise

    @property
    def _sessions(self) -> Path:
        return folders.brief(self.pool.repository, self.task.id) / "sessions.json"

    def _show(self, agent: agents.Agent, text: str) -> None:
        self.journal.show(self.task.id, text, is_news=bool(agent.events))

    def _answered(self, *, has_ended: bool = False) -> None:
        self.report(saw.Answered(self.task.id, self.name, has_ended))

    def _account(
        self,
        number: int | None,
        progress: agents.Progress,
        usage: Usage,
        reply: agents.Reply | None,
        *,
        is_resumed: bool,
    ) -> bool:
        """Money that was spent is recorded however the call ended."""
        how: Literal["succeeded", "failed", "refused"] = "refused"
        is_lost = is_resumed and reply and reply.complaint and not progress.has_acted
        if reply and not (reply.trouble or is_lost):
            self._answered(has_ended=True)
            # A command that reviews or explores need not be a model, so it owes no figures.
            if self.agent.is_preset or self.task.kind not in ("explore", "review"):
                how = "failed" if reply.complaint else "succeeded"
        allows = self.report(saw.Called(self.task.id, self.name, usage, how))
        if number is None:
            self.lifecycle.record_exploration(self.task.spec, usage)
        else:
            of, session = AttemptId(self.task.id, number), progress.last.get("session")
            self.lifecycle.record_call(of, usage, session, tuple(progress.denied))
        return allows
