"""A run's looks at the work: often enough to see every change, and no dearer than they must be."""

import time
from collections.abc import Collection, Mapping

from tracker.ledger.store import Ledger
from tracker.project import Project
from tracker.run.policy import clones
from tracker.run.policy.idle import POLL
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.catalog import Catalog

# With no hint of an edit, looking at the files takes at most one part in this of a run's time.
_THRIFT = 30


class Observer:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._began_on = project.repository.branch()
        self._catalog: Catalog | None = None
        self._next_scan = 0.0
        self._fetchers: dict[str, _Fetcher] = {}
        self._heights: tuple[Catalog, dict[str, int]] | None = None

    def suspect_files(self) -> None:
        self._next_scan = 0

    def look(
        self, ledgers: Mapping[str, Ledger], *, thorough: bool, frozen: bool, is_busy: bool
    ) -> Snapshot:
        """`frozen` keeps the tickets as last seen, while the checkout is on a ticket's branch."""
        shared = {spec: ledger for spec, ledger in ledgers.items() if ledger.is_shared}
        for spec, ledger in shared.items():
            self._fetchers.setdefault(spec, _Fetcher(spec)).fetch_if_due(ledger, thorough, is_busy)
        if not frozen and (thorough or time.monotonic() >= self._next_scan):
            started = time.thread_time()
            self._catalog = self.scan(ledgers)
            self._next_scan = time.monotonic() + min(POLL, _THRIFT * (time.thread_time() - started))
        snapshot = self._project.snapshot(self._catalog)
        for spec in shared:
            self._fetchers[spec].notice(snapshot)
        return snapshot

    def scan(self, specs: Collection[str]) -> Catalog:
        """The files as they are, unless a switch of branch has taken some of the specs' away."""
        repository, last, now = self._project.repository, self._catalog, self._project.catalog()
        # Git changes the files first, under the index's lock, and HEAD after them.
        away = (repository.git_dir / "index.lock").exists() or repository.branch() != self._began_on
        if last and away and any(it.id not in now.tickets for s in specs for it in last.of(s)):
            return last
        return now

    def heights(self, snapshot: Snapshot) -> dict[str, int]:
        """They only rank tickets, so they are worked out again only when the files change."""
        if not self._heights or self._heights[0] is not snapshot.catalog:
            self._heights = snapshot.catalog, snapshot.heights
        return self._heights[1]


class _Fetcher:
    """Keeps one spec's view of the remote fresh."""

    def __init__(self, spec: str) -> None:
        self._spec = spec
        # When the remote was last heard from, and when it last had news.
        self._heard = self._last_news = self._looked = time.monotonic()
        # Where every ticket stood at the last look, and whether anybody was then at work.
        self._seen: object = None
        self._is_following = False

    def fetch_if_due(self, ledger: Ledger, thorough: bool, is_busy: bool) -> None:
        ledger.catch_up(waited=clones.lag(idle=time.monotonic() - self._looked))
        self._looked = time.monotonic()
        pause = clones.fetch_pause(quiet=self._heard - self._last_news, is_busy=is_busy)
        if (thorough and not self._is_following) or time.monotonic() >= self._heard + pause:
            ledger.refresh()
            self._heard = time.monotonic()

    def notice(self, snapshot: Snapshot) -> None:
        """A push that has won or lost its race brings news too."""
        attempts = [snapshot.attempt(ticket.id) for ticket in snapshot.under_way(self._spec)]
        seen = snapshot.tips, snapshot.statuses, [it and (it.number, it.state) for it in attempts]
        self._is_following = bool(attempts)
        if seen != self._seen:
            self._seen = seen
            self._heard = self._last_news = time.monotonic()
