"""A task's logs, and pages of one. A page holds whole lines, so pages never have to be redrawn."""

import zlib
from pathlib import Path
from typing import BinaryIO, NamedTuple

from tracker import logs
from tracker.git.repository import Repository

PAGE = 100_000
_SEAM = 1000
# The bytes that continue a character in UTF-8.
_CONTINUING = bytes(range(0x80, 0xC0))


class LogFile(NamedTuple):
    """The log of one stage of an attempt.

    `is_conversation` if it was made from an agent's events. `version` changes as it does.
    """

    task: str
    attempt: int
    stage: str
    size: int
    is_conversation: bool
    version: str


class LogPage(NamedTuple):
    """The bytes from `start` to `end`. `rest` is a last line that has not been ended yet.

    `seams` are checksums of what comes before each of the two. A log may be cut to size or begun
    again, so a page follows another only if their seams agree.
    """

    start: int
    end: int
    size: int
    seams: tuple[int, int]
    text: str
    rest: str


def logs_of(repository: Repository, task: str) -> dict[LogFile, Path]:
    """A task's logs and their files, oldest first."""
    found = {}
    for file in logs.folder(repository, task).glob("[0-9]*-*.log"):
        number, _, stage = file.stem.partition("-")
        try:
            about = file.stat()
            is_conversation = file.with_suffix(".jsonl").exists()
            version = f"{about.st_size} {about.st_mtime_ns}"
            log = LogFile(task, int(number), stage, about.st_size, is_conversation, version)
        except (OSError, ValueError):
            continue
        found[log.attempt, about.st_mtime_ns, stage] = log, file
    return dict(found[key] for key in sorted(found))


def page(file: Path, start: int | None = None, end: int | None = None) -> LogPage:
    """The page from `start` on, or the one before `end`, or else the last."""
    with file.open("rb") as log:
        size = log.seek(0, 2)
        limit = min(size, size if end is None else end)
        at = log.seek(max(0, limit - PAGE) if start is None else min(start, size))
        data = log.read(min(PAGE, limit - at))
        # A line that is longer than a page is cut, but between two characters.
        if start is None and at:
            cut = data.find(b"\n", 0, PAGE // 2) + 1 or 3 - len(data[:3].lstrip(_CONTINUING))
            at = at + cut
            data = data[cut:]
        whole = len(data) if end is not None else data.rfind(b"\n") + 1
        if not whole and len(data) == PAGE:
            whole = len(data[:-4] + data[-4:].rstrip(_CONTINUING)) - 1
        rest = data[whole:] if at + len(data) == size else b""
        text, last = (logs.plain(it.decode(errors="replace")) for it in (data[:whole], rest))
        return LogPage(at, at + whole, size, (_seam(log, at), _seam(log, at + whole)), text, last)


def _seam(log: BinaryIO, at: int) -> int:
    return zlib.crc32(log.read(at - log.seek(max(0, at - _SEAM))))
