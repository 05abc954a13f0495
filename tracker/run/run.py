"""`run`: one spec or several, on one set of slots and one budget.

Each spec has a driver of its own. They take turns in one thread, and each is told what the others
are using.
"""

import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from tracker.errors import TrackerError
from tracker.git.transport import Unreachable
from tracker.journal.journal import Entry, Listener
from tracker.ledger.attempt import timestamp
from tracker.ledger.usage import total
from tracker.project import Project
from tracker.run import dry_run
from tracker.run.driver import Context
from tracker.run.policy.state import Others
from tracker.run.report import Report
from tracker.run.spec_run import Options, SpecRun
from tracker.status import problems, reviews
from tracker.status.carried import missed_undoing
from tracker.status.snapshot import Snapshot
from tracker.system.flag import Flag
from tracker.watching.watcher import Watcher

# In seconds. A change to the ticket files brings a look at once.
_PICK_UP_AGAIN = 2.0


class Run:
    """Each of `flags` is an option, or overrides a key of `[run]`."""

    def __init__(
        self,
        project: Project,
        specs: Sequence[str] = (),
        typed: Mapping[str, str | None] = {},
        **flags: Any,
    ) -> None:
        """`typed` are the flags that a hint must repeat."""
        own = {name: flags.pop(name) for name in Options._fields & flags.keys()}
        self.project, self._typed = project, typed
        self._options, self._settings = Options(**own), project.rules(**flags)
        self._watcher, self._stop = Watcher(project.repository, refs=False), Flag()
        snapshot, given = project.snapshot(), list[str | None](specs) or [None]
        names = self._unfinished(snapshot) if self._options.all else given
        self._names = tuple({project.spec_to_start(snapshot, name).name: None for name in names})
        self.is_joint = self._options.all or len(self._names) > 1
        self.parts = {name: self._part(snapshot, name) for name in self._names}
        # Of specs that appear later: when to look for them, and why each has not started.
        self._next_pick_up, self._refusals = 0.0, dict[str, str]()

    def plans(self) -> list[dry_run.Plan]:
        snapshot = self.project.snapshot()
        return [part.plan(snapshot, self._names) for part in self.parts.values()]

    def interrupt(self) -> None:
        """Ask the run to stop its workers and return. A signal handler may call this."""
        self._stop.set()
        self._watcher.signal()

    def perform(self, listener: Listener) -> dict[str, Report]:
        """However this ends, no worker or gate is left, and their work is kept."""
        self.project.repository.require_commits()
        with ExitStack() as stack:
            for part in self.parts.values():
                stack.enter_context(part.checked(self._names))
            try:
                with ExitStack() as drivers:
                    for part in self.parts.values():
                        drivers.enter_context(part.opened(listener))
                    drivers.callback(self._wind_down)
                    self._drive(stack, drivers, listener)
                return {name: part.finish() for name, part in self.parts.items()}
            except Unreachable:
                if not self._stop.is_set():
                    raise
                snapshot = self.project.snapshot()
                return {name: part.report(snapshot) for name, part in self.parts.items()}

    def _drive(self, stack: ExitStack, drivers: ExitStack, listener: Listener) -> None:
        # The first workers should not wait for the watcher to start.
        starter = threading.Timer(0.3, self._watcher.watch, [self.project.store.paths])
        drivers.enter_context(closing(self._watcher))
        drivers.callback(starter.join)
        drivers.callback(starter.cancel)
        starter.start()
        seen: object = None
        while not self._stop.is_set():
            for part in self.parts.values():
                part.driver.turn()
            going = [part.driver for part in self.parts.values() if not part.driver.is_over]
            # A spec that had nothing left to do may have, once another has moved.
            tips = [part.state.tip for part in self.parts.values()]
            has_moved, seen = tips != seen, tips
            if not (going or (self.is_joint and has_moved)):
                return
            pause = min((driver.pause for driver in going), default=0)
            is_changed = "changed" in self._watcher.wait(pause)
            for part in self.parts.values():
                if is_changed:
                    part.driver.observer.suspect_files()
                if self.is_joint and (has_moved or is_changed):
                    part.driver.resume()
            is_due = is_changed or time.monotonic() >= self._next_pick_up
            if self._options.all and self._settings.run.wait and is_due:
                self._pick_up(stack, drivers, listener)

    def _pick_up(self, stack: ExitStack, drivers: ExitStack, listener: Listener) -> None:
        """A spec that cannot start yet, as while it is being written, is tried again later."""
        states = [part.state for part in self.parts.values()]
        # A worker that has the checkout holds its lock, and has another branch's tickets there.
        is_lent = any(one.task.needs_checkout for it in states for one in it.active.values())
        if is_lent or all(state.halt for state in states):
            return
        self._next_pick_up = time.monotonic() + _PICK_UP_AGAIN
        snapshot = self.project.snapshot()
        for name in [name for name in self._unfinished(snapshot) if name not in self.parts]:
            part = self._part(snapshot, name)
            try:
                with ExitStack() as trial:
                    trial.enter_context(part.checked([*self.parts, name]))
                    drivers.enter_context(part.opened(listener))
                    stack.push(trial.pop_all())
            except TrackerError as error:
                note = f"{name} cannot start yet: {error.message}"
                if self._refusals.get(name) != note:
                    self._refusals[name] = note
                    listener(Entry(timestamp(time.time()), "note", "", note, None))
            else:
                self.parts[name] = part
                drivers.callback(self._wind_down)

    def _wind_down(self) -> None:
        """Every worker is told to end before any is waited for."""
        for part in self.parts.values():
            part.stop_jobs()

    def _unfinished(self, snapshot: Snapshot) -> list[str]:
        project, settings = self.project, self._settings
        return [
            name
            for name in snapshot.catalog.unasked
            if snapshot.unfinished(name)
            or missed_undoing(snapshot, name)
            or problems.errors(project.store, settings, snapshot, name)
            or (
                name in snapshot.tips
                and reviews.outstanding(
                    project.repository, snapshot, name, bool(settings.run.review)
                )
            )
        ]

    def _part(self, snapshot: Snapshot, name: str) -> SpecRun:
        is_all = self._options.all
        flags = self._settings.remembered(name, self._typed, [] if is_all else [*self._names])
        sources = (lambda _: True) if is_all else self._names.__contains__
        context = Context(self._watcher, self._stop, partial(self._others, name), sources)
        spec = snapshot.catalog.specs[name]
        return SpecRun(self.project, spec, self._settings, self._options, flags, context)

    def _others(self, name: str) -> Others:
        """Workers' threads ask this too."""
        return _sum(part for other, part in [*self.parts.items()] if other != name)


def _sum(parts: Iterable[SpecRun]) -> Others:
    states = [part.state for part in parts]
    return Others(
        [one for state in states for one in state.active.values()],
        total(usage for state in states for usage in state.spent.values()),
    )
