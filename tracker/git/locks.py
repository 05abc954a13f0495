"""Git's `.lock` files: waiting for a live one, and removing a dead one."""

import shlex
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from dulwich.file import FileLocked

from tracker.errors import TrackerError

_T = TypeVar("_T")
PATIENCE = 5.0


def patiently(write: Callable[[], _T], lock: Path) -> _T:
    """Write what another git may have locked, in a folder that `git gc` may remove meanwhile."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return write()
        except (FileLocked, FileNotFoundError) as error:
            if time.monotonic() > deadline and not _removed_if_empty(lock):
                hint = f"If no git is running: `rm {shlex.quote(str(lock))}`."
                raise TrackerError("ref-locked", f"{lock} is in the way", hint) from error
            time.sleep(0.01)
        except OSError as error:
            _abort_files(error)
            raise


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


def _abort_files(error: OSError) -> None:
    """When dulwich cannot flush a lock, as on a full disk, it keeps it until it is collected.

    By then the lock may be another's. The first `abort` fails to flush too, and the second works.
    """
    owners = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
    for abort in 2 * [
        owner.abort for owner in owners if owner is not None and hasattr(owner, "abort")
    ]:
        with suppress(OSError):
            abort()


def _removed_if_empty(lock: Path) -> bool:
    """A writer fills its lock at once, so one that stays empty is from a write that failed."""
    with suppress(OSError):
        if not (found := lock.stat()).st_size and time.time() - found.st_mtime >= PATIENCE - 1:
            lock.unlink()
            return True
    return False
