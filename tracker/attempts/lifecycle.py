"""The way from claim to landing. Runs, commands, hooks and the API all move attempts through here.

Nothing else calls the ledger's transitions, so a rule holds whoever is driving.
"""

import os
import shlex
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tracker import disk, folders, logs
from tracker.attempts import handoffs
from tracker.attempts.branches import TicketBranch, Work
from tracker.edits.in_place import close_in_place, close_untracked
from tracker.errors import TrackerError
from tracker.execution.cancel import Cancel
from tracker.git.names import ticket_branch
from tracker.git.transport import Unreachable
from tracker.landing.build import Landing
from tracker.landing.queue import Entry
from tracker.landing.rejection import Rejection
from tracker.landing.ticket_files import TicketFiles
from tracker.ledger import transitions
from tracker.ledger.attempt import Attempt, Ending, Lease, Result, StepRecord, Submission, later
from tracker.ledger.contents import Contents
from tracker.ledger.records import Record
from tracker.ledger.store import Change, Ledger
from tracker.project import Project
from tracker.settings import Settings, Step, Tier
from tracker.statuses import tiering
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.catalog import Catalog
from tracker.workflow import contract, tiers
from tracker.workflow.task import Task, spec_of
from tracker.worktrees.pool import Pool
from tracker.worktrees.workspace import Workspace

# Given a task's record and the time.
_Transition = Callable[[Record, str], Record]


class NoWork(TrackerError):
    """The worker changed nothing, and did not say that nothing needed changing."""


class Lifecycle:
    def __init__(
        self, project: Project, ledger: Ledger | None = None, settings: Settings | None = None
    ) -> None:
        """By default nothing reaches other clones, and no flag overrides the settings."""
        self.project, self.repository = project, project.repository
        self.ledger, self.settings = ledger or project.ledger, settings or project.settings

    def holder(self, id_: str, number: int) -> Attempt:
        return self.ledger.read().record(id_).holder(number)

    def ticket_files(self, catalog: Catalog) -> TicketFiles:
        return TicketFiles(self.repository, self.project.store, catalog)

    # Starting

    def claim(
        self,
        snapshot: Snapshot,
        tasks: Sequence[Task],
        ttl: float,
        runner: str | None = None,
        tier: Tier | None = None,
    ) -> list[tuple[Task, Attempt]]:
        """Open attempts, but pass over a task that may have been taken since the snapshot."""

        def change(contents: Contents) -> Change | None:
            now, records, before = self.ledger.now(), [], snapshot.ledger
            for task in (t for t in tasks if contents.record(t.id) == before.record(t.id)):
                token = tokens.setdefault(task.id, os.urandom(6).hex())
                new = Attempt(0, now, Lease(later(now, ttl), token, self.ledger.clone, runner))
                new = self._with_steps(new, snapshot, task, tier)
                records.append(transitions.claim(before.record(task.id), new))
            names = ", ".join(f"{r.ticket}, attempt {r.attempts[-1].number}" for r in records)
            return Change(f"dispatch {names}", records) if records else None

        tokens: dict[str, str] = {}
        after = self.ledger.update(change)
        current = ((task, after.record(task.id).current) for task in tasks)
        return [(task, a) for task, a in current if a and a.lease.token == tokens.get(task.id)]

    @contextmanager
    def prepare(
        self, task: Task, number: int, catalog: Catalog, tip: str, pool: Pool, cancel: Cancel
    ) -> Iterator[Workspace]:
        """A worktree with the task's earlier work and the tip. If they conflict, it is merging."""
        branch = TicketBranch(self.ledger, task.id)
        start, conflicts = branch.start(self.ticket_files(catalog), tip)
        with pool.use(start, branch.name, in_checkout=task.needs_checkout) as space:
            log = logs.file(self.repository, task.id, number, "setup")
            pool.set_up(space, log, cancel, must_pass=start == tip)
            if conflicts:
                space.start_merge(tip)
            yield space

    def renew(self, id_: str, number: int, ttl: float) -> None:
        self._move(id_, number, "renewed", lambda r, now: transitions.renew(r, number, now, ttl))

    # Working

    def due_steps(self, id_: str, number: int, work: Work | None = None) -> list[Step]:
        """What is still to do. A quick ticket whose `work` is too large takes a longer path."""
        attempt = self.holder(id_, number)
        due = tiering.due_steps(self.settings, attempt.tier, attempt.steps)
        if due or not work or attempt.tier != "quick":
            return due
        tickets = self.project.catalog().by_path
        code = [path for path in work.changed if path not in tickets]
        if not (longer := tiers.outgrown(code, self.settings.risky)):
            return []
        what = f"escalated to {longer.tier}: {longer.reason}"
        self._move(id_, number, what, lambda r, _: transitions.escalate(r, number, longer.tier))
        return self.due_steps(id_, number)

    def complete_step(
        self, id_: str, number: int, step: Step, worktree: Path, work: Work, output: str
    ) -> None:
        """Verify the context file, record the step, refresh the dashboard, and then hand off."""
        attempt, context = self.holder(id_, number), folders.context(self.repository, id_)
        assert attempt.tier
        if step.run:
            contract.write_for_command(step, context, output)
        report = contract.verify(step, context, worktree)
        tier = tiers.higher(attempt.tier, report.escalate)
        done = StepRecord(step.name, self.ledger.now(), "")
        rest = tiering.due_steps(self.settings, tier, (*attempt.steps, done))
        raised = tier if tier != attempt.tier else None
        done = done._replace(
            handoff=handoffs.of_step(step, report, context, work.changed, raised, rest)
        )
        what = f"completed the step {step.name}"
        self._move(id_, number, what, lambda r, _: transitions.record_step(r, number, done, tier))
        self.refresh_dashboard(spec_of(id_), (id_, done))
        text = f"{done.handoff}\n".encode(errors="replace")
        disk.replace(context / f"{step.name}.handoff.txt", text, durable=False)

    def record_denied(self, id_: str, number: int, actions: tuple[str, ...]) -> None:
        self._move(
            id_, number, "was denied", lambda r, _: transitions.record_denied(r, number, actions)
        )

    def finish(self, id_: str, number: int, result: Result, note: str | None) -> bool:
        """Record the worker's own result, and say whether that was news."""
        return self._move(
            id_,
            number,
            f"finished, {result}",
            lambda r, now: transitions.finish(r, number, now, result, note),
        )

    def settle(self, id_: str, number: int, text: str) -> bool:
        """Record that the worker's process ended, and say whether that was news."""
        return self._move(
            id_, number, "settled", lambda r, now: transitions.settle(r, number, now, text)
        )

    def require_steps(self, id_: str, number: int, work: Work) -> None:
        if due := self.due_steps(id_, number, work):
            names, tier = ", ".join(step.name for step in due), self.holder(id_, number).tier
            message = f"{id_} has steps of the {tier} tier to do: {names}"
            command = f"tracker finish {shlex.quote(id_)} --attempt {number} --step {due[0].name}"
            raise TrackerError("steps-pending", message, f"Do the first, then `{command}`.")

    def require_work(self, id_: str, number: int, catalog: Catalog, work: Work) -> None:
        """Calling a ticket done in its file is not doing it. Saying so with `finish` is."""
        attempt = self.holder(id_, number)
        # A conflict may be resolved by finding that the other side did it all.
        if not work.commit or attempt.report.result == "complete" or attempt.conflicted:
            return
        if not self.ticket_files(catalog).is_change(id_, work.tip, work.commit, work.changed):
            command = f"tracker finish {shlex.quote(id_)} --attempt {number} --result complete"
            message = f"the worker changed nothing on {ticket_branch(id_)}"
            raise NoWork("no-work", message, f"If that is right, say so: `{command}`.")

    def submit(
        self, id_: str, number: int, work: Work, note: str | None, last_message: str | None = None
    ) -> None:
        """Finish with work that is ready to land, and write its handoff to the dependents."""
        context, gate = folders.context(self.repository, id_), self.settings.run.gate

        def submitted(record: Record, now: str) -> Record:
            record = transitions.finish(record, number, now, "complete", note)
            if last_message is not None:
                record = transitions.settle(record, number, now, last_message)
            attempt = record.holder(number)
            handoff = handoffs.of_task(
                id_, attempt, context, work.changed, gate, last_message or ""
            )
            return transitions.submit(record, number, Submission(work.commit, handoff))

        try:
            self._move(id_, number, "is ready to land", submitted)
        except Unreachable:
            # Noted here alone, so that this work is landed later and not done again.
            Lifecycle(self.project)._move(id_, number, "is ready to land", submitted)
            raise

    # Ending

    def land(self, entry: Entry, landing: Landing, catalog: Catalog) -> None:
        """Move the integration branch and end the attempt, as one. May raise `BranchMoved`."""
        task, number = entry.task, entry.attempt.number

        def change(contents: Contents) -> Change:
            record = contents.record(task.id)
            if record.holder(number).state == "failed" != entry.attempt.state:
                raise record.stale(number)
            record = transitions.accept(record, number, self.ledger.now())
            edited = [task.ticket.path] if task.ticket else []
            return Change(f"{task.id}: attempt {number} landed", [record], landing.move, edited)

        self.ledger.update(change)
        TicketBranch(self.ledger, task.id).follow(entry.work, landing.commit)
        # If the file is half-saved just now, `catch_up` gets to it later.
        with suppress(TrackerError):
            close_in_place(self.repository, self.project.store, catalog, task.id, landing.branch)

    def accept(
        self, id_: str, number: int, result: Result | None = None, findings: str = ""
    ) -> None:
        """End an attempt that has nothing to land, such as a review."""

        def accepted(record: Record, now: str) -> Record:
            record = transitions.finish(record, number, now, result, None) if result else record
            return transitions.accept(record, number, now, evidence=findings)

        self._move(id_, number, "accepted", accepted)

    def send_back(self, id_: str, number: int, why: Rejection, limit: int, *, free: bool) -> bool:
        """Reject work that cannot land, and say whether the task has another attempt."""

        def rejected(record: Record, now: str) -> Record:
            ending, conflict = Ending(now, None, why.reason, why.evidence), why.code == "conflict"
            return transitions.reject(record, number, ending, limit, conflict=conflict, free=free)

        self._move(id_, number, f"sent back ({why.code})", rejected)
        return self.ledger.read().record(id_).attempt(number).state == "ended"

    def reclaim(self, id_: str, number: int, why: Ending, limit: int) -> None:
        """A person sends work back."""
        self._move(
            id_,
            number,
            "reclaimed",
            lambda r, now: transitions.reclaim(r, number, why._replace(ended=now), limit),
        )

    def release(self, id_: str, number: int, reason: str) -> None:
        """Give up a lease. The work is kept, and the attempt does not count."""
        self._move(
            id_, number, "interrupted", lambda r, now: transitions.release(r, number, now, reason)
        )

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

    # A whole spec at once

    def retry(self, spec: str) -> None:
        """Give every failed task a new allowance."""
        self._amend(
            spec, "retry the failed tickets", lambda _, a: a.state == "failed", transitions.retry
        )

    def renew_all(self, spec: str, tokens: Container[str], ttl: float) -> None:
        self._amend(
            spec,
            "renew the run's leases",
            lambda _, attempt: attempt.lease.token in tokens and attempt.is_open,
            lambda record, number, now: transitions.renew(record, number, now, ttl),
        )

    def release_dead(self, spec: str, runners: Container[str]) -> None:
        """Give up the leases of runs that are known to be dead."""
        self._amend(
            spec,
            "recover from a dead run",
            lambda _, attempt: attempt.lease.runner in runners and attempt.is_open,
            lambda record, number, now: transitions.release(record, number, now, "the run died"),
        )

    def catch_up(self, snapshot: Snapshot, spec: str) -> None:
        """The branch is the truth. Bring the ledger, and files that git lacks, up to it."""

        def has_merged(id_: str, attempt: Attempt) -> bool:
            return id_ in snapshot.merged and attempt.is_open and attempt == snapshot.attempt(id_)

        self._amend(spec, "accept what has merged", has_merged, transitions.accept)
        close_untracked(self.repository, self.project.store, snapshot, spec)

    def refresh_dashboard(self, spec: str, shows: tuple[str, StepRecord] | None = None) -> None:
        if self.settings.steps or folders.has_context(self.repository, spec):
            from tracker.board import dashboard

            dashboard.refresh(self.project, spec, shows)

    def _with_steps(
        self, new: Attempt, snapshot: Snapshot, task: Task, tier: Tier | None
    ) -> Attempt:
        """A new attempt with its tier, and the steps that it need not do again."""
        top, ticket = self.repository.top, task.ticket
        if not (choice := ticket and tiering.tier_of(self.settings, top, snapshot, ticket, tier)):
            return new
        # Another clone's context files are not here, so its steps are done again.
        context = folders.context(self.repository, task.id)
        done = tiering.carried_over(self.settings, snapshot.attempt(task.id))
        kept = tuple(step for step in done if contract.file_of(step.name, context).exists())
        return new._replace(tier=choice.tier, steps=kept)

    def _is_running(self, id_: str, attempt: Attempt, now: str) -> bool:
        if not (attempt.lease.runner and attempt.is_live(now)):
            return False
        lock = self.repository.lock(f"run-{spec_of(id_)}")
        return attempt.lease.clone != self.ledger.clone or disk.is_locked(lock)

    def _amend(
        self,
        spec: str,
        what: str,
        applies: Callable[[str, Attempt], bool],
        transition: Callable[[Record, int, str], Record],
    ) -> None:
        def amended(record: Record, now: str) -> Record:
            attempt = record.current
            due = attempt and applies(record.ticket, attempt)
            return transition(record, attempt.number, now) if attempt and due else record

        ids = [id_ for id_ in self.ledger.read().records if spec_of(id_) == spec]
        self._apply(ids, f"{spec}: {what}", amended)

    def _move(self, id_: str, number: int, what: str, transition: _Transition) -> bool:
        return self._apply([id_], f"{id_}: attempt {number} {what}", transition, share=True)

    def _apply(
        self, ids: Sequence[str], message: str, transition: _Transition, *, share: bool = False
    ) -> bool:
        """Apply a transition to some tasks in one commit, and say whether it changed any.

        With `share`, other clones also get the branches that were worked on here.
        """
        changed: list[Record] = []

        def change(contents: Contents) -> Change | None:
            records, now = map(contents.record, ids), self.ledger.now()
            changed[:] = [new for old in records if (new := transition(old, now)) != old]
            own = [r for r in changed if r.current and r.current.lease.clone == self.ledger.clone]
            branches = [ticket_branch(record.ticket) for record in own if share]
            return Change(message, changed, share=branches) if changed else None

        self.ledger.update(change)
        return bool(changed)
