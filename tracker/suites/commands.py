"""The gate and the `setup` for any tree: those that were given, or else those that are found."""

import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from tracker.git.program import git
from tracker.git.repository import Repository
from tracker.settings.schema import RunSettings
from tracker.suites.files import Files, is_inside
from tracker.suites.finding import MAY_MATTER, Suite, find
from tracker.suites.part import Part, in_folder

_LONGEST_FILE = 4 << 20
_INSTALLERS = r"\b(npm|pnpm|yarn|bun|pip\d?|uv|poetry|cargo|go|bundle|composer|dotnet|mix|make)\b"


@lru_cache(4)
def _found_in(repository: Repository) -> dict[str, Suite]:
    """By tree. It is shared, since to find a suite is to read the name of every file."""
    return {}


class Commands:
    def __init__(self, repository: Repository, options: RunSettings) -> None:
        self._repository, self._options = repository, options
        self._found = _found_in(repository)

    def gate(self, commit: str) -> str | None:
        return self._options.gate or self.found(commit).gate

    def setup(self, commit: str) -> str | None:
        """A gate that is found needs its own `setup`, whatever else is to be done first."""
        given, found = self._options.setup, self.found(commit).setup
        if given and found and given != found:
            return f"(\n{given}\n) && {found}"
        return given or (found if given is None else None)

    def found(self, commit: str) -> Suite:
        """Nothing, where a gate has been given or turned off."""
        if self._options.gate is not None:
            return Suite()
        return self._in(self._repository.database.tree_of(commit))

    def has_tests(self, commit: str) -> bool:
        """Of a kind that we know, whatever the gate is."""
        parts = self._in(self._repository.database.tree_of(commit)).parts
        return any(it.kind != "task" for it in parts)

    def left_out(self, commit: str) -> Sequence[str]:
        """A gate that was given is known only where it is a found one, as `init` writes it."""
        given = self._options.gate
        if not given:
            return self.found(commit).left_out
        ends = commit, self._repository.commit("HEAD") or commit
        suite, at_head = (self._in(self._repository.database.tree_of(it)) for it in ends)
        gated = [it for it in suite.parts if it.gate]
        others = [it for it in gated if in_folder(it.folder, it.gate) not in given]
        if len(others) == len(gated) and at_head.gate != given:
            return ()
        named = (f"{it.folder or '.'} (`gate` lacks `{it.gate}`)" for it in others)
        return [*named, *suite.left_out]

    def replaced(self, before: str, after: str) -> Part | None:
        """A part that had a command of its own, and is now left to a task runner's rule."""
        silent = {(it.kind, it.folder) for it in self._in(after).parts if not it.gate}
        own = (it for it in self._in(before).parts if it.gate)
        return next((it for it in own if (it.kind, it.folder) in silent), None)

    def lost(self, before: str, after: str) -> Part | None:
        """A part whose tests a change between two trees has taken away, and not only moved."""
        old, new = self._in(before), self._in(after)
        for part in (it for it in old.parts if it.kind != "task" or len(old.parts) == 1):
            is_kept = any(
                it.kind == part.kind and is_inside(part.folder, it.folder) for it in new.parts
            )
            counts = [sum(it.kind == part.kind for it in suite.parts) for suite in (old, new)]
            # A project may be deleted whole, while others are left to gate the work.
            is_deleted = part.folder and not self._repository.database.entry(after, part.folder)
            is_replaced = part.kind == "task" and new.gate
            if not (is_kept or counts[1] >= counts[0] or (is_deleted and new.gate) or is_replaced):
                return part
        return None

    def _in(self, tree: str) -> Suite:
        if tree not in self._found:
            last = next(reversed(self._found.copy()), None)
            changes = self._repository.database.changes(last, tree) if last else None
            if last and changes and not any(MAY_MATTER.search(path) for path, _ in changes):
                self._found[tree] = self._found[last]
            else:
                paths = git(self._repository.top, "ls-tree", "-rz", "--name-only", tree).items
                self._found[tree] = find(Files(paths, partial(self._repository.read, tree)))
        return self._found[tree]


def in_checkout(top: Path) -> Suite:
    """Of the files that git tracks, and those that it could."""

    def read(path: str) -> bytes | None:
        if not (top / path).is_file():
            return None
        with (top / path).open("rb") as file:
            return file.read(_LONGEST_FILE)

    listed = git(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard").items
    return find(Files(listed, read))


def awaits_a_scaffold(setup: str, exists: Callable[[str], bool]) -> bool:
    """Whether a `setup` is for a project that is not there yet, in a tree that has no manifest."""
    words: list[str] = []
    with suppress(ValueError):
        words = shlex.split(setup)
    paths = (it for it in words if re.fullmatch(r"(\./)?\w[\w/.-]*\.[a-z]\w*|\./[\w/.-]+", it))
    return bool(re.search(_INSTALLERS, setup)) or not all(map(exists, paths))
