"""`accept`: a person's verdict. It lands an attempt through the same queue and checks as a run."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import NamedTuple

from tracker.checks.result import Rejection
from tracker.commands.acceptable import due, meant, require_acceptable, require_wanted
from tracker.commands.after_run import after_run
from tracker.commands.clean import tidy
from tracker.edits.in_place import close_in_place
from tracker.errors import TrackerError, command_line
from tracker.git.names import ticket_branch
from tracker.git.worktrees import holder
from tracker.journal.latest_run import latest
from tracker.landing import integration
from tracker.landing.candidates.work import FinishedWork
from tracker.landing.queue import Held
from tracker.landing.ticket_files import TicketFiles
from tracker.landing.waiting import (
    Outcome,
    land_each,
    landing_lock,
    sole_command,
    without_workers_moves,
)
from tracker.ledger.attempt import Attempt, AttemptId, Ending
from tracker.ledger.attempts import Attempts
from tracker.ledger.concern import Concern
from tracker.on_base import progress_of
from tracker.pools import checkout_of
from tracker.project import Project
from tracker.statuses.needs import needs
from tracker.statuses.progress import Progress
from tracker.statuses.snapshot import Snapshot
from tracker.system import disk
from tracker.work.branch import TicketBranch
from tracker.work.recovery import follow_the_branch
from tracker.work.steps import Steps, refresh_dashboard
from tracker.work.submitting import require_work
from tracker.workflow.task import Task, is_for_a_spec, spec_of


class Accepted(NamedTuple):
    """`landed` is None for a ticket that was simply closed. `ready` has what this released.

    The result is `sent-back` if held work conflicts with the tip, which a worker will resolve.
    """

    ticket: str
    result: str
    attempt: int | None
    landed: str | None
    ready: list[str]
    # Those that its landing raised. This verdict came before them, so they wait for another.
    concerns: Sequence[Concern] = ()


Verdicts = dict[str, Accepted | TrackerError]


def accept(
    project: Project,
    ticket: str,
    attempt: int | None = None,
    *,
    gate: str | None = None,
    remote: str | None = None,
) -> Accepted:
    """Land the attempt's branch, accept a landing's concerns, or close a ticket that has no work.

    If that raises `conflict` or `gate-failed`, the attempt stays open. If it raises `held`, the
    work has a concern that nobody had been shown, and waits for another verdict.
    """
    (verdict,) = accept_each(project, [ticket], attempt, gate=gate, remote=remote).values()
    if isinstance(verdict, TrackerError):
        raise verdict
    return verdict


def accept_each(
    project: Project,
    tickets: Sequence[str],
    attempt: int | None = None,
    *,
    gate: str | None = None,
    remote: str | None = None,
    tell: Callable[[str, str], None] = lambda *_: None,
) -> Verdicts:
    """One that is refused stops no other. `tell` hears how each fares in the queue."""
    project.require_a_person("accept work")
    if checkout_of(project).recover(wait=False):
        project = Project(project.cwd)
    ids, verdicts = [*dict.fromkeys(map(project.task_id, tickets))], Verdicts()
    for spec in dict.fromkeys(map(spec_of, ids)):
        own = [id_ for id_ in ids if spec_of(id_) == spec]
        verdicts |= _Pass(project, spec, gate=gate, remote=remote).perform(own, attempt, tell)
    return {id_: verdicts[id_] for id_ in ids}


def awaiting(project: Project, spec: str | None) -> list[str]:
    """What `accept --all` is for, in one spec or in all."""
    snapshot = project.snapshot()
    names = [project.spec(snapshot, spec).name] if spec else snapshot.catalog.live
    found = (
        need
        for progress in progress_of(project, snapshot, names)
        for need in needs(progress, latest(project.repository, progress.spec))
    )
    return [*dict.fromkeys(it.target for it in found if it.is_for_any_verdict)]


def after_resolving(project: Project, sent_back: Accepted) -> Accepted | TrackerError:
    """What has become of accepted work, once a worker has had its conflict."""
    id_, snapshot = sent_back.ticket, project.snapshot()
    (progress,) = progress_of(project, snapshot, [spec_of(id_)])
    concerns, why = progress.concerns.get(id_, ()), progress.left.get(id_)
    if id_ in progress.held:
        return _held(id_, concerns)
    if why:
        hint = f"Go on with `{why.remedy or snapshot.last_run(progress.spec).command()}`."
        return TrackerError("conflict", f"{id_} conflicted, and has not landed: {why.cause}", hint)
    return _outcome(progress, id_, "accepted", [])


class _Pass:
    """The verdicts on one spec's tasks."""

    def __init__(self, checkout: Project, spec: str, **flags: str | None) -> None:
        self._checkout, self._spec = checkout, spec
        self._project, self._rules, self._ledger = after_run(checkout, spec, **flags)
        self._attempts = Attempts(self._ledger)
        # Concerns that come up while this waits for its turn are not those of the verdict.
        self._shown = self._project.progress(self._project.snapshot(), spec).concerns

    def perform(
        self, ids: Sequence[str], attempt: int | None, tell: Callable[[str, str], None]
    ) -> Verdicts:
        project, checkout, spec = self._project, self._checkout, self._spec
        results, queued = dict[str, str | TrackerError](), list[FinishedWork]()
        with sole_command(checkout, spec):
            before = project.progress(without_workers_moves(project, spec), spec)
            for id_ in ids:
                try:
                    step = self._begin(before, id_, attempt)
                except TrackerError as error:
                    results[id_] = error
                    continue
                if isinstance(step, str):
                    results[id_] = step
                else:
                    queued.append(step)
                    tell(id_, "queued")
            for id_, result in self._land(queued):
                results[id_] = result
                tell(id_, result if isinstance(result, str) else result.code)
            after = project.snapshot()
            if any(isinstance(it, str) for it in results.values()):
                follow_the_branch(checkout, self._attempts, checkout.snapshot(), spec)
                refresh_dashboard(checkout, spec)
                tidy(self._ledger, after, spec)
        was_ready = {it.id for it in before.snapshot.frontier(None)} | {*ids}
        released = [it.id for it in after.frontier(None) if it.id not in was_ready]
        progress = project.progress(after, spec)
        return {
            id_: _outcome(progress, id_, it, released) if isinstance(it, str) else it
            for id_, it in results.items()
        }

    def _begin(self, progress: Progress, id_: str, attempt: int | None) -> FinishedWork | str:
        """The work to land, or else the result."""
        snapshot, ledger = progress.snapshot, self._ledger
        record, raised = snapshot.ledger.record(id_), progress.concerns.get(id_)
        is_landed = id_ in snapshot.merged and not is_for_a_spec(id_)
        is_over = not record.is_taken or is_landed
        if is_over and raised and {*raised} <= {*self._shown.get(id_, ())}:
            self._attempts.accept_concerns(id_)
            return "accepted"
        if task := due(self._project, progress, id_):
            current = record.holder(attempt or meant(ledger, record), ledger.clone)
            require_acceptable(ledger, self._rules, snapshot, record, current)
            return self._work_of(snapshot, task, current) or "accepted"
        if attempt and record.attempts:
            # A stale holder is refused even now.
            record.holder(attempt, ledger.clone)
        return "already-accepted"

    def _work_of(self, snapshot: Snapshot, task: Task, attempt: Attempt) -> FinishedWork | None:
        """None if there is none, and the ticket has been closed in place."""
        project, ledger, attempts = self._project, self._ledger, self._attempts
        repository, catalog = project.repository, snapshot.catalog
        branch, tip = TicketBranch(ledger, task.id), snapshot.tips.get(task.spec)
        work, of = branch.saved_work(tip), AttemptId(task.id, attempt.number)
        if attempt.is_open:
            Steps(project, attempts, of).require_done(work)
        # With no integration branch, one that changes nothing may have been merged by hand.
        if tip or work.changed:
            require_work(TicketFiles(project, catalog), task.id, attempt, work)
        # Only a landing is seen from other worktrees and clones, so with those even a close is one.
        if not (work.commit or tip or ledger.is_shared or repository.home != repository.top):
            close_in_place(repository, project.store, catalog, task.id, None, attempt.left)
            attempts.accept(of)
            return None
        repository.require_commits()
        integration.require_branches(repository, snapshot.branches[task.spec], [])
        name = integration.open_branch(ledger, task.spec, branch.base)
        shown = tuple(self._shown.get(task.id, ()))
        return FinishedWork(task.id, name, task, attempt, work.commit, shown)

    def _land(self, queued: Sequence[FinishedWork]) -> Iterator[tuple[str, str | TrackerError]]:
        def propose(work: FinishedWork, now: Snapshot) -> list[FinishedWork]:
            require_wanted(now, work.id)
            return [work]

        if not queued:
            return
        with ExitStack() as locks:
            for work in queued:
                locks.enter_context(disk.locked(landing_lock(self._project.repository, work.id)))
            given = self._project, self._ledger, self._rules, self._spec
            outcomes = land_each(*given, [partial(propose, it) for it in queued])
            for index, outcome in locks.enter_context(closing(outcomes)):
                yield queued[index].id, self._result(queued[index], outcome)

    def _result(self, work: FinishedWork, outcome: Outcome) -> str | TrackerError:
        if isinstance(outcome, Held):
            return _held(work.id, outcome.concerns)
        if not isinstance(outcome, Rejection):
            return outcome if isinstance(outcome, TrackerError) else "accepted"
        attempt = work.attempt
        if outcome.cause == "conflict" and attempt.state == "held" and attempt.lease.runner:
            why = Ending(cause="conflict", reason=outcome.reason, evidence=outcome.evidence)
            self._attempts.send_back_accepted(AttemptId(work.id, attempt.number), why)
            return "sent-back"
        return _advice(self._project, work.id, work.branch, outcome)


def _outcome(progress: Progress, id_: str, result: str, released: list[str]) -> Accepted:
    snapshot, concerns = progress.snapshot, progress.concerns.get(id_, ())
    attempt = snapshot.attempt(id_)
    landing = attempt.ending.landing if attempt and attempt.brings else None
    if id_ in snapshot.merged:
        landing = snapshot.merged[id_][0]
    return Accepted(id_, result, attempt.number if attempt else None, landing, released, concerns)


def _held(id_: str, concerns: Sequence[Concern]) -> TrackerError:
    lines = "".join(f"\n  {concern}" for concern in concerns)
    hint = f"See `{command_line('diff', id_)}`, and `{command_line('accept', id_)}` if it is sound."
    return TrackerError("held", f"{id_} is held, since it raises concerns:{lines}", hint)


def _advice(project: Project, id_: str, branch: str, why: Rejection) -> TrackerError:
    tree = holder(project.repository, ticket_branch(id_))
    where = f"In {tree.path}" if tree else f"On {ticket_branch(id_)}"
    mend = "resolve the conflicts and commit" if why.cause == "conflict" else "mend it"
    hint = (
        f"{where}, run `git merge {shlex.quote(branch)}`, {mend}, then accept it again."
        f" Or send it back: `{command_line('reclaim', id_)} --reason ...`."
    )
    output = f". {why.evidence}" if why.log else ""
    return TrackerError(why.cause, f"{id_} cannot land: {why.reason}{output}", hint)
