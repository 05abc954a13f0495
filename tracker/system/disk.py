"""Writes that a kill cannot tear, and locks that a kill cannot leave behind."""

import errno
import marshal
import os
import stat
import sys
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

# Raise this whenever a cached value, or the way that it is computed, changes.
_CACHE_FORMAT = f"10 {sys.implementation.cache_tag}\n".encode()
_ROOM = 1 << 16
_TURNS: dict[Path, threading.Lock] = {}


def replace(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Give `path` new content atomically, and keep its mode."""
    make_folder(path.parent)
    draft = path.with_name(f".tracker-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            share(draft)
            with suppress(FileNotFoundError):
                os.fchmod(file.fileno(), path.stat().st_mode)
            if durable:
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def make_folder(path: Path) -> None:
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(exist_ok=True)
        share(path)


def share(path: Path) -> None:
    """Let the group write a path, if its folder is a group's, as after `git init --shared`."""
    shared = stat.S_ISGID | stat.S_IWGRP
    with suppress(OSError):
        if path.parent.stat().st_mode & shared == shared:
            path.chmod(path.stat().st_mode | (0o2070 if path.is_dir() else 0o060))


def require_room(*folders: Path) -> None:
    """Raise if a folder's disk is full. A program there may have failed, or cut a file short."""
    for folder in filter(os.path.exists, folders):
        disk = os.statvfs(folder)
        blocks, files = (
            (disk.f_bavail, disk.f_favail) if os.geteuid() else (disk.f_bfree, disk.f_ffree)
        )
        # Some file systems give no figures.
        if (disk.f_blocks and blocks * disk.f_frsize < _ROOM) or (disk.f_files and not files):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))


@contextmanager
def locked(path: Path, timeout: float = -1) -> Iterator[None]:
    """Hold a lock that the kernel releases when the process dies. May raise `TimeoutError`."""
    from filelock import FileLock

    make_folder(path.parent)
    # Threads queue for their turn, where processes have to poll.
    turn = _TURNS.setdefault(path, threading.Lock()) if timeout < 0 else nullcontext()
    with turn, FileLock(path).acquire(timeout=timeout, poll_interval=0.005):
        share(path)
        yield


def is_locked(path: Path) -> bool:
    """Whether a live process holds the lock."""
    with suppress(TimeoutError), locked(path, timeout=0):
        return False
    return True


def recall(path: Path) -> Any:
    """What `remember` stored, or None if it is missing, damaged or from another version."""
    try:
        data = memoryview(path.read_bytes())
    except OSError:
        return None
    return marshal.loads(data[4:]) if data[:4] == _checksum(data[4:]) else None


def remember(path: Path, value: Any) -> None:
    """Cache a value made of built-in types. A cache that cannot be written is no loss."""
    data = marshal.dumps(value)
    with suppress(OSError):
        replace(path, _checksum(data) + data, durable=False)


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data, zlib.crc32(_CACHE_FORMAT)).to_bytes(4)


def digest(value: Any) -> bytes:
    """Bytes that are equal exactly when two values of built-in types are."""
    # Later marshal versions record which objects are shared, and that varies between runs.
    return marshal.dumps(value, 2)
