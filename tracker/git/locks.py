"""Git's `.lock` files: holding one, waiting for a live one, and removing a dead one."""

import os
import shlex
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar

from tracker.errors import TrackerError

_T = TypeVar("_T")
PATIENCE = 5.0


class Locked(Exception):
    """Another writer holds the lock."""


class LockFile:
    """Replaces a file as git does: create `FILE.lock`, write to it, and rename it over the file.

    Leaving the `with` block without `commit` removes the lock. dulwich's own does not when the disk
    is full: it removes the lock when it is collected, and by then that may be another writer's.
    """

    def __init__(self, file: Path, mode: int = 0o644) -> None:
        self.path = Path(f"{file}.lock")
        self._file = file
        self._mode = mode
        self._is_committed = False

    def __enter__(self) -> Self:
        try:
            descriptor = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, self._mode)
        except FileExistsError as error:
            raise Locked(self.path) from error
        self._content = os.fdopen(descriptor, "wb")
        return self

    def write(self, data: bytes, *, durable: bool) -> None:
        """Write the whole of the new content. A full disk raises here."""
        with self._content:
            self._content.write(data)
            self._content.flush()
            if durable:
                os.fsync(self._content.fileno())

    def commit(self) -> None:
        self.path.replace(self._file)
        self._is_committed = True

    def __exit__(self, *_: object) -> None:
        self._content.close()
        if not self._is_committed:
            self.path.unlink(missing_ok=True)


def patiently(write: Callable[[], _T], lock: Path) -> _T:
    """Write what another git may have locked, in a folder that `git gc` may remove meanwhile."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return write()
        except (Locked, FileNotFoundError) as error:
            if time.monotonic() > deadline and not _removed_if_empty(lock):
                hint = f"If no git is running: `rm {shlex.quote(str(lock))}`."
                raise TrackerError("ref-locked", f"{lock} is in the way", hint) from error
            time.sleep(0.01)


def remove_dead_lock(lock: Path) -> None:
    if lock.exists():
        # Should its holder be alive after all, this is long enough for it to finish.
        time.sleep(0.1)
        lock.unlink(missing_ok=True)


def stale_locks(common: Path) -> list[Path]:
    """The locks on refs and on the index that stay as they are for longer than a git holds one."""

    def found() -> set[tuple[Path, int]]:
        locks = set()
        for pattern in ("refs/**/*.lock", "reftable/*.lock", "packed-refs.lock", "index.lock"):
            for lock in common.glob(pattern):
                with suppress(FileNotFoundError):
                    locks.add((lock, lock.stat().st_mtime_ns))
        return locks

    if before := found():
        time.sleep(1)
    return sorted(lock for lock, _ in before & found())


def _removed_if_empty(lock: Path) -> bool:
    """Remove a lock that has stayed empty, which a failed write left. Says whether it did."""
    with suppress(OSError):
        found = lock.stat()
        if not found.st_size and time.time() - found.st_mtime >= PATIENCE - 1:
            lock.unlink()
            return True
    return False
