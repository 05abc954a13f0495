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
        # For each path: `-`, or `*` once work on it has been started. `+` is for one that was
        # started while conductor's plans were plain checklists, and so had other names.
        self.known: dict[str, str] = {}
        with suppress(OSError):
            for line in file.read_text("utf-8", "surrogateescape").splitlines():
                self.known[line[2:]] = line[:1]
        self.paths = [path for path, sign in self.known.items() if sign != "-"]

    @property
    def checklists(self) -> list[str]:
        return [path for path, sign in self.known.items() if sign == "+"]

    def add(self, paths: Iterable[str], *, is_started: bool = False) -> None:
        paths = list(paths)
        self.paths = list(dict.fromkeys([*self.paths, *paths]))
        known = NamedPlans(self._file).known
        new = (path for path in paths if known.get(path, "-") == "-")
        self.known = known | dict.fromkeys(new, "*" if is_started else "-")
        lines = "".join(f"{sign} {path}\n" for path, sign in self.known.items())
        with suppress(OSError):
            if self.known != known:
                disk.replace(self._file, lines.encode(errors="surrogateescape"), durable=False)
