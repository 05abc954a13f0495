"""The files of a change, read when first needed and within a limit."""

from functools import cached_property

from tracker.git import diffs
from tracker.git.repository import Repository

LARGE = 5_000_000
# What one change may have read, in bytes. Opening a file counts as `_OPENING` more.
_ALLOWANCE = 48_000_000
_OPENING = 2_000


class Reader:
    def __init__(self, repository: Repository, allowance: int = _ALLOWANCE) -> None:
        self._repository = repository
        self._left = allowance
        self._sizes: dict[str, int] = {}
        self.unread: set[str] = set()

    def size(self, blob: str | None) -> int:
        if blob and blob not in self._sizes:
            self._sizes[blob] = diffs.size(self._repository, blob)
        return self._sizes[blob] if blob else 0

    def text(self, path: str, blob: str | None) -> str:
        """A blob's text. Empty for a file that is missing, large or beyond the allowance."""
        if not blob or self.size(blob) > LARGE or not self.afford(path, self.size(blob) + _OPENING):
            return ""
        data = self._repository.database.blob(blob)
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):
            return data.decode("utf-16", "replace").replace("\r\n", "\n")
        # Binary. One NUL is not enough, or it would hide a source file from every check.
        if data.count(b"\0", 0, 8000) > 8:
            return ""
        return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")

    def anything(self, path: str, blob: str | None) -> str:
        """Whatever text there is in a blob of any kind, within the allowance."""
        if not blob or not self.afford(path, self.size(blob) + _OPENING):
            return ""
        return self._repository.database.blob(blob).decode(errors="replace")

    def afford(self, path: str, cost: int) -> bool:
        if cost > self._left:
            self.unread.add(path)
            return False
        self._left -= cost
        return True


class ChangedFile:
    def __init__(self, difference: diffs.Difference, reader: Reader) -> None:
        self.path, self.old_blob, self.new_blob = difference
        self.reader = reader

    @cached_property
    def old(self) -> str:
        return self.reader.text(self.path, self.old_blob)

    @cached_property
    def new(self) -> str:
        return self.reader.text(self.path, self.new_blob)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
