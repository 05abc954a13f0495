"""The state of the work, once at the start and once after each real change."""

import re
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from queue import Empty, SimpleQueue
from stat import S_ISREG
from typing import Literal, NamedTuple

from tracker import settings
from tracker.errors import TrackerError
from tracker.project import Project
from tracker.queries.overview import Overview, overview
from tracker.statuses.snapshot import Snapshot
from tracker.statuses.watcher import Watcher
from tracker.tickets import layout
from tracker.tickets.document import MAX_BYTES
from tracker.tickets.model import Problem

# In seconds: a save is over after this much quiet, and endless events delay a look this long.
_QUIET = 0.12
_LONGEST_DELAY = 1.0
# A timer stands still while the machine sleeps, and a lease does not.
_LONGEST_TIMER = 60.0

_Signal = Literal["look", "repeat", "stop"]


class Moment(NamedTuple):
    project: Project
    snapshot: Snapshot
    overview: Overview


class Feed:
    """Iterate over it. While the settings are broken the last good ones hold, with a problem."""

    def __init__(self, project: Project, spec: str | None = None) -> None:
        self._project = project
        self._spec = project.scope(project.snapshot(), spec)
        self._signals: SimpleQueue[_Signal] = SimpleQueue()
        self._settings: list[int | None] | None = None
        self._checksums: dict[Path, tuple[layout.Stamp, int]] = {}

    def stop(self) -> None:
        """End the iteration. Like `repeat`, it is safe in any thread and in a signal handler."""
        self._signals.put("stop")

    def repeat(self) -> None:
        """Give the state again, though it has not changed."""
        self._signals.put("repeat")

    def __iter__(self) -> Iterator[Moment]:
        self._watcher = self._watch(self._project)
        try:
            moment, shown, signals = None, None, set[_Signal]()
            while "stop" not in signals:
                moment = self._look(moment)
                files = [self._project.store.file(t.view.path) for t in moment.overview.tickets]
                self._watcher.follow(files)
                # A ticket's body is not in the overview, and saving it is a change all the same.
                state = moment.overview, list(map(self._checksum, files))
                if state != shown or "repeat" in signals:
                    shown = state
                    yield moment
                signals = self._wait(_next_expiry(moment))
        finally:
            self._watcher.close()

    def _watch(self, project: Project) -> Watcher:
        return Watcher(project, lambda: self._signals.put("look"))

    def _wait(self, expiry: float | None) -> set[_Signal]:
        signals: set[_Signal] = set()
        with suppress(Empty):
            timer = expiry and min(max(expiry - time.time(), 0) + 0.01, _LONGEST_TIMER)
            signals.add(self._signals.get(timeout=timer))
            deadline = time.monotonic() + _LONGEST_DELAY
            while "stop" not in signals and time.monotonic() < deadline:
                signals.add(self._signals.get(timeout=_QUIET))
        return signals

    def _look(self, last: Moment | None) -> Moment:
        self._watcher.aim()
        problems = self._reload_settings()
        try:
            snapshot = self._project.snapshot()
            found = overview(self._project, snapshot, self._spec)
        except TrackerError as error:
            if last is None or not self._project.repository.git_dir.is_dir():
                raise
            snapshot, found = last.snapshot, last.overview._replace(problems=[])
            problems.append(_as_problem(error, ".git"))
        return Moment(self._project, snapshot, found._replace(problems=problems + found.problems))

    def _reload_settings(self) -> list[Problem]:
        checkouts = self._project.top, self._project.repository.home
        now = [self._checksum(top / settings.FILE) for top in checkouts]
        if now == self._settings:
            return []
        try:
            project = Project(self._project.top)
        except TrackerError as error:
            return [_as_problem(error, settings.FILE)]
        self._settings = now
        if project.settings != self._project.settings:
            old, self._watcher, self._project = self._watcher, self._watch(project), project
            old.close()
        return []

    def _checksum(self, file: Path) -> int | None:
        try:
            about = file.stat()
            stamp = layout.stamp(about, time.time_ns())
            if not S_ISREG(about.st_mode):
                return None  # Opening a pipe would wait for ever.
            if not stamp or self._checksums.get(file, (None,))[0] != stamp:
                with file.open("rb") as stream:
                    self._checksums[file] = stamp, zlib.crc32(stream.read(MAX_BYTES))
        except OSError:
            return None
        return self._checksums[file][1]


def _next_expiry(moment: Moment) -> float | None:
    """When the next lease runs out. Nothing on disk changes then."""
    held = (t for t in moment.overview.tickets if t.view.status == "in-progress")
    times = [a.expires for t in held for a in t.attempts if a.expires > moment.snapshot.now]
    return datetime.fromisoformat(min(times)).timestamp() if times else None


def _as_problem(error: TrackerError, path: str) -> Problem:
    cause = error.message.removeprefix(path).lstrip(": ").removeprefix("is ")
    line = re.search(r"at line (\d+)", cause)
    return Problem(error.code, "error", path, int(line[1]) if line else 1, f"{cause}. {error.hint}")
