"""An attempt's work as a candidate: one ordinary commit that holds its code and closes its ticket.

The worker's own commits are not among its parents. It is built in memory, so that nothing exists
until one ref update, and everything does after it.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from tracker.checks import wording
from tracker.checks.built import Built
from tracker.checks.result import Passed, Rejection
from tracker.checks.table import has_work_checks
from tracker.edits.in_place import close_in_place
from tracker.errors import TrackerError, some_of
from tracker.git import history, stand_ins
from tracker.git.names import Move
from tracker.landing.candidate import Candidate
from tracker.landing.replay import brought_by
from tracker.landing.routes import RouteName
from tracker.landing.ticket_files import TicketFiles
from tracker.ledger import transitions
from tracker.ledger.attempt import Attempt, AttemptId
from tracker.ledger.attempts import Attempts
from tracker.ledger.concern import Concern
from tracker.ledger.contents import Contents
from tracker.ledger.records import Record
from tracker.merges import messages
from tracker.secrets.known import secrets_of
from tracker.settings.rules import Rules
from tracker.tickets import fingerprint
from tracker.tickets.methods.method import METHODS
from tracker.tickets.model import FINISHED, Ticket, Unreadable
from tracker.workflow.task import Task, TaskKind

_ROUTES: dict[TaskKind, RouteName] = {
    "ticket": "ticket",
    "epic": "epic",
    "checkpoint": "epic",
    "fix": "fix",
    "update": "update",
    "spec-update": "update",
}


@dataclass(frozen=True)
class FinishedWork(Candidate):
    """A ticket, the review's fix or an update. `work` is None if there is only a status to land."""

    task: Task
    attempt: Attempt
    work: str | None
    # If a person has asked for it to land, the concerns that they had been shown.
    shown: tuple[Concern, ...] | None = None
    # How many attempts the run that queued it allows.
    attempts: int = 0
    # Whether that run would call its worker again, and the paths that it changes, if known.
    has_a_worker: bool = False
    changed: Sequence[str] | None = None
    has_a_judge: bool = False

    @property
    def route(self) -> RouteName:
        return _ROUTES[self.task.kind]

    @property
    def summary(self) -> str:
        return f"{self.id}: attempt {self.attempt.number} landed"

    @property
    def needs(self) -> Sequence[str]:
        return (*self.task.ticket.blocked_by, *self.task.ahead_of) if self.task.ticket else ()

    @property
    def needs_checkout(self) -> bool:
        return self.task.needs_checkout

    @property
    def accepted(self) -> Sequence[Concern] | None:
        return self.shown

    @property
    def is_judged(self) -> bool:
        return self.has_a_judge

    def is_work_checked(self, rules: Rules) -> bool:
        is_plain = self.changed is not None and not has_work_checks(rules, self.changed)
        if is_plain and not self.attempt.conflicted:
            return True
        submission = self.attempt.submission
        return submission.work == self.work and submission.checked_under == rules.checksum

    def build(self, files: TicketFiles, parent: str) -> Built | Rejection:
        tree = files.repository.database.tree_of(parent)
        if self.work:
            # What an update brings is a person's word, so no version of a plan wins over it.
            tree, conflicts = files.merge(
                self._under_work(files, parent), self.work, tip=None if self.task.brings else parent
            )
            if conflicts:
                reason = f"it conflicts with the integration branch in {some_of(conflicts)}"
                listed = "\n".join(conflicts[:200])
                return Rejection(reason, listed, cause="conflict", conflicts=frozenset(conflicts))
        if not self.task.carries:
            return self._landing(files, parent, tree)
        builds: list[Built] = []
        parts = [*self._carried(files), self]
        for part, own in zip(parts, _in_turn(files, parent, tree, parts), strict=True):
            built = part._landing(files, builds[-1].commit if builds else parent, own)
            if isinstance(built, Rejection):
                return built
            builds.append(built)
        return builds[-1]._replace(carried=(*builds[:-1],))

    def _under_work(self, files: TicketFiles, parent: str) -> str:
        """What to merge its work with, for only its own change to go onto `parent`."""
        if not (self.work and files.project.ledger.read().record(self.id).has_been_ahead):
            return parent
        last = stand_ins.expected_by(files.repository, parent, self.work)
        return stand_ins.to_merge(files.repository, last, parent)

    def _carried(self, files: TicketFiles) -> Iterator["FinishedWork"]:
        for ticket, work in self.task.carries:
            attempt = files.project.ledger.read().record(ticket.id).current or self.attempt
            yield FinishedWork(ticket.id, self.branch, Task.of(ticket), attempt, work)

    def _landing(self, files: TicketFiles, parent: str, tree: str) -> Built | Rejection:
        """`tree` is the parent's with the work merged in."""
        record = files.project.ledger.read().record(self.id)
        given = (record.unmended(self.work) or self.attempt).wording
        database, (task, text) = files.repository.database, self._built_from(files, given)
        without_work, left, doubts = database.tree_of(parent), list[str](), list[Concern]()
        resolved: list[str] = []
        if task.brings:
            without_work, resolved = files.merge(parent, brought_by(files, task, parent))
            tree = files.guard_resolved(tree, resolved, parent, task.brings)
        changed = [path for path, _ in database.changes(without_work, tree) if path not in resolved]
        tree = files.guard(task.id, without_work, tree, changed)
        if task.ticket:
            try:
                left, doubts = files.left_open(task.ticket, without_work, tree, record.left)
                tree = files.close(task.ticket, tree, changed, left)
            except Unreadable as error:
                place = f"{task.ticket.path}:{error.line}"
                reason = f"its status cannot be set in {place}: {error.message}"
                return Rejection(reason, cause="unreadable")
        mask = secrets_of(files.repository).mask
        if task.ticket and task.ticket.dialect in METHODS:
            said = mask(record.summary)
            tree, without_work = (
                files.with_records(task.ticket, it, "complete", said) for it in (tree, without_work)
            )
        task = task._replace(title=mask(task.title))
        message = messages.landing(task, mask(record.summary), self.attempt.lease.token, text)
        was_told = any(it.ending.cause == "unfit" for it in record.since_accepted)
        commit = database.commit(tree, [parent, task.brings or parent], message)
        return Built(
            self.id,
            parent,
            commit,
            attempt=self.attempt.number,
            without_work=without_work,
            conflicts=resolved,
            ticket=task.ticket,
            wording=given,
            may_go_back=record.used < self.attempts and not was_told,
            may_answer=self._may_answer(files, record),
            unresolved=None if task.brings else record.before_a_conflict,
            unmet=(
                *record.still_unmet(self.work, self.is_judged),
                *doubts,
                *self._withdrawn(files),
            ),
            asked=wording.asked_by(files.project, files.catalog, task),
            left=(*left,),
        )

    def records(self, ledger: Contents, now: str, built: Built, found: Passed) -> Sequence[Record]:
        """The concerns of all that it carries are its own, since its worker has answered them."""
        carried = [
            transitions.land_carried(
                ledger.record(it.id), work, now, it.commit, left=it.left, tests=it.tests
            )
            for it, (_, work) in zip(built.carried, self.task.carries, strict=True)
        ]
        own = transitions.land(
            ledger.record(self.id),
            self.attempt,
            now,
            self.work,
            built.commit,
            found.concerns,
            self.shown or (),
            found.remarks,
            left=built.left,
            tests=built.tests,
        )
        return [*carried, own]

    def flag(self, attempts: Attempts, concerns: tuple[Concern, ...]) -> None:
        attempts.flag(AttemptId(self.id, self.attempt.number), concerns)

    def hold(self, attempts: Attempts, rules: Rules, found: Passed) -> None:
        of = AttemptId(self.id, self.attempt.number)
        work = attempts.holder(of).submission._replace(work=self.work, checked_under=rules.checksum)
        attempts.hold(
            of, self.attempt.state, work, found.concerns, bool(rules.run.gate), found.remarks
        )

    @contextmanager
    def publishing(self, files: TicketFiles, built: Built, move: Move) -> Iterator[Sequence[str]]:
        builds = (*built.carried, built)
        yield [it.ticket.path for it in builds if it.ticket]
        for one in builds:
            ticket = files.catalog.tickets.get(one.id)
            # If the file is half-saved just now, the next run or `accept` gets to it.
            with suppress(TrackerError):
                if ticket and not _has_moved(files, ticket, one.wording):
                    given = files.repository, files.store, files.catalog
                    close_in_place(*given, one.id, self.branch, one.left)

    def _withdrawn(self, files: TicketFiles) -> Iterator[Concern]:
        """Red work that this was built on, and that a person has skipped or closed since."""
        ledger, carried = files.project.ledger.read(), {it.ticket.id for it in self.task.carries}
        for id_ in (it for it in self.needs if it not in carried and self.work):
            attempt = ledger.record(id_).current
            work = attempt.submission.work if attempt and attempt.waits_as_red else None
            is_wanted = (
                id_ in files.catalog.tickets and files.catalog.tickets[id_].status not in FINISHED
            )
            if (
                work
                and not is_wanted
                and history.is_ancestor(files.repository, work, self.work or "")
            ):
                yield Concern(
                    "out-of-scope", None, f"it has the work of {id_}, which is not to land"
                )

    def _may_answer(self, files: TicketFiles, record: Record) -> bool:
        """A ticket that has gone, or has another name, could not be started again."""
        if not self.has_a_worker or record.told or record.used >= self.attempts:
            return False
        ticket = self.task.ticket
        if not ticket:
            return True
        is_there = wording.is_there(files.project, files.catalog, ticket)
        return is_there and not _has_moved(files, ticket, self.attempt.wording)

    def _built_from(self, files: TicketFiles, given: str | None) -> tuple[Task, str | None]:
        """Its task, and the fingerprint of the text that its landing answers.

        A ticket that was reworded under its worker is closed as it is now, with a concern.
        """
        ticket = files.catalog.tickets.get(self.id)
        if not ticket or _has_moved(files, ticket, given):
            return self.task, given
        text = wording.fingerprint_of(files.project, files.catalog, ticket)
        return self.task._replace(title=ticket.title, ticket=ticket), text or given


def _in_turn(
    files: TicketFiles, parent: str, whole: str, parts: Sequence[FinishedWork]
) -> Iterator[str]:
    """The tree with each part's work added in turn. `whole` has the last part's, merged.

    That is built on the others, so where one of them conflicts, it has the resolution.
    """
    database, so_far = files.repository.database, parent
    for part in parts:
        work = part.work or so_far
        tree, conflicts = files.merge(part._under_work(files, so_far), work, tip=parent)
        tree = database.write(tree, {path: database.entry(whole, path) for path in conflicts})
        so_far = database.unsigned_commit(tree, [so_far, work], part.id)
        yield tree


def _has_moved(files: TicketFiles, named: Ticket, given: str | None) -> bool:
    """Whether another ticket has taken the name of the one whose text was `given`."""

    def is_given(ticket: Ticket) -> bool:
        return fingerprint.is_alike(
            given, wording.fingerprint_of(files.project, files.catalog, ticket)
        )

    return bool(given) and not is_given(named) and any(map(is_given, files.catalog.of(named.spec)))
