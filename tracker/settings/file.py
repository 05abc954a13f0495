"""A checkout's `tracker.toml`, which is checked once for each text that it has."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tracker.errors import FileError
from tracker.settings import FILE
from tracker.system import disk
from tracker.tickets.model import MAX_BYTES, Status

if TYPE_CHECKING:
    from tracker.settings.schema import Settings


class CheckedFile:
    """Making one raises if the file is at fault.

    Listing tickets needs only `roots` and `statuses`, and masking only `copy`. They are cached, so
    that neither loads a parser.
    """

    roots: tuple[str, ...]
    statuses: dict[str, Status]
    copy: tuple[str, ...]

    def __init__(self, path: Path, cache: Path) -> None:
        self._data = _read(path)
        known: Any = disk.recall(cache) if self._data else (b"", (), {}, ())
        if not known or known[0] != self._data:
            known = self._data, self.settings.roots, self.settings.statuses, self.settings.run.copy
            disk.remember(cache, known)
        _, self.roots, self.statuses, self.copy = known

    @cached_property
    def settings(self) -> "Settings":
        from tracker.settings.reading import parse

        return parse(self._data)


def _read(path: Path) -> bytes:
    if not path.exists():
        return b""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise FileError("bad-settings", FILE, 1, "it is over 1 MiB", "Is it the right file?")
    return data
