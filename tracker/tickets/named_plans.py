"""The plans that a person has named by their paths, so that their tickets' ids work afterwards."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tracker.system import disk


class NamedPlans:
    """The plans that have been named.

    `paths` are read now: those that have been started, and those that this command names.
    """

    def __init__(self, file: Path) -> None:
        self._file = file
        # For each path, whether work on it has been started.
        self.known: dict[str, bool] = {}
        with suppress(OSError):
            for line in file.read_text("utf-8", "surrogateescape").splitlines():
                self.known[line[2:]] = line[:1] == "+"
        self.paths = [path for path, is_started in self.known.items() if is_started]

    def add(self, paths: Iterable[str], *, is_started: bool = False) -> None:
        paths = list(paths)
        self.paths = list(dict.fromkeys([*self.paths, *paths]))
        known = NamedPlans(self._file).known
        self.known = known | {path: is_started or known.get(path, False) for path in paths}
        lines = "".join(f"{'+' if it else '-'} {path}\n" for path, it in self.known.items())
        with suppress(OSError):
            if self.known != known:
                disk.replace(self._file, lines.encode(errors="surrogateescape"), durable=False)
