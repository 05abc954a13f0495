"""The state of the work, once at the start and once after each real change."""

import time
import zlib
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from functools import partial
from math import inf
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from tracker import settings
from tracker.errors import FileError, TrackerError
from tracker.journal import reader, stop_requests
from tracker.journal.latest_run import latest
from tracker.project import Project
from tracker.queries.overview import Overview, overview
from tracker.statuses.snapshot import Snapshot
from tracker.tickets import layout
from tracker.tickets.model import MAX_BYTES, Problem
from tracker.watching.watcher import Signal, Watcher

# A save is over after this many seconds of quiet.
_QUIET = 0.12
# A timer stands still while the machine sleeps, and a lease does not.
_LONGEST_TIMER = 60.0
_PULSE = 1.0


class Moment(NamedTuple):
    project: Project
    snapshot: Snapshot
    overview: Overview
    # The step, or the like, that a run has each ticket at.
    stages: dict[str, str]


class Feed:
    """Iterate over it. While the settings are broken the last good ones hold, with a problem."""

    def __init__(
        self, project: Project, spec: str | None = None, *, is_eager: bool = False
    ) -> None:
        """One that `is_eager` gives every look, for a view that shows more than the overview."""
        self._project, self._is_eager = project, is_eager
        self._spec = project.scope(project.snapshot(), spec)
        self._watcher = Watcher(project.repository, refs=True)
        self._settings: list[int | None] | None = None
        self._checksums: dict[Path, tuple[layout.Stamp, int]] = {}

    def stop(self) -> None:
        """End the iteration. Like `repeat`, it is safe in any thread and in a signal handler."""
        self._watcher.signal("stop")

    def repeat(self) -> None:
        """Give the state again, though it has not changed."""
        self._watcher.signal("wake")

    def __iter__(self) -> Iterator[Moment]:
        self._watcher.watch(self._project.store.paths)
        with closing(self._watcher):
            moment, shown, signals = None, None, set[Signal]()
            while "stop" not in signals:
                moment = self._look(moment)
                files = [self._project.store.file(t.view.path) for t in moment.overview.tickets]
                journals = [
                    reader.file_of(self._project.repository, s.spec) for s in moment.overview.specs
                ]
                self._watcher.follow([*files, *journals])
                # A ticket's body is not in the overview, and saving it is a change all the same.
                state = moment.overview, moment.stages, list(map(self._checksum, files))
                if state != shown or "wake" in signals or self._is_eager:
                    shown = state
                    yield moment
                signals = self._wait(moment)

    def _wait(self, moment: Moment) -> set[Signal]:
        """Nothing on disk changes when a run is killed, so its lock is tried now and then."""
        repository, timeout = self._project.repository, _until_expiry(moment)
        live = [it.spec for it in moment.overview.specs if latest(repository, it.spec).is_live]
        deadline = time.monotonic() + (timeout or inf)
        while live and time.monotonic() < deadline:
            signals = self._watcher.wait(_PULSE, _QUIET)
            if (
                signals
                or not self._watcher.is_watching
                or not all(map(partial(stop_requests.is_running, repository), live))
            ):
                return signals
        return self._watcher.wait(0 if live else timeout, _QUIET)

    def _journals(self, snapshot: Snapshot) -> list[Path]:
        specs = {ticket.spec for ticket in snapshot.under_way(self._spec)}
        return [reader.file_of(self._project.repository, spec) for spec in specs]

    def _look(self, last: Moment | None) -> Moment:
        problems = self._reload_settings()
        try:
            snapshot = self._project.snapshot()
            found = overview(self._project, snapshot, self._spec)
        except TrackerError as error:
            if last is None or not self._project.repository.git_dir.is_dir():
                raise
            snapshot, found = last.snapshot, last.overview._replace(problems=[])
            problems.append(_as_problem(error, ".git"))
        journals, running = self._journals(snapshot), {t.id for t in snapshot.under_way(self._spec)}
        doing = {id_: text for id_, text in reader.doing(journals).items() if id_ in running}
        found = found._replace(problems=problems + found.problems, doing=doing)
        return Moment(self._project, snapshot, found, reader.stages(journals))

    def _reload_settings(self) -> list[Problem]:
        checkouts = self._project.top, self._project.repository.home
        now = [self._checksum(top / settings.FILE) for top in checkouts]
        if now == self._settings:
            return []
        try:
            project = Project(self._project.top)
            project.store.named.add(self._project.store.named.paths)
        except TrackerError as error:
            return [_as_problem(error, settings.FILE)]
        self._settings = now
        if project.settings != self._project.settings:
            self._project = project
            self._watcher.watch(project.store.paths)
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


def _until_expiry(moment: Moment) -> float | None:
    """Seconds until the next lease runs out. Nothing on disk changes then."""
    held = (t for t in moment.overview.tickets if t.view.status == "in-progress")
    times = [a.expires for t in held for a in t.attempts if a.expires > moment.snapshot.now]
    left = datetime.fromisoformat(min(times)).timestamp() - time.time() if times else None
    return left and min(max(left, 0) + 0.01, _LONGEST_TIMER)


def _as_problem(error: TrackerError, path: str) -> Problem:
    if isinstance(error, FileError):
        return Problem(error.code, "error", error.path, error.line, f"{error.fault}. {error.hint}")
    return Problem(error.code, "error", path, 1, f"{error.message}. {error.hint}")
