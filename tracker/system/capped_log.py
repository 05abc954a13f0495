"""A log file that never grows past a cap. Its middle is what goes."""

from contextlib import suppress
from io import FileIO
from pathlib import Path

from tracker.system import disk

# In bytes: the most that a log holds, and how much of its start and of its end always stays.
CAP = 10_000_000
KEPT = 2_000_000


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
        size = log.seek(0, 2)
        if size > CAP:
            _cut(log, size)
            return True
    return False


def is_cut(text: str) -> bool:
    return len(text) >= KEPT and " bytes are left out here]\n" in text


def _cut(log: FileIO, written: int) -> None:
    log.seek(-KEPT, 2)
    end = log.read()
    log.seek(KEPT)
    log.write(b"\n[%d bytes are left out here]\n%s" % (written - 2 * KEPT, end))
    log.truncate()
