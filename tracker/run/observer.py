"""A run's looks at the work: often enough to see every change, and no dearer than they must be."""

import time
from collections.abc import Iterable
from functools import partial

from tracker.git import history
from tracker.graph import frontier
from tracker.ledger.attempt import Attempt
from tracker.ledger.store import Ledger
from tracker.project import Project
from tracker.run.decide import POLL
from tracker.run.events import Idle
from tracker.statuses import problems, reviews
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Status
from tracker.workflow.task import Task, task_id

# With no hint of an edit, looking at the files takes at most one part in this of a run's time.
_THRIFT = 30


class Observer:
    def __init__(
        self, project: Project, ledger: Ledger, spec: str, update: Task | None, *, reviews: bool
    ) -> None:
        self._project, self._ledger, self._spec, self._reviews = project, ledger, spec, reviews
        self._update = update
        self._began_on = project.repository.branch()
        self._catalog: Catalog | None = None
        self._heights: tuple[Catalog, dict[str, int]] | None = None
        self._next_scan = self._next_fetch = 0.0

    def suspect_files(self) -> None:
        self._next_scan = 0

    def look(self, *, thorough: bool = False, frozen: bool = False) -> Snapshot:
        """`frozen` keeps the tickets as last seen, while the checkout is on a ticket's branch."""
        if thorough or time.monotonic() >= self._next_fetch:
            self._ledger.refresh()
            self._next_fetch = time.monotonic() + POLL
        if not frozen and (thorough or time.monotonic() >= self._next_scan):
            started = time.thread_time()
            self._catalog = self.scan()
            self._next_scan = time.monotonic() + min(POLL, _THRIFT * (time.thread_time() - started))
        return self._project.snapshot(self._catalog)

    def scan(self) -> Catalog:
        """The files as they are, unless a switch of branch has taken some of the spec's away."""
        repository, last, now = self._project.repository, self._catalog, self._project.catalog()
        # Git changes the files first, under the index's lock, and HEAD after them.
        away = (repository.git_dir / "index.lock").exists() or repository.branch() != self._began_on
        if last and away and any(ticket.id not in now.tickets for ticket in last.of(self._spec)):
            return last
        return now

    def update(self, snapshot: Snapshot) -> Task | None:
        """The update from the base, until it has landed."""
        task, tip = self._update, snapshot.tips.get(self._spec)
        if task and tip and history.is_ancestor(self._project.repository, task.commit or "", tip):
            self._update = None
        return self._update

    def statuses(self, snapshot: Snapshot, ids: Iterable[str]) -> dict[str, Status]:
        """Of tickets that are under way, where a person may since have blocked one."""
        found: dict[str, Status] = {}
        for ticket in filter(None, map(snapshot.catalog.tickets.get, ids)):
            status = snapshot.statuses[ticket.id]
            is_blocked = ticket.status == "blocked" or snapshot.waiting_on(ticket)
            found[ticket.id] = "blocked" if status == "in-progress" and is_blocked else status
        return found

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
        project, is_finished = (
            self._project,
            not (ready or update or snapshot.unfinished(self._spec)),
        )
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
