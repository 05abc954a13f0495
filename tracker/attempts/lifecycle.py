"""The way from claim to landing. Runs, commands, hooks and the API all move attempts through here.

Nothing else calls the ledger's transitions, so a rule holds whoever is driving.
"""

import os
import shlex
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Concatenate, ParamSpec

from tracker import agents, folders, logs
from tracker.checks.gate import Gate
from tracker.checks.rejection import Rejection
from tracker.edits.in_place import close_in_place, close_untracked
from tracker.errors import Refused, TrackerError
from tracker.git import history, stash
from tracker.git.names import Move, ticket_branch
from tracker.git.transport import Unreachable
from tracker.landing.entry import Entry, TakenAlong, Withdrawn
from tracker.landing.inspection import wording_of
from tracker.landing.queue import Batch, Queue
from tracker.landing.ticket_files import TicketFiles
from tracker.landing.tip import Tip
from tracker.ledger import transitions
from tracker.ledger.attempt import (
    Attempt,
    AttemptId,
    Ending,
    Lease,
    Result,
    StepRecord,
    Submission,
    later,
)
from tracker.ledger.concern import Concern
from tracker.ledger.contents import Contents
from tracker.ledger.records import Record
from tracker.ledger.store import Change, Ledger
from tracker.ledger.usage import Usage, total
from tracker.merges import messages
from tracker.project import Project
from tracker.sandbox.runner import SandboxRunner
from tracker.settings.rules import Rules
from tracker.settings.schema import Step
from tracker.status import tiering
from tracker.status.snapshot import Snapshot
from tracker.system import disk
from tracker.system.cancel import Cancel
from tracker.system.runner import Runner
from tracker.tickets.catalog import Catalog
from tracker.work import handoffs
from tracker.work.branch import TicketBranch, Work
from tracker.workflow import contract, tiers
from tracker.workflow.task import Task, spec_of, task_id
from tracker.worktrees.checkout import Checkout
from tracker.worktrees.pool import Pool
from tracker.worktrees.workspace import Workspace

_P = ParamSpec("_P")
_Transition = Callable[Concatenate[Record, int, str, _P], Record]
_Move = Callable[[Record, str], Record]


class NoWork(TrackerError):
    """The worker changed nothing, and did not say that nothing needed changing."""


class Lifecycle:
    def __init__(
        self, project: Project, ledger: Ledger | None = None, settings: Rules | None = None
    ) -> None:
        """By default nothing reaches other clones, and no flag overrides the settings."""
        self.project, self.repository = project, project.repository
        self.ledger, self.settings = ledger or project.ledger, settings or project.rules()
        self.checkout = Checkout(self.ledger.repository, project.store.paths)

    def holder(self, of: AttemptId) -> Attempt:
        return self.ledger.read().record(of.task).holder(of.number)

    def ticket_files(self, catalog: Catalog) -> TicketFiles:
        return TicketFiles(self.repository, self.project.store, catalog)

    def pool(self, spec: str, owner: str) -> closing[Pool]:
        """What a confined run has left is gated in the sandbox, whichever command does that."""
        repository, options = self.repository, self.settings.run
        usual = options.timeout, stash.wrapper(repository)
        if options.sandbox:
            runner: Runner = SandboxRunner(*usual, repository, self.settings.sandbox, agents.LOGINS)
        else:
            runner = Runner(*usual)
        return closing(Pool(self.checkout, options, runner, spec, owner))

    def queue(self, tip: Tip, pool: Pool, wake: Callable[[], None]) -> closing[Queue]:
        return closing(
            Queue(tip, pool.owner, Gate(pool, self.settings.run), self.settings, self._land, wake)
        )

    def claim(
        self, snapshot: Snapshot, tasks: Sequence[Task], ttl: float, runner: str | None = None
    ) -> list[tuple[Task, Attempt]]:
        """Open attempts, but pass over a task that may have been taken since the snapshot."""

        def change(contents: Contents) -> Change | None:
            now, records, before = self.ledger.now(), [], snapshot.ledger
            for task in (t for t in tasks if contents.record(t.id) == before.record(t.id)):
                token = tokens.setdefault(task.id, os.urandom(6).hex())
                lease = Lease(later(now, ttl), token, self.ledger.clone, runner, limit=raised)
                wording = wording_of(self.ticket_files(snapshot.catalog), task)
                new = self._with_steps(Attempt(0, now, lease, wording=wording), snapshot, task)
                records.append(transitions.claim(before.record(task.id), new))
            names = ", ".join(f"{r.ticket}, attempt {r.attempts[-1].number}" for r in records)
            return Change(f"dispatch {names}", records) if records else None

        self.repository.record_identity()
        if plans := {task.ticket.path for task in tasks if task.ticket and task.ticket.line}:
            self.project.store.named.add(plans, is_started=True)
        tokens: dict[str, str] = {}
        limit = self.settings.run.attempts
        raised = limit if limit > self.project.settings.run.attempts else None
        after = self.ledger.update(change)
        current = ((task, after.record(task.id).current) for task in tasks)
        return [(task, a) for task, a in current if a and a.lease.token == tokens.get(task.id)]

    @contextmanager
    def prepare(
        self,
        task: Task,
        number: int,
        catalog: Catalog,
        tip: str,
        pool: Pool,
        cancel: Cancel,
        place: Path | None = None,
    ) -> Iterator[Workspace]:
        """A worktree with the task's earlier work and the tip. If they conflict, it is merging."""
        branch = TicketBranch(self.ledger, task.id)
        start, conflicts = branch.start(self.ticket_files(catalog), tip)
        with pool.use(start, branch.name, in_checkout=task.needs_checkout, place=place) as space:
            space.marker.base, space.marker.subject = tip, messages.work(task)
            log = logs.file(self.repository, task.id, number, "setup")
            pool.set_up(task.id, space, log, cancel, must_pass=start == tip)
            if conflicts:
                space.start_merge(tip)
            yield space

    def renew(self, of: AttemptId, ttl: float) -> None:
        self._move(of, "renewed", transitions.renew, ttl)

    def due_steps(self, of: AttemptId) -> list[Step]:
        attempt = self.holder(of)
        return tiering.due_steps(self.settings, attempt.tier, attempt.steps)

    def escalate(self, of: AttemptId, work: Work) -> str | None:
        """Give a quick ticket whose finished work is too large a longer path, and say why."""
        if self.holder(of).tier != "quick" or self.due_steps(of):
            return None
        code = sorted(set(work.changed) - self.project.catalog().paths)
        if longer := tiers.outgrown(code, self.settings.risky):
            what = f"escalated to {longer.tier}: {longer.reason}"
            self._move(of, what, transitions.escalate, longer.tier)
            return what
        return None

    def complete_step(
        self, of: AttemptId, step: Step, worktree: Path, work: Work, output: str
    ) -> None:
        """Verify the context file, record the step, refresh the dashboard, and then hand off."""
        context = folders.context(self.repository, of.task)
        if step.run:
            contract.write_for_command(step, context, output)
        report = contract.verify(step, context, worktree)
        tier, handoff = handoffs.of_step(
            self.settings, self.holder(of), step, report, context, work
        )
        done = StepRecord(step.name, self.ledger.now(), handoff)
        self._move(of, f"completed the step {step.name}", transitions.record_step, done, tier)
        self.refresh_dashboard(spec_of(of.task), (of.task, done))
        text = f"{handoff}\n".encode(errors="replace")
        disk.replace(context / f"{step.name}.handoff.txt", text, durable=False)

    def record_call(
        self, of: AttemptId, usage: Usage, session: str | None, denied: tuple[str, ...]
    ) -> None:
        if usage != Usage() or session or denied:
            self._note(of, "called its worker", transitions.record_call, usage, session, denied)

    def record_exploration(self, spec: str, usage: Usage) -> None:
        def change(contents: Contents) -> Change | None:
            if not (record := contents.spec(spec)) or usage == Usage():
                return None
            return Change(
                f"{spec}: explored", [record._replace(usage=total([record.usage, usage]))]
            )

        self.ledger.update(change)

    def record_talk(self, of: AttemptId) -> None:
        self._note(of, "only talked", transitions.record_talk)

    def excuse(self, of: AttemptId) -> None:
        self._note(of, "is excused", transitions.excuse)

    def finish(self, of: AttemptId, result: Result, note: str | None) -> bool:
        """Record the worker's own result, and say whether that was news."""
        return self._move(of, f"finished, {result}", transitions.finish, result, note)

    def settle(self, of: AttemptId, last_message: str) -> bool:
        """Record that the worker's process ended, and say whether that was news."""
        return self._move(of, "settled", transitions.settle, last_message)

    def require_steps(self, of: AttemptId, work: Work) -> None:
        self.escalate(of, work)
        if due := self.due_steps(of):
            names = ", ".join(step.name for step in due)
            message = f"{of.task} has steps of the {self.holder(of).tier} tier to do: {names}"
            hint = f"Do the first, then `{_finish(of)} --step {due[0].name}`."
            raise TrackerError("steps-pending", message, hint)

    def require_work(self, of: AttemptId, catalog: Catalog, work: Work) -> None:
        """Calling a ticket done in its file is not doing it. Saying so with `finish` is."""
        attempt = self.holder(of)
        # A conflict may be resolved by finding that the other side did it all.
        if not work.commit or attempt.report.result == "complete" or attempt.conflicted:
            return
        if not self.ticket_files(catalog).is_change(of.task, work.tip, work.commit, work.changed):
            message = f"the worker changed nothing on {ticket_branch(of.task)}"
            hint = f"If that is right, say so: `{_finish(of)} --result complete`."
            raise NoWork("no-work", message, hint)

    def submit(self, of: AttemptId, work: Work, note: str | None, said: str | None = None) -> None:
        """Finish with work that is ready to land, and write its handoff to the dependents."""
        context, gate = folders.context(self.repository, of.task), self.settings.run.gate
        handoff = handoffs.of_task(of.task, self.holder(of), context, work, gate, note, said or "")
        facts = Submission(work.commit, handoff), note, said
        # Work is not offered to other clones before its proof.
        is_offered = self.ledger.is_shared and not self.settings.run.prove

        def submitted(record: Record, number: int, now: str) -> Record:
            record = transitions.submit(record, number, now, *facts)
            is_a_runs = record.holder(number).lease.runner
            return transitions.offer(
                record, number, now, self.terms if is_offered and is_a_runs else None
            )

        try:
            self._move(of, "is ready to land", submitted)
        except Unreachable:
            # Noted here alone, so that this work is landed later and not done again.
            Lifecycle(self.project)._move(of, "is ready to land", transitions.submit, *facts)
            raise

    @property
    def terms(self) -> str:
        """All that decides whether work may land, as a checksum."""
        return self.settings.checksum

    def offer(self, of: AttemptId) -> None:
        if self.ledger.is_shared:
            self._note(of, "may be taken along", transitions.offer, self.terms)

    def _land(self, batch: Batch, catalog: Catalog) -> None:
        """Move the integration branch and end the attempts, as one.

        May raise `BranchMoved` or `Withdrawn`.
        """
        entries = list(batch)
        move = entries[0].landing._replace(commit=entries[-1].landing.commit).move
        message = ", ".join(f"{it.task.id}: attempt {it.attempt.number} landed" for it in entries)
        edited = [entry.task.ticket.path for entry in entries if entry.task.ticket]

        def change(contents: Contents) -> Change:
            return Change(
                message, [self._landed(contents, *it) for it in batch.items()], move, edited
            )

        self.ledger.update(change)
        for entry in entries:
            id_, landing = entry.task.id, entry.landing
            TicketBranch(self.ledger, id_).follow(entry.work, landing.commit)
            # If the file is half-saved just now, `catch_up` gets to it later.
            with suppress(TrackerError):
                close_in_place(self.repository, self.project.store, catalog, id_, landing.branch)

    def _landed(self, contents: Contents, entry: Entry, concerns: tuple[Concern, ...]) -> Record:
        record, queued = contents.record(entry.task.id), entry.attempt
        now, tip = record.current, self.repository.database.ref(entry.landing.move.ref)
        is_over = now and now.terms and now.ending.verdict == "accepted"
        if is_over and history.is_ancestor(self.repository, entry.work or "", tip or ""):
            raise Withdrawn(entry.task.id, TakenAlong())
        try:
            return transitions.land(
                record, queued.number, self.ledger.now(), queued.state, concerns
            )
        except Refused as refusal:
            raise Withdrawn(entry.task.id, refusal) from refusal

    def ask_to_stop(self, spec: str, when: str) -> bool:
        """Says whether the spec has had a run that could hear of it."""

        def change(contents: Contents) -> Change | None:
            record, request = contents.spec(spec), f"{when} {os.urandom(4).hex()}"
            return (
                Change(f"{spec}: stop {when}", [record._replace(stop=request)]) if record else None
            )

        return bool(self.ledger.update(change).spec(spec))

    def hold(self, of: AttemptId, concerns: tuple[Concern, ...]) -> None:
        """Its gate is remembered on this machine alone, since no command comes from the ledger."""
        run = self.settings.run
        self._move(of, "is held", transitions.hold, concerns, bool(run.gate))

    def accept_concerns(self, id_: str) -> bool:
        return self._apply([id_], f"{id_}: its concerns are accepted", transitions.accept_concerns)

    def revert(self, endings: Mapping[str, Ending], move: Move) -> None:
        """Move the integration branch and send tickets back, as one. May raise `BranchMoved`."""

        def change(contents: Contents) -> Change:
            now = self.ledger.now()
            records = [
                transitions.revert(contents.record(i), now, why) for i, why in endings.items()
            ]
            return Change(f"revert {', '.join(endings)}", records, move)

        self.ledger.update(change)

    def accept_in_place(self, of: AttemptId, catalog: Catalog) -> None:
        """Close a ticket that has nothing to land, and no branch to land it on."""
        close_in_place(self.repository, self.project.store, catalog, of.task, None)
        self._move(of, "accepted", transitions.accept)

    def conclude(self, of: AttemptId, tip: str, findings: str) -> None:
        """An earlier round's fix that failed or asked must not stand in the way of this one's."""
        fix = task_id(spec_of(of.task), "fix")
        if (old := self.ledger.read().record(fix).current) and old.state in ("failed", "parked"):
            self._note(AttemptId(fix, old.number), "makes way", transitions.retry)
        self._move(of, "reviewed", transitions.conclude, tip, findings)

    def send_back(self, of: AttemptId, why: Rejection, limit: int, *, free: bool) -> bool:
        """Reject work that cannot land, and say whether the task has another attempt."""
        ending, what = Ending(reason=why.reason, evidence=why.evidence), f"sent back ({why.code})"
        conflict, red = why.code == "conflict", why.tip if why.is_tip_red else None
        self._move(
            of, what, transitions.reject, ending, limit, conflict=conflict, free=free, red_tip=red
        )
        return self.ledger.read().record(of.task).attempt(of.number).state == "ended"

    def reclaim(self, of: AttemptId, why: Ending, limit: int | None) -> None:
        """Only the clone that did the work shares it: another's copy of the branch may be old."""
        record = self.ledger.read().record(of.task)
        lease = (record.current or record.holder(of.number)).lease
        limit = limit or lease.limit or self.settings.run.attempts

        def reclaimed(record: Record, now: str) -> Record:
            is_landing = disk.is_locked(self.landing_lock(of.task))
            return transitions.reclaim(record, of.number, now, why, limit, is_landing=is_landing)

        message = f"{of.task}: attempt {of.number} reclaimed"
        self._apply([of.task], message, reclaimed, share=lease.clone == self.ledger.clone)

    def landing_lock(self, id_: str) -> Path:
        """Held while `accept` has the task in its queue."""
        return self.repository.lock(f"landing-{id_}")

    def release(self, of: AttemptId, reason: str) -> None:
        self._move(of, "interrupted", transitions.release, reason)

    def close(self, id_: str, reason: str, spent: str | None = None) -> None:
        """A person has closed the ticket. A live run ends its own attempt when it sees that."""

        def closed(record: Record, now: str) -> Record:
            attempt = record.current
            if attempt and record.is_taken and not self._is_running(id_, attempt, now):
                record = transitions.accept(record, attempt.number, now, reason)
            return record._replace(spent=spent or record.spent)

        self._apply([id_], f"{id_}: {reason}", closed)

    def reopen(self, id_: str, stopped: Attempt | None, spent: str | None) -> bool:
        """Clear the attempt that has `stopped` a ticket, and say whether anything changed."""

        def reopened(record: Record, now: str) -> Record:
            if stopped and record.current == stopped:
                record = transitions.retry(record, stopped.number, now)
            return record._replace(spent=spent or record.spent)

        return self._apply([id_], f"{id_}: reopened", reopened)

    def rename(self, old: str, new: str, tip: str, landing: str) -> None:
        """Give a ticket's attempts, and what landed under its old id up to `tip`, to a new id."""

        def change(contents: Contents) -> Change | None:
            record = contents.record(old)
            if (attempt := record.current) and attempt.is_live(self.ledger.now()):
                raise record.leased(attempt)
            former = record.former + ((old, tip, landing),) * bool(tip)
            moved = record._replace(ticket=new, former=former)
            return (
                None
                if moved == Record(new)
                else Change(f"{old} is now {new}", [Record(old), moved])
            )

        self.ledger.update(change)

    def retry(self, spec: str) -> None:
        """Give every failed task a new allowance."""
        self._move_all(spec, "retry", lambda _, a: a.state == "failed", transitions.retry)

    def renew_all(self, spec: str, tokens: Container[str], ttl: float) -> None:
        def is_ours(_: str, attempt: Attempt) -> bool:
            return attempt.is_open and attempt.lease.token in tokens

        self._move_all(spec, "renew the run's leases", is_ours, transitions.renew, ttl)

    def release_dead(self, spec: str, runners: Container[str | None]) -> None:
        def is_dead(_: str, attempt: Attempt) -> bool:
            return attempt.is_open and attempt.lease.runner in runners

        self._move_all(
            spec, "recover from a dead run", is_dead, transitions.release, "the run died"
        )

    def catch_up(self, snapshot: Snapshot, spec: str) -> None:
        """The branch is the truth. Bring the ledger, and files that git lacks, up to it."""

        def has_merged(id_: str, attempt: Attempt) -> bool:
            if not attempt.is_open or attempt != snapshot.attempt(id_):
                return False
            if id_ in snapshot.catalog.tickets:
                return id_ in snapshot.merged
            # A fix or an update may have landed before, so this one's own work must be there.
            work, tip = attempt.submission.work, snapshot.tips.get(spec)
            return bool(work and tip and history.is_ancestor(self.repository, work, tip))

        self._move_all(spec, "accept what has merged", has_merged, transitions.accept)
        close_untracked(self.repository, self.project.store, snapshot, spec)

    def refresh_dashboard(self, spec: str, shows: tuple[str, StepRecord] | None = None) -> None:
        if self.settings.steps or folders.has_context(self.repository, spec):
            from tracker.board import dashboard

            dashboard.refresh(self.project, spec, shows)

    def _with_steps(self, new: Attempt, snapshot: Snapshot, task: Task) -> Attempt:
        """A new attempt with its tier, and the steps that it need not do again."""
        top, ticket = self.repository.top, task.ticket
        if not (choice := ticket and tiering.tier_of(self.settings, top, snapshot, ticket)):
            return new
        # Another clone's context files are not here, so its steps are done again.
        context = folders.context(self.repository, task.id)
        done = tiering.carried_over(self.settings, snapshot.attempt(task.id))
        kept = tuple(step for step in done if contract.file_of(step.name, context).exists())
        return new._replace(tier=choice.tier, steps=kept)

    def _is_running(self, id_: str, attempt: Attempt, now: str) -> bool:
        if not attempt.is_with_a_run(now):
            return False
        lock = self.repository.lock(f"run-{spec_of(id_)}")
        return attempt.lease.clone != self.ledger.clone or disk.is_locked(lock)

    def _move(
        self, of: AttemptId, what: str, move: _Transition[_P], *args: _P.args, **kw: _P.kwargs
    ) -> bool:
        """A move by the attempt's holder, so other clones get the task's branch with it."""

        def moved(record: Record, now: str) -> Record:
            return move(record, of.number, now, *args, **kw)

        message = f"{of.task}: attempt {of.number} {what}"
        return self._apply([of.task], message, moved, share=True)

    def _note(
        self, of: AttemptId, what: str, move: _Transition[_P], *args: _P.args, **kw: _P.kwargs
    ) -> None:
        """A fact about an attempt that may have lost its task, so no branch is shared."""

        def noted(record: Record, now: str) -> Record:
            return move(record, of.number, now, *args, **kw)

        self._apply([of.task], f"{of.task}: attempt {of.number} {what}", noted)

    def _move_all(
        self,
        spec: str,
        what: str,
        applies: Callable[[str, Attempt], bool],
        move: _Transition[_P],
        *args: _P.args,
        **kw: _P.kwargs,
    ) -> None:
        def moved(record: Record, now: str) -> Record:
            if not (attempt := record.current) or not applies(record.ticket, attempt):
                return record
            return move(record, attempt.number, now, *args, **kw)

        ids = [id_ for id_ in self.ledger.read().records if spec_of(id_) == spec]
        self._apply(ids, f"{spec}: {what}", moved)

    def _apply(self, ids: list[str], message: str, move: _Move, *, share: bool = False) -> bool:
        """Change some tasks' records in one commit, and say whether any differs."""
        changed: list[Record] = []

        def change(contents: Contents) -> Change | None:
            records, now = map(contents.record, ids), self.ledger.now()
            changed[:] = [new for old in records if (new := move(old, now)) != old]
            branches = [ticket_branch(record.ticket) for record in changed if share]
            return Change(message, changed, share=branches) if changed else None

        self.ledger.update(change)
        return bool(changed)


def _finish(of: AttemptId) -> str:
    return f"tracker finish {shlex.quote(of.task)} --attempt {of.number}"
