"""A run's view of the world: fresh snapshots, and sleeping until there is reason for another."""

import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from tracker.git.worktrees import current
from tracker.project import Project
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.catalog import Catalog

if TYPE_CHECKING:
    from tracker.statuses.watcher import Watcher

# Other processes change the ledger and the branches unannounced.
_POLL = 0.5
# With no hint of an edit, looking at the files takes at most one part in this of a run's time.
_THRIFT = 30


class Lookout:
    def __init__(self, project: Project, spec: str) -> None:
        self._project, self._spec = project, spec
        self._checkout = current(project.repository)
        self._began_on = self._checkout.branch
        # Unlike an event, this may be used from a signal handler.
        self._alarms: SimpleQueue[None] = SimpleQueue()
        self._catalog: Catalog | None = None
        self._next_scan = self._next_fetch = 0.0
        self._is_hinted = False
        self._watcher: Watcher | None = None
        # The watcher is slow to import, and the first workers should not wait for that.
        self._starter = threading.Timer(0.3, self._watch)
        self._starter.daemon = True
        self._starter.start()

    def wake(self) -> None:
        self._alarms.put(None)

    def wait(self, limit: float = _POLL) -> None:
        with suppress(Empty):
            self._alarms.get(timeout=min(limit, _POLL))
            while True:
                self._alarms.get_nowait()

    def look(self, *, thorough: bool = False, frozen: bool = False) -> Snapshot:
        """`frozen` keeps the tickets as last seen, while the checkout is on another branch."""
        if thorough or time.monotonic() >= self._next_fetch:
            self._project.ledger.refresh()
            self._next_fetch = time.monotonic() + _POLL
        if not frozen and (thorough or self._is_hinted or time.monotonic() >= self._next_scan):
            if self._watcher:
                with suppress(OSError):
                    self._watcher.aim()
            # Cleared first, so that a hint which comes during the scan brings another.
            self._is_hinted, started = False, time.thread_time()
            self._catalog = self.scan()
            self._next_scan = time.monotonic() + min(
                _POLL, _THRIFT * (time.thread_time() - started)
            )
        return self._project.snapshot(self._catalog)

    def close(self) -> None:
        self._starter.cancel()
        self._starter.join()
        if self._watcher:
            self._watcher.close()

    def scan(self) -> Catalog:
        """The files as they are, unless a switch of branch has taken some of the spec's away."""
        last, now = self._catalog, self._project.catalog()
        # Git changes the files first, under the index's lock, and HEAD after them.
        switching = (self._checkout.git_dir / "index.lock").exists()
        away = switching or self._checkout.branch != self._began_on
        if last and away and any(ticket.id not in now.tickets for ticket in last.of(self._spec)):
            return last
        return now

    def _watch(self) -> None:
        from tracker.statuses.watcher import Watcher

        # Where the system has no watches left, polling still sees every edit.
        with suppress(OSError):
            self._watcher = Watcher(self._project, self._hint, refs=False)

    def _hint(self) -> None:
        self._is_hinted = True
        self.wake()
