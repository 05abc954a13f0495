"""A checkout's `tracker.toml`, which is checked once for each text that it has."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tracker.errors import FileError
from tracker.settings import FILE
from tracker.system import disk
from tracker.tickets.model import MAX_BYTES, Status

if TYPE_CHECKING:
    from tracker.settings.schema import Settings


class CheckedFile:
    """Making one raises if the file is at fault.

    Listing tickets needs only `roots` and `statuses`. They are cached, so that it loads no parser.
    """

    roots: tuple[str, ...]
    statuses: dict[str, Status]

    def __init__(self, path: Path, cache: Path) -> None:
        self._data = _read(path)
        text, self.roots, self.statuses = b"", (), {}
        if self._data:
            text, self.roots, self.statuses = disk.recall(cache) or (b"", (), {})
        if text != self._data:
            self.roots, self.statuses = self.settings.roots, self.settings.statuses
            disk.remember(cache, (self._data, self.roots, self.statuses))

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
