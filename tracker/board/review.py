"""What a review shows of the changes between two commits or trees."""

from collections.abc import Container
from functools import cached_property
from typing import NamedTuple

from tracker.board.changes import FileDiff, by_file, whole_file
from tracker.board.words import Token
from tracker.checks.diff.reading import Reading
from tracker.errors import TrackerError
from tracker.git import patches
from tracker.git.patches import FileChange
from tracker.project import Project

# In bytes.
_LARGEST_WHOLE = 1 << 20


class Changes(NamedTuple):
    """Parts that were asked for at different times fit together if their `version` is the same."""

    version: str
    files: list[FileDiff]


class Tests(NamedTuple):
    added: list[str]
    lost: list[str]


class Review:
    def __init__(self, project: Project, span: tuple[str, str] | None) -> None:
        self._project, self._repository = project, project.repository
        self._trees = [patches.tree_of(project.repository, it) for it in span or ()]
        self._version = " ".join(self._trees)

    def changes(self, wanted: Container[int] | None = None) -> Changes:
        return Changes(self._version, by_file(self._files, self._patch, wanted))

    @cached_property
    def _files(self) -> list[FileChange]:
        return patches.files(self._repository, *self._trees) if self._trees else []

    @cached_property
    def _patch(self) -> str:
        patch = patches.patch(self._repository, *self._trees) if self._trees else ""
        return self._project.secrets.mask(patch)

    def lines(self, place: int, version: str) -> list[list[Token]]:
        """Of the new version of the file at that place among the changes."""
        files = self._files if version == self._version else []
        if place >= len(files):
            raise TrackerError("changed", "these changes are no longer current", "Reload the page.")
        database, path = self._repository.database, files[place].path
        blob = database.file(self._trees[1], path)
        data = database.blob(blob) if blob else b""
        if len(data) > _LARGEST_WHOLE:
            raise TrackerError("limit", f"{path} is over 1 MiB", "Open it in your editor.")
        return whole_file(path, self._project.secrets.mask(data.decode(errors="replace")))

    def tests(self) -> Tests:
        if not self._trees:
            return Tests([], [])
        before, after = self._trees
        reading = Reading(self._repository, before, after, self._project.settings)
        old = reading.old_tests
        lost = (it for it in old.missing if it.is_case and not old.lives_on(it))
        return Tests([*reading.new_tests], [it.name or it.path for it in lost])
