"""A run's looks at the work: often enough to see every change, and no dearer than they must be."""

import time
from collections.abc import Callable, Iterable, Set
from functools import partial

from tracker.attempts.lifecycle import Lifecycle
from tracker.graph import frontier
from tracker.ledger.attempt import Attempt
from tracker.run import updates
from tracker.run.policy.decide import POLL
from tracker.run.policy.events import Idle
from tracker.status import problems, reviews
from tracker.status.snapshot import Snapshot
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Status
from tracker.workflow.task import Task, task_id

# With no hint of an edit, looking at the files takes at most one part in this of a run's time.
_THRIFT = 30
# In seconds, between two fetches.
_LONGEST_PAUSE, _BUSY_PAUSE = 10.0, 4.0


class Observer:
    def __init__(
        self, lifecycle: Lifecycle, spec: str, update: Task | None, is_source: Callable[[str], bool]
    ) -> None:
        self._project, self._ledger, self._spec = lifecycle.project, lifecycle.ledger, spec
        self._reviews = bool(lifecycle.settings.run.review)
        self._update, self._is_source = update, is_source
        self._began_on = lifecycle.repository.branch()
        self._catalog: Catalog | None = None
        self._heights: tuple[Catalog, dict[str, int]] | None = None
        self._next_scan = self._last_news = 0.0
        self._next_fetch = time.monotonic() + POLL
        # Where every ticket stood at the last look, and whether others were then at work.
        self._seen: object = None
        self._is_following = False

    def suspect_files(self) -> None:
        self._next_scan = 0

    def look(self, *, thorough: bool, frozen: bool, is_busy: bool) -> Snapshot:
        """`frozen` keeps the tickets as last seen, while the checkout is on a ticket's branch.

        A run that `is_busy` could start and land nothing, so what other clones do can wait.
        """
        due = self._next_fetch + _BUSY_PAUSE * is_busy
        is_fetching = (thorough and not self._is_following) or time.monotonic() >= due
        if is_fetching:
            self._ledger.refresh()
        if not frozen and (thorough or time.monotonic() >= self._next_scan):
            started = time.thread_time()
            self._catalog = self.scan()
            self._next_scan = time.monotonic() + min(POLL, _THRIFT * (time.thread_time() - started))
        snapshot = self._project.snapshot(self._catalog)
        if self._ledger.is_shared:
            self._pace(snapshot, is_fetching)
        return snapshot

    def _pace(self, snapshot: Snapshot, has_fetched: bool) -> None:
        """The longer that nothing has happened, the less often the remote is asked."""
        attempts = [snapshot.attempt(ticket.id) for ticket in snapshot.under_way(self._spec)]
        seen = snapshot.tips, snapshot.statuses, [it and (it.number, it.state) for it in attempts]
        now, self._is_following = time.monotonic(), bool(attempts)
        if is_news := seen != self._seen:
            self._seen, self._last_news = seen, now
        # A push that has won or lost its race brings news too.
        if has_fetched or is_news:
            self._next_fetch = now + min(max(POLL, (now - self._last_news) / 2), _LONGEST_PAUSE)

    def scan(self) -> Catalog:
        """The files as they are, unless a switch of branch has taken some of the spec's away."""
        repository, last, now = self._project.repository, self._catalog, self._project.catalog()
        # Git changes the files first, under the index's lock, and HEAD after them.
        away = (repository.git_dir / "index.lock").exists() or repository.branch() != self._began_on
        if last and away and any(ticket.id not in now.tickets for ticket in last.of(self._spec)):
            return last
        return now

    def update(self, snapshot: Snapshot) -> Task | None:
        """The update from the base, or from another spec, until it has landed."""
        if not (self._update and updates.stands(snapshot, self._update)):
            self._update = updates.from_a_spec(snapshot, self._spec, self._is_source)
        return self._update

    def statuses(self, snapshot: Snapshot, ids: Iterable[str]) -> dict[str, Status]:
        """Of tickets that are under way, where a person may since have blocked one."""
        found: dict[str, Status] = {}
        for ticket in filter(None, map(snapshot.catalog.tickets.get, ids)):
            status = snapshot.statuses[ticket.id]
            is_blocked = ticket.status == "blocked" or snapshot.waiting_on(ticket)
            found[ticket.id] = "blocked" if status == "in-progress" and is_blocked else status
        return found

    def upcoming(self, snapshot: Snapshot, active: Set[str]) -> int:
        tickets = (t for t in snapshot.unfinished(self._spec) if t.id not in active)
        return sum(
            bool(waits) and active >= {*waits} for waits in map(snapshot.waiting_on, tickets)
        )

    def idle(self, snapshot: Snapshot, thorough: bool) -> Idle:
        if not self._heights or self._heights[0] is not snapshot.catalog:
            self._heights = snapshot.catalog, snapshot.heights
        rank = partial(frontier.rank, heights=self._heights[1])
        ready = sorted(snapshot.claimable(self._spec), key=rank)
        # If those that made a worker look broken went first again, no other could show it sound.
        ready.sort(key=lambda ticket: _was_excused(snapshot.attempt(ticket.id)))
        free, taken = [*map(Task.of, ready)], [*map(Task.of, snapshot.under_way(self._spec))]
        epics = (t for t in snapshot.finished_epics if t.spec == self._spec)
        free += [Task.of(epic)._replace(is_only_closing=True) for epic in epics][:1]
        repository = self._project.repository
        update = self.update(snapshot)
        if task := update or reviews.outstanding(repository, snapshot, self._spec, self._reviews):
            attempt = snapshot.attempt(task.id)
            if not attempt or attempt.state == "ended" or attempt.has_expired(snapshot.now):
                free.insert(0, task)
            elif attempt.is_live(snapshot.now):
                taken.append(task)
        project = self._project
        is_finished = not (ready or update or snapshot.unfinished(self._spec))
        errors = thorough and problems.errors(project.store, project.settings, snapshot, self._spec)
        fix = snapshot.attempt(task_id(self._spec, "fix"))
        is_asked = bool(fix and fix.state == "parked")
        attempts = ((task.id, snapshot.attempt(task.id)) for task in free)
        paid_for = {id_ for id_, attempt in attempts if attempt and attempt.has_work_to_land}
        paid_for |= {task.id for task in free if task.is_only_closing}
        return Idle(
            free, taken, thorough, bool(errors), is_finished, paid_for, not is_finished or is_asked
        )


def _was_excused(attempt: Attempt | None) -> bool:
    is_cut_short = attempt and attempt.ending.verdict == "interrupted"
    return bool(attempt and is_cut_short and attempt.report.result == "failed")
