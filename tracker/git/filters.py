"""Files in commits as a checkout would have them, through a filter such as git-crypt's."""

from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path

from tracker.git.program import git


class ContentFilters:
    """Runs files through git's clean and smudge filters.

    Only the `filter` attribute counts. A file's line ends stay as the commit has them.
    """

    def __init__(self, top: Path) -> None:
        self._top = top
        self.apply_to = cache(self._apply_to)

    def smudged(self, path: str, blob: str) -> bytes:
        return git(self._top, "cat-file", "--filters", f"--path={path}", blob).data

    def cleaned(self, files: Mapping[str, bytes | None]) -> dict[str, bytes | None]:
        """Each file as git would store it."""
        due = {path: data for path, data in files.items() if data and self.apply_to(path)}
        return {**files, **{path: self._cleaned(path, data) for path, data in due.items()}}

    def added_again(self, path: str, blob: str) -> str:
        """The id that a blob's own bytes would get under today's attributes."""
        data = git(self._top, "cat-file", "blob", blob).data
        return git(self._top, "hash-object", f"--path={path}", "--stdin", stdin=data, ok=None).text

    def _cleaned(self, path: str, data: bytes) -> bytes:
        blob = git(self._top, "hash-object", "-w", f"--path={path}", "--stdin", stdin=data).text
        return git(self._top, "cat-file", "blob", blob).data

    def _apply_to(self, path: str) -> bool:
        if not self._defined:
            return False
        found = git(self._top, "check-attr", "-z", "filter", "--", path, ok=None).items
        return bool(found) and found[-1] in self._defined

    @cached_property
    def _defined(self) -> set[str]:
        keys = git(self._top, "config", "-z", "--name-only", "--get-regexp", r"^filter\.", ok=None)
        return {key.partition(".")[2].rpartition(".")[0] for key in keys.items}
