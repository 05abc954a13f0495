"""The output of workers and gates, which lies in git's directory."""

import os
from contextlib import suppress
from io import FileIO
from pathlib import Path

from tracker import disk
from tracker.git.names import safe, safe_path
from tracker.git.repository import Repository

# In bytes: the most that a log holds, and how much of its start and of its end always stays.
CAP, KEPT = 10_000_000, 2_000_000


class Writer:
    """Starts a log afresh, and keeps it under the cap. What a full disk cannot take is dropped."""

    def __init__(self, path: Path) -> None:
        disk.make_folder(path.parent)
        self._file = path.open("w+b", buffering=0)
        self._written = 0

    def write(self, data: bytes) -> None:
        with suppress(OSError):
            self._written += self._file.write(data)
            if self._file.tell() > CAP:
                _cut(self._file, self._written)

    def close(self) -> None:
        self._file.close()


def cap(path: Path) -> bool:
    """Cut a log that nobody is writing down to size, and say whether it was over."""
    with suppress(OSError), path.open("r+b", buffering=0) as log:
        if (size := log.seek(0, 2)) > CAP:
            _cut(log, size)
            return True
    return False


def oversized(repository: Repository) -> list[Path]:
    """Only version 0.1.0 can have left these."""
    return [log for log in repository.local.glob("logs/*/*/*") if os.path.getsize(log) > 2 * CAP]


def _cut(log: FileIO, written: int) -> None:
    log.seek(-KEPT, 2)
    end = log.read()
    log.seek(KEPT)
    log.write(b"\n[%d bytes are left out here]\n%s" % (written - 2 * KEPT, end))
    log.truncate()


def folder(repository: Repository, name: str) -> Path:
    """For a spec, or for one of its tickets."""
    return repository.local / "logs" / safe_path(name)


def file(repository: Repository, ticket: str, attempt: int, stage: str) -> Path:
    return folder(repository, ticket) / f"{attempt}-{safe(stage)}.log"


def of_attempt(repository: Repository, ticket: str, attempt: int) -> list[Path]:
    """In the order that they were last written."""
    found = folder(repository, ticket).glob(f"{attempt}-*.log")
    return sorted(found, key=lambda path: path.stat().st_mtime_ns)


def last_output(repository: Repository, ticket: str, attempt: int) -> str:
    return next(filter(None, map(tail, reversed(of_attempt(repository, ticket, attempt)))), "")


def tail(path: Path, limit: int = 4000) -> str:
    """The end of a log of any size: about `limit` bytes, from the start of a line."""
    try:
        with path.open("rb") as log:
            skipped = log.seek(max(0, log.seek(0, 2) - limit))
            text = log.read(limit).decode(errors="replace").replace("\0", "").rstrip()
    except OSError:
        return ""
    return (text.partition("\n")[2] or text) if skipped else text


def excerpt(log: Path) -> str:
    return f"The end of the output follows. Its log is {log}\n\n{tail(log)}"
