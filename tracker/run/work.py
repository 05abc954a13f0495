"""One attempt under a run: each call of its worker, until there is work to submit."""

from pathlib import Path

from tracker import agents, folders
from tracker.attempts import branches, handoffs, prompts
from tracker.attempts.lifecycle import NoWork
from tracker.attempts.reporting import collect_result
from tracker.execution.command import shell
from tracker.git import history
from tracker.landing.rejection import Rejection
from tracker.ledger.attempt import Attempt
from tracker.run.events import Outcome, Parked, Submitted
from tracker.run.preflight import worker_for
from tracker.run.worker import Worker
from tracker.settings import Step
from tracker.workflow import contract
from tracker.worktrees.workspace import Workspace


class _Ended(Exception):
    def __init__(self, outcome: Parked | Rejection) -> None:
        self.outcome = outcome


class Work:
    def __init__(self, worker: Worker, attempt: Attempt) -> None:
        self._worker, self._lifecycle, self._task = worker, worker.lifecycle, worker.task
        self._attempt, self._of = attempt, (worker.task.id, attempt.number)
        self._branch, self._tip = (
            branches.TicketBranch(self._lifecycle.ledger, self._task.id),
            worker.tip(),
        )
        # Of the last call.
        self._log: Path | None = None
        self._message = ""
        self._said_complete = False

    def perform(self) -> Outcome:
        worker, lifecycle, resolved = self._worker, self._lifecycle, False
        if self._attempt.submission.work and (commit := self._branch.take_over()):
            worker.journal.add("note", self._task.id, "its work was finished before")
            return self._submit(self._branch.work(commit, self._tip), resolved)
        prepared = lifecycle.prepare(
            self._task, self._attempt.number, worker.catalog, self._tip, worker.pool, worker.cancel
        )
        try:
            with prepared as space:
                resolved = space.tree.is_busy and self._resolve(space)
                work = self._build(space)
            if not self._said_complete:
                lifecycle.require_work(*self._of, worker.catalog, work)
        except (_Ended, NoWork) as ended:
            lifecycle.settle(*self._of, self._message)
            return (ended if isinstance(ended, _Ended) else self._reject(ended.message)).outcome
        return self._submit(work, resolved)

    def _resolve(self, space: Workspace) -> bool:
        """Have the merge that is under way finished, and say whether it was."""
        worker = self._worker
        self._call(space, "resolve", prompts.RESOLVE)
        if left := space.unresolved():
            raise self._reject(f"the conflicts in {', '.join(left[:5])} were not resolved")
        commit = self._save(space).commit
        if space.tree.exists:
            log = worker.log(self._attempt.number, "setup")
            worker.pool.set_up(space, log, worker.cancel, must_pass=False)
        return history.is_ancestor(self._lifecycle.repository, self._tip, commit or "")

    def _build(self, space: Workspace) -> branches.Work:
        lifecycle, tier = self._lifecycle, self._attempt.tier
        if not tier and not self._attempt.conflicted:
            if self._task.kind == "fix":
                self._call(space, "fix", prompts.FIX)
            else:
                self._call(space, None, lifecycle.settings.run.prompt or prompts.WORK)
        while due := lifecycle.due_steps(*self._of) or lifecycle.due_steps(
            *self._of, work := self._save(space)
        ):
            if (raised := lifecycle.holder(*self._of).tier) != tier:
                self._worker.journal.add("note", self._task.id, f"escalated to {(tier := raised)}")
            self._step(space, due[0])
        return work

    def _step(self, space: Workspace, step: Step) -> None:
        lifecycle = self._lifecycle
        file = contract.file_of(step.name, folders.context(lifecycle.repository, self._task.id))
        # A file from an earlier attempt must not pass for this one's.
        file.unlink(missing_ok=True)
        self._call(space, step.name, lifecycle.settings.run.prompt or prompts.STEP, step, file)
        work, output = self._save(space), handoffs.end_of(self._message)
        try:
            lifecycle.complete_step(*self._of, step, space.path, work, output)
        except contract.Incomplete as error:
            raise self._reject(error.message, error.hint) from error

    def _call(
        self,
        space: Workspace,
        stage: str | None,
        instruction: str,
        step: Step | None = None,
        answer: Path | None = None,
    ) -> None:
        """Start one process, and end the attempt unless it succeeds."""
        if not space.tree.exists:
            raise self._reject("the worker deleted its worktree")
        worker, lifecycle, settings = self._worker, self._lifecycle, self._lifecycle.settings
        who, agent = "the worker", agents.named(worker_for(settings, self._task))
        if step and step.run:
            who, script = f"the step `{step.name}`", step.run
            agent = agents.Agent(lambda call: shell(script, call.env))
        briefing = worker.briefing(space, stage)
        briefing.for_attempt(
            lifecycle.holder(*self._of), lifecycle.ledger.read(), [*space.marker.conflicts], step
        )
        self._log = worker.log(self._attempt.number, stage or "worker")
        reply = worker.call(
            agent, briefing.call(instruction, settings.run.gate, answer), space, self._log
        )
        self._message = reply.message
        if reply.denied:
            lifecycle.record_denied(*self._of, reply.denied)
        if reply.question:
            lifecycle.finish(*self._of, "needs-input", reply.question)
        collect_result(lifecycle, self._task.id, self._attempt)
        attempt = lifecycle.holder(*self._of)
        if attempt.state == "parked":
            raise _Ended(Parked(attempt.report.note or ""))
        if attempt.state == "failed":
            raise self._reject(f"{who} gave up: {attempt.report.note or 'it gave no reason'}")
        if reply.complaint:
            raise self._reject(f"{who} {reply.complaint}")
        self._said_complete |= attempt.state == "finished"

    def _save(self, space: Workspace) -> branches.Work:
        commit = space.save()
        if space.unsaved:
            raise self._reject(space.complaint)
        return self._branch.work(commit, self._tip)

    def _submit(self, work: branches.Work, resolved: bool) -> Submitted:
        assert work.commit
        self._lifecycle.submit(*self._of, work, None, self._message)
        return Submitted(work.commit, resolved)

    def _reject(self, reason: str, advice: str = "") -> _Ended:
        why = Rejection.shown_by(self._log, reason) if self._log else Rejection(reason)
        return _Ended(why._replace(evidence=f"{advice}\n\n{why.evidence}".strip()))
