"""Whether a spec is finished, and if not, what is left and what needs a person.

A run, its report, `status`, `merge`, `watch` and the board all ask this, and nothing else.
"""

from functools import cached_property

from tracker.journal.entry import Halt
from tracker.journal.latest_run import latest
from tracker.ledger.concern import Concern
from tracker.ledger.records import Record
from tracker.settings.rules import Rules
from tracker.statuses import problems, reviews, updates
from tracker.statuses.for_a_person import Chore, chores
from tracker.statuses.open_concerns import open_concerns
from tracker.statuses.reasons import (
    Reason,
    why_not_for_a_worker,
    why_not_ready,
    why_still_free,
    why_taken,
)
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import Problem, Ticket
from tracker.tickets.store import Store
from tracker.workflow.task import Task

_LEFT = {"review": "its last landing has had no review", "fix": "its review has findings"}


class Progress:
    """Of one spec at one moment. Each part is worked out when it is first asked for."""

    def __init__(
        self, store: Store, rules: Rules, snapshot: Snapshot, spec: str, update: Task | None = None
    ) -> None:
        """`update` is one that a run has been asked for, and that has not landed."""
        self.snapshot, self.spec = snapshot, spec
        self._store, self._rules, self._asked_update = store, rules, update

    @property
    def is_finished(self) -> bool:
        """A finished spec may still have `concerns`, which `merge` waits for."""
        return self.is_built and not (self.task or self.problems or self.red_tip)

    @property
    def is_built(self) -> bool:
        """Whether all is in its branch that its review should see."""
        return not self.tickets and not self.update

    @cached_property
    def tickets(self) -> list[Ticket]:
        """Those that are unfinished, less the `chores`."""
        unfinished, chores = self.snapshot.unfinished(self.spec), self.snapshot.for_a_person
        return [it for it in unfinished if it.id not in chores] if chores else unfinished

    @cached_property
    def chores(self) -> list[Chore]:
        """They keep no spec from being finished: a deployment comes after the merge."""
        return [*chores(self._store, self.snapshot, self.spec)]

    @cached_property
    def update(self) -> Task | None:
        """What its branch must still take in."""
        snapshot, spec = self.snapshot, self.spec
        return (
            self._asked_update
            or updates.for_undoing(snapshot, spec)
            or updates.stopped(snapshot, spec)
        )

    @cached_property
    def task(self) -> Task | None:
        """What is due for the whole spec: an update, the review, or its fix."""
        if self.update or self.tickets:
            return self.update
        return reviews.outstanding(self.snapshot, self.spec, bool(self._rules.run.review))

    @property
    def review(self) -> reviews.ReviewState:
        return reviews.state(self.snapshot, self.spec, bool(self._rules.run.review))

    @cached_property
    def problems(self) -> list[Problem]:
        """The errors in its files, any of which may hide a ticket."""
        return problems.errors(self._store, self._rules, self.snapshot, self.spec)

    @cached_property
    def left(self) -> dict[str, Reason]:
        """For each ticket or task that is still to do, why."""
        tasks = [*map(Task.of, self.tickets), *filter(None, [self.task])]
        return {task.id: self._reason(task) for task in tasks}

    @cached_property
    def concerns(self) -> dict[str, list[Concern]]:
        """Those that nobody has accepted, of held work and of what a merge would bring."""
        found = open_concerns(self.snapshot, self.spec)
        attempt = self.snapshot.attempt(self.task.id) if self.task else None
        if self.task and attempt and attempt.state == "held" and attempt.concerns:
            found[self.task.id] = [
                *dict.fromkeys([*found.get(self.task.id, ()), *attempt.concerns])
            ]
        return found

    @cached_property
    def remarks(self) -> dict[str, list[Concern]]:
        """Of the work that has landed or is held."""
        found = {id_: it.current.remarks for id_, it in self._finished.items() if it.current}
        return {id_: [*some] for id_, some in found.items() if some}

    @property
    def answers(self) -> dict[str, str]:
        """What each worker said of the concerns that remain."""
        rounds = {id_: self.snapshot.ledger.record(id_).rounds for id_ in self.concerns}
        found = {id_: "\n\n".join(it.answer for it in rounds[id_]).strip() for id_ in rounds}
        return {id_: text for id_, text in found.items() if text}

    @property
    def summaries(self) -> dict[str, str]:
        return {id_: text for id_, it in self._finished.items() if (text := it.whole_summary)}

    @cached_property
    def _finished(self) -> dict[str, Record]:
        records = sorted(self.snapshot.ledger.of_spec(self.spec).items())
        return {id_: it for id_, it in records if it.is_landed_or_held}

    @cached_property
    def red_tip(self) -> Halt | None:
        """What the last run here said of a tip that a person made, if that is still the tip."""
        halt = latest(self.snapshot.repository, self.spec).halt
        return halt if halt and halt.tip and halt.tip == self.snapshot.tips.get(self.spec) else None

    @property
    def summary(self) -> str:
        """The first thing that keeps it from being finished, and how many more there are."""
        left = [f"{ticket.id} is {self.snapshot.statuses[ticket.id]}" for ticket in self.tickets]
        left += map(str, self.problems)
        if self.task:
            left.append(_LEFT.get(self.task.kind, f"{self.task.id} has not landed"))
        if self.red_tip:
            left.append(self.red_tip.reason)
        left = left or [f"{it.ticket} is for a person" for it in self.chores]
        more = f" (and {len(left) - 1} more)" if left[1:] else ""
        return f"{self.spec} is not finished: {left[0]}{more}"

    @property
    def calls_for_a_retry(self) -> bool:
        """Whether a run has given up on something."""
        attempts = filter(None, map(self.snapshot.attempt, self.left))
        return any(it.state == "failed" and it.lease.runner for it in attempts)

    @property
    def held(self) -> list[str]:
        return [id_ for id_, reason in self.left.items() if reason.need == "held"]

    def _reason(self, task: Task) -> Reason:
        snapshot, ticket = self.snapshot, task.ticket
        attempt = snapshot.attempt(task.id)
        if attempt and attempt.state != "ended":
            return why_taken(snapshot, task.id, attempt)
        reason = None
        if ticket:
            reason = why_not_ready(snapshot, ticket) or self._why_no_worker(ticket)
        return reason or why_still_free(snapshot, task.id)

    def _why_no_worker(self, ticket: Ticket) -> Reason | None:
        last = self.snapshot.last_run(self.spec) if ticket.needs_checkout else None
        return why_not_for_a_worker(ticket, bool(last and "--in-checkout" in last.flags), last)
