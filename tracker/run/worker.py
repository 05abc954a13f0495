"""One attempt under a run: its worktree, each call of its worker, and what comes of them."""

from pathlib import Path
from typing import NamedTuple

from tracker import agents, folders, logs
from tracker.attempts import branches, completion, prompts
from tracker.attempts.briefing import Briefing
from tracker.execution.cancel import Cancel
from tracker.execution.command import shell
from tracker.git import history
from tracker.git.names import ticket_branch
from tracker.git.transport import Unreachable
from tracker.landing import build, integration
from tracker.landing.rejection import Rejection
from tracker.ledger import transitions
from tracker.ledger.model import Attempt, Record
from tracker.ledger.store import Ledger
from tracker.project import Project
from tracker.run.events import Event, Listener
from tracker.run.preflight import worker_for
from tracker.settings import Step
from tracker.statuses.messages import FIX
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Spec, Ticket
from tracker.workflow import contract
from tracker.worktrees.pool import Pool
from tracker.worktrees.workspace import Workspace

_SUMMARY_BYTES = 600


class Site(NamedTuple):
    """What every attempt of one run shares. The project's settings hold the run's flags."""

    project: Project
    spec: Spec
    branch: str
    pool: Pool
    tell: Listener


class Finished(NamedTuple):
    """Work that is ready to land. `resolved` if this attempt settled a conflict."""

    work: str
    resolved: bool = False


class Parked(NamedTuple):
    question: str


Ending = Finished | Parked | Rejection


class _Ended(Exception):
    def __init__(self, ending: Parked | Rejection) -> None:
        self.ending = ending


class Work:
    def __init__(self, site: Site, catalog: Catalog, ticket: Ticket, attempt: Attempt) -> None:
        self._site, self._project, self._ledger = site, site.project, site.project.ledger
        self._catalog, self._ticket, self._attempt = catalog, ticket, attempt
        self._branch = ticket_branch(ticket.id)
        self._tip = integration.tip_of(self._project, site.branch)
        self._log: Path | None = None
        self._called_complete = False

    def perform(self, cancel: Cancel) -> Ending:
        if self._attempt.work and (work := branches.take_over(self._project, self._ticket.id)):
            self._site.tell(Event("note", self._ticket.id, "its work was finished before"))
            return self._submit(work, self._changed(work), resolved=False)
        start = branches.start(self._project, self._catalog, self._ticket.id, self._tip)
        try:
            with self._site.pool.lend(
                start.commit, self._branch, in_checkout=self._ticket.needs_checkout
            ) as space:
                fresh = start.commit == self._tip
                self._site.pool.prepare(space, self._log_of("setup"), cancel, must_pass=fresh)
                resolved = start.conflicts and self._resolve(space, cancel)
                changed = self._build(space, cancel)
                work = space.save()
            if not self._called_complete and not self._is_work(work, changed):
                raise self._rejection("the worker changed nothing")
        except _Ended as ended:
            message = f"{self._ticket.id}: the worker of attempt {self._attempt.number} returned"
            self._ledger.apply(self._ticket.id, message, self._settled, share=self._branch)
            return ended.ending
        return self._submit(work, changed, resolved)

    def _resolve(self, space: Workspace, cancel: Cancel) -> bool:
        conflicts = space.start_merge(self._tip)
        self._call(space, cancel, "resolve", prompts.RESOLVE, conflicts=conflicts)
        if left := space.unresolved():
            raise self._rejection(f"the conflicts in {', '.join(left[:5])} were not resolved")
        merged = history.is_ancestor(self._project.repository, self._tip, self._save(space))
        if space.tree.exists:
            self._site.pool.prepare(space, self._log_of("setup"), cancel, must_pass=False)
        return merged

    def _build(self, space: Workspace, cancel: Cancel) -> list[str]:
        """Do what is still to do, and give the paths that the ticket has changed."""
        if not self._attempt.tier and not self._attempt.conflicted:
            fix, prompt = self._ticket.key == FIX, self._project.settings.run.prompt
            self._call(
                space,
                cancel,
                "fix" if fix else None,
                prompts.FIX if fix else prompt or prompts.WORK,
            )
        while True:
            while due := completion.due_steps(self._project, self._attempt):
                self._step(space, cancel, due[0])
            changed = self._changed(self._save(space))
            self._attempt, why = completion.escalate_if_outgrown(
                self._project, self._catalog, self._ticket.id, self._attempt, changed
            )
            if not why:
                return changed
            self._site.tell(Event("note", self._ticket.id, why))

    def _step(self, space: Workspace, cancel: Cancel, step: Step) -> None:
        project, id_, attempt = self._project, self._ticket.id, self._attempt
        context = folders.context(project.repository, id_)
        # A file from an earlier attempt must not pass for this one's.
        contract.file_of(step.name, context).unlink(missing_ok=True)
        log = self._call(
            space, cancel, step.name, project.settings.run.prompt or prompts.STEP, step
        )
        if step.run:
            contract.write_for_command(step, context, logs.tail(log, _SUMMARY_BYTES))
        changed = self._changed(self._save(space))
        try:
            self._attempt = completion.complete_step(
                project, id_, attempt, step, space.path, changed
            )
        except contract.Incomplete as error:
            raise self._rejection(error.message, error.hint) from error
        if self._attempt.tier != attempt.tier:
            self._site.tell(Event("note", id_, f"{step.name} escalated to {self._attempt.tier}"))

    def _call(
        self,
        space: Workspace,
        cancel: Cancel,
        name: str | None,
        instruction: str,
        step: Step | None = None,
        conflicts: list[str] | None = None,
    ) -> Path:
        """Start one fresh process, and end the attempt unless it succeeds. Gives its log."""
        if not space.tree.exists:
            raise self._rejection("the worker deleted its worktree")
        briefing = Briefing(self._project, self._site.spec, self._ticket.id, space.path)
        briefing.about(self._ticket, self._attempt, self._ledger.read(), conflicts or [])
        briefing.env |= {"TRACKER_STEP": name} if name else {}
        if step:
            briefing.for_step(step)
        if step and step.run:
            who, command = f"the step `{step.name}`", shell(step.run, briefing.env)
        else:
            worker = worker_for(self._project, self._ticket)
            space.marker.extras += agents.LITTER.get(worker, ())
            who, command = (
                "the worker",
                briefing.command(worker, instruction, self._project.settings.run.gate),
            )
        self._log = log = self._log_of(name or "worker")
        self._site.tell(Event("working", self._ticket.id, name or "", log))
        complaint = self._site.pool.run(space, command, log, cancel).complaint
        said = transitions.held(self._ledger.read().record(self._ticket.id), self._attempt.number)
        if said.is_parked:
            raise _Ended(Parked(said.note or ""))
        if said.result == "failed":
            raise self._rejection(f"{who} gave up: {said.note or 'it gave no reason'}")
        if complaint:
            raise self._rejection(f"{who} {complaint}")
        self._called_complete |= said.result == "complete"
        return log

    def _save(self, space: Workspace) -> str:
        work = space.save()
        if space.unsaved:
            raise self._rejection(
                f"not all of the work in {space.path} can be committed: {space.unsaved}"
            )
        return work

    def _changed(self, work: str) -> list[str]:
        return (
            history.changed_paths(self._project.repository, self._tip, work)
            if work != self._tip
            else []
        )

    def _is_work(self, work: str, changed: list[str]) -> bool:
        """Calling the ticket done in its file is not doing it."""
        if changed != [self._ticket.path]:
            # A conflict may be resolved by finding that the other side did it all.
            return bool(changed) or self._attempt.conflicted
        return not build.only_status_differs(self._project, self._ticket, self._tip, work)

    def _submit(self, work: str, changed: list[str], resolved: bool) -> Finished:
        number = self._attempt.number

        def transition(record: Record) -> Record:
            said = transitions.held(record, number)
            summary = said.note or (
                logs.tail(self._log, _SUMMARY_BYTES) if self._log and not said.steps else ""
            )
            return completion.submitted(
                self._project, self._settled(record), number, work, changed, summary
            )

        message = f"{self._ticket.id}: attempt {number} is ready to land"
        try:
            self._ledger.apply(self._ticket.id, message, transition, share=self._branch)
        except Unreachable:
            # Noted here alone, so that the next run lands this work and does not redo it.
            Ledger(self._project.repository).apply(self._ticket.id, message, transition)
            raise
        return Finished(work, resolved)

    def _settled(self, record: Record) -> Record:
        last_words = logs.tail(self._log, 2000) if self._log else ""
        return transitions.settle(record, self._attempt.number, self._ledger.now(), last_words)

    def _rejection(self, reason: str, advice: str = "") -> _Ended:
        rejection = Rejection.shown_by(self._log, reason) if self._log else Rejection(reason)
        return _Ended(rejection._replace(evidence=f"{advice}\n\n{rejection.evidence}".strip()))

    def _log_of(self, stage: str) -> Path:
        return logs.file(self._project.repository, self._ticket.id, self._attempt.number, stage)
