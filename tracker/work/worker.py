"""Calling a task's worker. Each call is a fresh process, with a briefing that is current."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Literal

from tracker import agents, edits, folders, logs
from tracker.agents import sessions
from tracker.agents.progress import short
from tracker.agents.sessions import Session
from tracker.edits import left_notes
from tracker.errors import TrackerError
from tracker.journal.entry import EntryKind
from tracker.journal.writer import Journal
from tracker.landing.ticket_files import TicketFiles
from tracker.landing.tip import Tip
from tracker.ledger.attempt import AttemptId
from tracker.ledger.attempts import Attempts
from tracker.ledger.usage import Usage
from tracker.project import Project
from tracker.settings.rules import Rules
from tracker.system import globs
from tracker.system.cancel import Cancel
from tracker.tickets.model import Spec
from tracker.work import choosing, prompts, quotas
from tracker.work.briefing import Briefing
from tracker.work.outcomes import Answered, Called, JobEnded, Metered, Unserved
from tracker.workflow.task import Task, task_id
from tracker.worktrees.pool import Pool
from tracker.worktrees.workspace import Workspace

# A folder in `files` must not fill a model's context.
_MOST_FILES = 30


def call_in(
    pool: Pool,
    space: Workspace,
    agent: agents.Agent,
    call: agents.Call,
    log: Path,
    cancel: Cancel,
    progress: agents.CallProgress | None = None,
) -> agents.Reply:
    """Make one call in a worktree. Every worker, step and planner is started by this."""
    space.marker.extras += agent.litter
    call = call._replace(is_confined=agent.is_agent and pool.will_confine_an_agent(space))
    return agents.call(agent, call, partial(pool.run, space, cancel=cancel), log, progress)


@dataclass
class Worker:
    """One task's worker, and what its job has from the run."""

    project: Project
    rules: Rules
    attempts: Attempts
    pool: Pool
    journal: Journal
    spec: Spec
    files: TicketFiles
    integration: Tip
    # Of the integration branch, as the task starts.
    tip: str
    task: Task
    # The worker, as flags and settings name it.
    name: str
    # These tell the run of a call, and ask whether it allows another.
    report: Callable[[Called | Answered | Metered], None]
    may_call: Callable[[], bool]
    cancel: Cancel
    _has_called: bool = False

    @property
    def agent(self) -> agents.Agent:
        return agents.named(self.name, self.rules)

    def log(self, number: int, stage: str) -> Path:
        return logs.file(self.pool.repository, self.task.id, number, stage)

    def new_log(self, number: int, stage: str) -> Path:
        """An attempt makes the same call again after an outage."""
        files = (self.log(number, f"{stage}-{n}" if n > 1 else stage) for n in count(1))
        return next(file for file in files if not file.exists())

    def briefing(self, space: Workspace, stage: str | None) -> Briefing:
        briefing = Briefing(
            self.pool.repository, self.files.store, self.spec, self.task, space.path
        )
        if stage:
            briefing.env["TRACKER_STEP"] = stage
        return briefing

    def note(self, text: str) -> None:
        self.journal.add("note", self.task.id, text)

    def session(self) -> Session | None:
        """The one to continue: this worker's last, unless the task has been accepted since."""
        if self.agent.resumes == "nowhere":
            return None
        found = sessions.load(self._sessions).get(self.name)
        attempts = self.attempts.record(self.task.id).since_accepted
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
    ) -> agents.Reply:
        """Call the worker. If it cannot be had, that ends the job through no fault of the task."""
        choosing.require_named(self.name)
        gate = self.pool.commands.gate(self.tip) if self._changes_code else None
        session = self.session() if continues else None
        if session and self.agent.resumes == "same folder" and session.folder != str(space.path):
            session = None
        if session:
            lead = prompts.CONTINUE.format(folder=space.path)
            call = briefing.call(lead + instruction, gate)._replace(session=session.id)
            reply = self._call(call, space, log, number, session, continues)
            if reply.has_acted or not reply.complaint:
                return reply
            words = reply.last_line or reply.complaint
            self.note(f"its session cannot be continued, so a fresh one starts: {words}")
        return self._call(briefing.call(instruction, gate), space, log, number, None, continues)

    def run(
        self,
        agent: agents.Agent,
        call: agents.Call,
        space: Workspace,
        log: Path,
        progress: agents.CallProgress | None = None,
    ) -> agents.Reply:
        # A judge's ticket stays in the queue meanwhile.
        kind: EntryKind = "note" if self.task.kind == "judge" else "working"
        step = call.env.get("TRACKER_STEP", "")
        self.journal.add(kind, self.task.id, "its judge reads it" if kind == "note" else step, log)
        try:
            reply = call_in(self.pool, space, agent, call, log, self.cancel, progress)
        finally:
            self.journal.show(self.task.id, "")
            self._undo_its_moves(space)
        for id_, text in left_notes.take(self.pool.repository, self.task.id):
            self._add_note(space, id_, text)
        if reply.exit.strays:
            self.note("a process that its worker started still runs")
        for action in reply.denied:
            self.journal.add("denied", self.task.id, action)
        return reply

    @property
    def _changes_code(self) -> bool:
        return self.task.traits.worker == "worker"

    @property
    def _sessions(self) -> Path:
        return folders.brief(self.pool.repository, self.task.id) / "sessions.json"

    def _call(
        self,
        call: agents.Call,
        space: Workspace,
        log: Path,
        number: int | None,
        earlier: Session | None,
        continues: bool,
    ) -> agents.Reply:
        if self._has_called and not self.may_call():
            self.cancel.check()
            raise JobEnded(Unserved())
        self._has_called = True
        agent, reply = self.agent, None
        before = earlier.reported if earlier else Usage()
        progress = agents.CallProgress(
            partial(self._show, agent), self._answered, self._metered, before
        )
        call = call._replace(idle=self.rules.run.idle, files=self._named_files(space))
        try:
            reply = self.run(agent, call, space, log, progress)
        finally:
            id_ = progress.last.get("session")
            if continues and id_:
                space.is_wanted_again = agent.resumes == "same folder"
                after = Session(id_, str(space.path), progress.of_the_session)
                sessions.store(self._sessions, self.name, after)
            self._account(number, progress, reply)
        if reply.trouble:
            raise JobEnded(Unserved(reply.trouble, random.random()))
        return reply

    def _named_files(self, space: Workspace) -> tuple[str, ...]:
        """Those with a conflict, and those that the ticket's `files` covers."""
        if not (self.agent.is_given_files and self._changes_code):
            return ()
        entries = self.task.ticket.values("files") if self.task.ticket else ()
        covered = (it for it in space.tree.tracked([]) if globs.covered(it, entries))
        found = dict.fromkeys([*space.marker.conflicts, *covered])
        return (*(it for it in found if (space.path / it).is_file()),)[:_MOST_FILES]

    def _add_note(self, space: Workspace, id_: str, text: str) -> None:
        """As the worker would have: in its worktree, or else where the ticket lies."""
        try:
            edits.note(Project(space.path), id_, self.project.secrets.mask(text))
        except (TrackerError, OSError) as error:
            self.note(f"its note on {id_} could not be written: {error}")

    def _undo_its_moves(self, space: Workspace) -> None:
        """Once a worktree is given back, nothing shows that a move was its worker's."""
        try:
            self.integration.read(space)
        except (TrackerError, OSError):
            if self.pool.repository.tip(self.integration.branch):
                # It is left as it is, for the next run to recover.
                space.is_handed_out = True
                raise

    def _show(self, agent: agents.Agent, text: str) -> None:
        self.journal.show(self.task.id, text, is_news=bool(agent.events))

    def _answered(self, *, has_ended: bool = False) -> None:
        self.report(Answered(self.task.id, self.name, has_ended))

    def _metered(self, quota: agents.Quota) -> None:
        sharing = (self.name,) if quota.is_for_a_model else choosing.alike(self.rules, self.name)
        quotas.remember(self.pool.repository, sharing, quota)
        self.report(quotas.metered(self.task.id, sharing, quota))

    def _account(
        self, number: int | None, progress: agents.CallProgress, reply: agents.Reply | None
    ) -> None:
        """Money that was spent is recorded however the call ended."""
        how: Literal["succeeded", "failed", "refused"] = "refused"
        usage = progress.usage
        if reply and not (reply.trouble or reply.is_unanswered):
            self._answered(has_ended=True)
            # A command that reviews or explores need not be a model, so it owes no figures.
            if self.agent.is_agent or self._changes_code:
                how = "failed" if reply.complaint else "succeeded"
        is_judge = self.task.kind == "judge"
        payer = task_id(self.task.spec, "judge") if is_judge else self.task.id
        self.report(Called(payer, self.name, usage, how))
        if number is not None and is_judge:
            self.attempts.record_judging(AttemptId(self.task.id, number), usage)
        elif number is None:
            self.attempts.record_exploration(self.task.spec, usage)
        else:
            of, session = AttemptId(self.task.id, number), progress.last.get("session")
            name = short(self.project.secrets.mask(self.name), 200)
            self.attempts.record_call(of, name, usage, session, tuple(progress.denied))
