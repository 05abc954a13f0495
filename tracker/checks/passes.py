"""The trees on which a gate has passed on this machine, with their results."""

import hashlib
import json
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tracker.checks.results.model import Results
from tracker.git.repository import Repository
from tracker.system import disk


class Gated(NamedTuple):
    """How the gate last went on a tree, and for which task."""

    task: str
    # Why it failed. Empty if it passed.
    complaint: str
    results: Results
    # If it passed only on a repeat, the tests that had failed. That may be none.
    flaky: list[str] | None = None
    in_setup: bool = False

    @property
    def has_broken(self) -> bool:
        """Whether it failed in some other way than by its own exit."""
        return bool(self.complaint) and not self.complaint.startswith("the gate exited")


def folder(repository: Repository) -> Path:
    return repository.local / "cache" / "passes"


class Passes:
    """What is known of one commit's tree, under one gate."""

    def __init__(self, repository: Repository, commit: str, commands: Sequence[object]) -> None:
        key = repository.database.tree_of(commit), *commands
        self.key = hashlib.sha256(json.dumps(key).encode()).hexdigest()
        self._file = folder(repository) / self.key

    def recall(self) -> Gated | None:
        with suppress(OSError, ValueError, zlib.error):
            gated = Gated(*json.loads(zlib.decompress(self._file.read_bytes())))
            return gated._replace(results=Results(*gated.results))
        return None

    def remember(self, gated: Gated) -> None:
        with suppress(OSError):
            disk.replace(self._file, zlib.compress(json.dumps(gated).encode(), 1), durable=False)

    def forget(self) -> None:
        self._file.unlink(missing_ok=True)
