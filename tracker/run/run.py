"""`run`: one spec or several, on one set of slots and one budget."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from tracker.errors import TrackerError
from tracker.git.limit import LIMIT
from tracker.git.transport import Unreachable
from tracker.journal import pulse
from tracker.journal.entry import Entry
from tracker.journal.writer import Listener
from tracker.ledger.attempt import timestamp
from tracker.project import Project
from tracker.run.driver import Driver
from tracker.run.dry_run import DryRun
from tracker.run.notices import Notice, Notifier, ending
from tracker.run.policy.events import FilesChanged
from tracker.run.policy.state import Limits
from tracker.run.preflight import Options
from tracker.run.report import Report
from tracker.run.spec_run import SpecRun, WholeRun
from tracker.settings.rules import Rules
from tracker.statuses.digest import Digest
from tracker.statuses.progress import Progress
from tracker.statuses.snapshot import Snapshot
from tracker.system.flag import Flag
from tracker.system.host import Awake
from tracker.watching.watcher import Watcher
from tracker.work.choosing import workers_for

DEFAULT_TTL = 300.0
# In seconds. A change to the ticket files brings a look at once.
_PICK_UP_AGAIN = 2.0
# To work out the needs after every landing would slow a run of quick tickets.
_BETWEEN_NOTICES = 1.0


class Run:
    """Each of `flags` is an option, or overrides a key of `[run]`."""

    def __init__(
        self,
        project: Project,
        specs: Sequence[str] = (),
        typed: Mapping[str, str | None] = {},
        **flags: Any,
    ) -> None:
        """`typed` are the flags as words, which hints repeat and later commands inherit."""
        options = Options(**{name: flags.pop(name) for name in Options._fields & flags.keys()})
        self.project, self._typed = project, typed
        self._options, self._rules = options, project.rules(**flags)
        self._watcher, self._stop = Watcher(project.repository, refs=False), Flag()
        snapshot = project.snapshot()
        given: Sequence[str | None] = specs or [None]
        names = self._unfinished(snapshot) if options.all else given
        self._names = tuple({project.spec_to_start(snapshot, name).name: None for name in names})
        self.is_joint = options.all or len(self._names) > 1
        self.parts = {name: self._part(snapshot, name) for name in self._names}
        # Of specs that appear later: when to look for them, and why each has not started.
        self._next_pick_up = 0.0
        self._refusals: dict[str, str] = {}
        # Each spec's report for a person, once the run has ended.
        self.digests: dict[str, Digest] = {}
        self._has_news, self._next_notice = True, 0.0

    def dry_runs(self) -> list[DryRun]:
        snapshot = self.project.snapshot()
        return [part.dry_run(snapshot, self._names) for part in self.parts.values()]

    def interrupt(self) -> None:
        """Ask the run to stop its workers and return. A signal handler may call this."""
        self._stop.set()
        LIMIT.hurry()
        self._watcher.signal()

    def perform(
        self, listener: Listener, hear: Callable[[Notice], None] | None = None
    ) -> dict[str, Report]:
        """However this ends, no worker or gate is left, and their work is kept."""

        def complain(text: str) -> None:
            listener(Entry(timestamp(time.time()), "note", "", text))

        def told(entry: Entry) -> None:
            self._has_news = self._has_news or entry.kind not in ("doing", "checking", "checked")
            listener(entry)

        with closing(Notifier(self.project, self._rules.run.notify, hear, complain)) as notifier:
            self._notifier = notifier
            try:
                reports = self._perform(told)
            except TrackerError as error:
                notifier.send(Notice("ended", ", ".join(self.parts), None, error.message, None))
                raise
            snapshot = self.project.snapshot()
            self.digests = {it: self.parts[it].digest(snapshot, reports[it]) for it in reports}
            for name, found in self.digests.items():
                notifier.of_needs(name, found.needs)
            notifier.send(ending(reports, self.digests))
        return {name: it._replace(next=self.digests[name].next) for name, it in reports.items()}

    def _perform(self, listener: Listener) -> dict[str, Report]:
        project = self.project
        project.repository.require_commits()
        limits = _limits(self._rules, self._options)
        driver = Driver(project, self._rules, limits, self._progress, self._watcher.signal)
        with ExitStack() as taken:
            for part in self.parts.values():
                taken.enter_context(part.checked(self._names))
            try:
                with ExitStack() as opened:
                    for part in self.parts.values():
                        driver.add(*opened.enter_context(part.opened(listener)))
                    try:
                        self._drive(driver, taken, opened, listener)
                    finally:
                        driver.shut_down()
                snapshot = project.snapshot(driver.observer.scan(self.parts))
                return {name: it.finish(snapshot, driver.state) for name, it in self.parts.items()}
            except Unreachable:
                if not self._stop.is_set():
                    raise
                snapshot = project.snapshot()
                return {name: it.report(snapshot, driver.state) for name, it in self.parts.items()}

    def _drive(
        self, driver: Driver, taken: ExitStack, opened: ExitStack, listener: Listener
    ) -> None:
        # The first workers should not wait for the watcher to start.
        starter = threading.Timer(0.3, self._watcher.watch, [self.project.store.paths])
        opened.enter_context(closing(self._watcher))
        opened.callback(starter.join)
        opened.callback(starter.cancel)
        starter.start()
        awake = opened.enter_context(closing(Awake()))
        while not self._stop.is_set():
            awake.hold(driver.state.is_at_work)
            if not _has_the_checkout(driver):
                self._notify()
            pause = driver.turn()
            for name in self.parts:
                pulse.beat(self.project.repository, name)
            if driver.state.is_over:
                if not [part for part in self.parts.values() if part.takes_in_more()]:
                    return
                driver.handle(FilesChanged())
            is_changed = "changed" in self._watcher.wait(pause)
            if is_changed:
                driver.observer.suspect_files()
                driver.handle(FilesChanged())
            is_due = is_changed or time.monotonic() >= self._next_pick_up
            if self._options.all and self._rules.run.wait and is_due:
                self._pick_up(driver, taken, opened, listener)

    def _notify(self) -> None:
        if self._notifier.is_wanted and self._has_news and time.monotonic() >= self._next_notice:
            self._has_news, snapshot = False, self.project.snapshot()
            for name, part in self.parts.items():
                self._notifier.of_needs(name, part.needs(snapshot))
            self._next_notice = time.monotonic() + _BETWEEN_NOTICES

    def _pick_up(
        self, driver: Driver, taken: ExitStack, opened: ExitStack, listener: Listener
    ) -> None:
        """A spec that cannot start yet, as while it is being written, is tried again later."""
        if _has_the_checkout(driver) or all(spec.halt for spec in driver.state.specs.values()):
            return
        self._next_pick_up = time.monotonic() + _PICK_UP_AGAIN
        snapshot = self.project.snapshot()
        for name in self._unfinished(snapshot):
            if name in self.parts:
                continue
            part = self._part(snapshot, name)
            try:
                with ExitStack() as trial:
                    trial.enter_context(part.checked([*self.parts, name]))
                    driver.add(*opened.enter_context(part.opened(listener)))
                    taken.push(trial.pop_all())
            except TrackerError as error:
                note = f"{name} cannot start yet: {error.message}"
                if self._refusals.get(name) != note:
                    self._refusals[name] = note
                    listener(Entry(timestamp(time.time()), "note", "", note))
            else:
                self.parts[name] = part
                driver.observer.suspect_files()

    def _progress(self, snapshot: Snapshot, name: str) -> Progress:
        return self.parts[name].progress(snapshot)

    def _unfinished(self, snapshot: Snapshot) -> list[str]:
        """A spec that was finished with no run has no branch for a review to read."""
        names = []
        for name in snapshot.catalog.unasked:
            progress = Progress(self.project.store, self._rules, snapshot, name)
            has_work = name in snapshot.tips or progress.tickets or progress.problems
            if has_work and not progress.is_finished:
                names.append(name)
        return names

    def _part(self, snapshot: Snapshot, name: str) -> SpecRun:
        named = [] if self._options.all else [*self._names]
        run = WholeRun(
            self.project,
            self._rules,
            self._options,
            self._stop,
            self._watcher.signal,
            is_source=lambda spec: self._options.all or spec in named,
        )
        flags = self._rules.remembered(name, self._typed, named)
        return SpecRun(run, snapshot.catalog.specs[name], flags)


def _has_the_checkout(driver: Driver) -> bool:
    """A worker that has holds its lock, and has another branch's tickets there."""
    return any(one.task.needs_checkout for one in driver.state.active.values())


def _limits(rules: Rules, options: Options) -> Limits:
    run = rules.run
    return Limits(
        jobs=run.jobs,
        attempts=run.attempts,
        ttl=run.ttl or DEFAULT_TTL,
        in_checkout=options.in_checkout,
        is_shared=bool(run.remote),
        workers=partial(workers_for, rules),
        patience=run.patience,
        budget=run.budget,
        token_budget=run.token_budget,
        quota=run.quota,
        waits=run.wait,
        batches=run.batch > 1,
        judges=bool(run.judge),
        goes_ahead=run.ahead,
        only=options.only,
        prepares=bool(run.setup) or run.gate is None,
    )
