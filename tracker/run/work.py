"""One attempt under a run: each call of its worker, until there is work to submit."""

from pathlib import Path

from tracker.agents import Agent
from tracker.attempts.lifecycle import NoWork
from tracker.checks.rejection import Rejection
from tracker.commands.reporting import collect_result
from tracker.git import history
from tracker.ledger.attempt import CUT_SHORT, Attempt, AttemptId
from tracker.run.policy.events import Outcome, Parked, Submitted
from tracker.run.worker import Unserved, Worker
from tracker.settings.schema import Step
from tracker.system.command import shell
from tracker.work import handoffs, prompts
from tracker.work.branch import TicketBranch, Work
from tracker.workflow import contract
from tracker.worktrees.workspace import Workspace


class _Ended(Exception):
    def __init__(self, outcome: Parked | Rejection) -> None:
        self.outcome = outcome


def perform(worker: Worker, attempt: Attempt) -> Outcome:
    return _Work(worker, attempt).perform()


class _Work:
    def __init__(self, worker: Worker, attempt: Attempt) -> None:
        self._worker, self._lifecycle, self._attempt = worker, worker.lifecycle, attempt
        self._of = AttemptId(worker.task.id, attempt.number)
        self._branch = TicketBranch(worker.lifecycle.ledger, worker.task.id)
        # Of the last call.
        self._log: Path | None = None
        self._message = self._said = ""
        self._said_complete, self._may_call = False, True

    def perform(self) -> Outcome:
        lifecycle, worker = self._lifecycle, self._worker
        task, catalog, tip = worker.task, worker.catalog, worker.tip
        if task.is_only_closing:
            self._note("its children are finished, so it needs no worker")
            return self._submit(self._branch.work(tip, tip), resolved=False)
        is_new = bool(task.commit) and self._branch.begin_at(task.commit or "", tip)
        if not is_new and self._attempt.submission.work and (commit := self._branch.take_over()):
            self._note("its work was finished before")
            return self._submit(self._branch.work(commit, tip), resolved=False)
        try:
            place = Path(session.folder) if (session := worker.session()) else None
            number, pool = self._of.number, worker.pool
            with lifecycle.prepare(task, number, catalog, tip, pool, worker.cancel, place) as space:
                resolved = space.tree.is_busy and self._resolve(space)
                work = (
                    self._update(space, is_new or resolved) if task.commit else self._build(space)
                )
            if task.kind == "fix":
                self._require_a_fix(work)
            elif task.ticket and not self._said_complete:
                lifecycle.require_work(self._of, catalog, work)
        except (_Ended, NoWork) as ended:
            lifecycle.settle(self._of, self._message)
            return (ended if isinstance(ended, _Ended) else self._reject(ended.message)).outcome
        return self._submit(work, resolved)

    def _update(self, space: Workspace, is_untried: bool) -> Work:
        """A merge needs a worker only once it has failed the gate."""
        earlier = self._lifecycle.ledger.read().record(self._of.task).since_accepted[:-1]
        was_sent_back = any(one.ending.verdict not in CUT_SHORT for one in earlier)
        if was_sent_back and not is_untried:
            self._call(space, "update", prompts.UPDATE)
        return self._save(space)

    def _require_a_fix(self, work: Work) -> None:
        """Its worker's word that nothing needed changing would go unreviewed."""
        files = self._lifecycle.ticket_files(self._worker.catalog)
        if not files.is_change(self._of.task, work.tip, work.commit or work.tip, work.changed):
            raise self._reject("the fix changed nothing")

    def _notice_a_question(self) -> None:
        """An agent that only talks, twice in a row, is probably asking something."""
        lifecycle = self._lifecycle
        earlier = lifecycle.ledger.read().record(self._of.task).since_accepted[:-1]
        last = next((one for one in reversed(earlier) if one.ending.verdict not in CUT_SHORT), None)
        if last and last.only_talked:
            lifecycle.finish(self._of, "needs-input", self._said)
            raise _Ended(Parked(self._said))
        lifecycle.record_talk(self._of)

    def _resolve(self, space: Workspace) -> bool:
        """Have the merge that is under way finished, and say whether it was."""
        worker = self._worker
        self._call(space, "resolve", prompts.RESOLVE)
        if left := space.unresolved():
            raise self._reject(f"the conflicts in {', '.join(left[:5])} were not resolved")
        commit = self._save(space).commit
        if space.tree.exists:
            log = worker.log(self._of.number, "setup")
            worker.pool.set_up(worker.task.id, space, log, worker.cancel, must_pass=False)
        return history.is_ancestor(self._lifecycle.repository, worker.tip, commit or "")

    def _build(self, space: Workspace) -> Work:
        lifecycle = self._lifecycle
        if not self._attempt.tier and not self._attempt.conflicted:
            if self._worker.task.kind == "fix":
                self._call(space, "fix", prompts.FIX)
            else:
                start = space.marker.start
                self._call(space, None, lifecycle.settings.run.prompt or prompts.WORK)
                is_talk = self._said and self._worker.agent.is_preset and not self._said_complete
                if is_talk and self._save(space).commit == start:
                    self._notice_a_question()
        work = self._save(space)
        while True:
            if why := lifecycle.escalate(self._of, work):
                self._note(why)
            if not (due := lifecycle.due_steps(self._of)):
                return work
            work = self._step(space, due[0])

    def _step(self, space: Workspace, step: Step) -> Work:
        lifecycle, tier = self._lifecycle, self._lifecycle.holder(self._of).tier
        self._call(space, step.name, lifecycle.settings.run.prompt or prompts.STEP, step)
        work, output = self._save(space), handoffs.end_of(self._message)
        try:
            lifecycle.complete_step(self._of, step, space.path, work, output)
        except contract.Incomplete as error:
            raise self._reject(error.message, error.hint) from error
        if (now := lifecycle.holder(self._of).tier) != tier:
            self._note(f"{step.name} escalated to {now}")
        return work

    def _call(
        self, space: Workspace, stage: str | None, text: str, step: Step | None = None
    ) -> None:
        """Start one process, and end the attempt unless it succeeds."""
        if not space.tree.exists:
            raise self._reject("the worker deleted its worktree")
        worker, lifecycle, of = self._worker, self._lifecycle, self._of
        briefing, conflicts = worker.briefing(space, stage), list(space.marker.conflicts)
        briefing.for_attempt(lifecycle.holder(of), lifecycle.ledger.read(), conflicts, step)
        self._log = log = worker.new_log(of.number, stage or "worker")
        if step and (script := step.run):
            who, agent = f"the step `{step.name}`", Agent(script, lambda c: shell(script, c.env))
            reply = worker.run(agent, briefing.call(text, None), space, log)
        elif self._may_call:
            who, continues = "the worker", not step
            try:
                reply, self._may_call = worker.ask(
                    briefing, text, space, log, of.number, continues=continues
                )
            except Unserved:
                # It may have given its result before its service went.
                if not self._has_finished("the worker"):
                    raise
                return
        else:
            raise Unserved
        self._message, self._said = reply.message, reply.said
        if reply.question:
            lifecycle.finish(of, "needs-input", reply.question)
        self._has_finished(who)
        if reply.complaint:
            start, why = space.marker.start, Rejection.shown_by(log, f"{who} {reply.complaint}")
            is_its_own = reply.has_acted or reply.exit.ended_by_us or (step and step.run)
            is_bare = not is_its_own and space.save() == start
            raise _Ended(why._replace(symptom=reply.last_line) if is_bare else why)

    def _has_finished(self, who: str) -> bool:
        """Whether it has said `complete`. Any other result ends the attempt."""
        collect_result(self._lifecycle, self._of)
        attempt = self._lifecycle.holder(self._of)
        if attempt.state == "parked":
            raise _Ended(Parked(attempt.report.note or ""))
        if attempt.state == "failed":
            raise self._reject(f"{who} gave up: {attempt.report.note or 'it gave no reason'}")
        self._said_complete |= attempt.state == "finished"
        return attempt.state == "finished"

    def _save(self, space: Workspace) -> Work:
        commit = space.save()
        if space.complaint:
            raise self._reject(space.complaint)
        return self._branch.work(commit, self._worker.tip)

    def _submit(self, work: Work, resolved: bool) -> Submitted:
        assert work.commit
        self._lifecycle.submit(self._of, work, None, self._message)
        return Submitted(work.commit, resolved)

    def _note(self, text: str) -> None:
        self._worker.journal.add("note", self._of.task, text)

    def _reject(self, reason: str, advice: str = "") -> _Ended:
        why = Rejection.shown_by(self._log, reason) if self._log else Rejection(reason)
        return _Ended(why._replace(evidence=f"{advice}\n\n{why.evidence}".strip()))
