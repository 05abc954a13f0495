"""Hints that the tickets, the settings or the refs may have changed.

One save can be dozens of events, and a save by rename never names the ticket as its source. So
an event carries no information here: whoever hears of one looks again.
"""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver, ObservedWatch
from watchdog.observers.polling import PollingObserver

from tracker import settings
from tracker.git.repository import Repository
from tracker.system import host

# Reading a file is an event too, and looking again would then never end.
_WRITES: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileDeletedEvent),
    *(events.FileMovedEvent, events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent),
]


class FileEvents(events.FileSystemEventHandler):
    """Calls `hint` from a thread of its own. Call `rewatch` before each look."""

    def __init__(
        self, repository: Repository, roots: Iterable[str], hint: Callable[[], None], *, refs: bool
    ) -> None:
        checkouts = {repository.top, repository.home}
        folders = {top / root for top in checkouts for root in roots}
        # A root may be a symlink, and events come from the folder that it leads to.
        folders |= {Path(os.path.realpath(root)) for root in folders}
        self._refs = {repository.common / "refs"} if refs else set()
        self._trees = folders | self._refs
        self._files = {top / settings.FILE for top in checkouts}
        if refs:
            self._files |= {repository.git_dir / "HEAD", repository.common / "packed-refs"}
            self._files |= {
                d / "reftable/tables.list" for d in (repository.git_dir, repository.common)
            }
        # These show a root being made or removed, and those files being replaced.
        self._folders = {p for r in folders for p in r.parents if checkouts & {p, *p.parents}}
        self._folders |= {file.parent for file in self._files}
        self._linked: set[Path] = set()
        self._hint = hint
        self._watches: dict[Path, ObservedWatch] = {}
        self._stale: set[Path] = set()
        # By whether it watches all that is below a folder.
        self._observers: dict[bool, BaseObserver] = dict.fromkeys((True, False), Observer())
        if not host.can_watch_one_folder():
            self._observers[False] = PollingObserver(timeout=0.5)
        for observer in {*self._observers.values()}:
            observer.start()
        self.rewatch()

    def rewatch(self) -> None:
        """Watch the folders that exist now. A watch goes silent once its folder is removed."""
        for folder in self._folders | self._trees:
            is_tree = folder in self._trees
            if folder in self._watches and (folder in self._stale or not folder.is_dir()):
                self._stale.discard(folder)
                with suppress(KeyError):
                    self._observers[is_tree].unschedule(self._watches.pop(folder))
            if folder not in self._watches and folder.is_dir():
                with suppress(FileNotFoundError, NotADirectoryError):
                    self._watches[folder] = self._observers[is_tree].schedule(
                        self, str(folder), recursive=is_tree, event_filter=_WRITES
                    )

    def follow(self, files: Iterable[Path]) -> None:
        """Also watch where these files really lie, since a symlink can lead out of the roots."""
        folders = {Path(os.path.realpath(f)).parent if f.is_symlink() else f.parent for f in files}
        real = {Path(os.path.realpath(folder)) for folder in folders}
        if new := {f for f in real - self._linked if self._trees.isdisjoint([f, *f.parents])}:
            self._linked = self._linked | new
            self._folders = self._folders | new
            self._hint()  # They may have changed since they were read.

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [Path(os.fsdecode(path)) for path in (event.src_path, event.dest_path) if path]
        if event.is_directory:
            watched = self._folders | self._trees
            self._stale.update(f for f in watched for path in paths if f.is_relative_to(path))
        if any(self._matters(path, event.is_directory) for path in paths):
            self._hint()

    def close(self) -> None:
        for observer in {*self._observers.values()}:
            observer.stop()
            observer.join()

    def _matters(self, path: Path, is_folder: bool) -> bool:
        """Whether a change may affect tickets, settings or refs. Swap files and locks do not."""
        if path in self._files or any(tree.is_relative_to(path) for tree in self._trees):
            return True
        if self._refs.intersection(path.parents):
            return not is_folder and path.suffix != ".lock"
        may_matter = is_folder or path.suffix.lower() in (".md", ".markdown", ".json", ".jsonl", "")
        is_watched = path.parent in self._linked or not self._trees.isdisjoint(path.parents)
        return may_matter and is_watched
