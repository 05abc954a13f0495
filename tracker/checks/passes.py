"""The trees on which a gate has passed on this machine, so that none is gated twice."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tracker.git.repository import Repository
from tracker.system import disk


def folder(repository: Repository) -> Path:
    return repository.local / "cache" / "passes"


class Passes:
    """What is known of one commit's tree, under one gate."""

    def __init__(self, repository: Repository, commit: str, commands: Sequence[object]) -> None:
        key = repository.database.tree_of(commit), *commands
        self._file = folder(repository) / hashlib.sha256(json.dumps(key).encode()).hexdigest()

    def recall(self, ticket: str | None) -> int:
        """The run of the gate at which it passed, counted from 1. 0 if it is not known to.

        A gate may test only the ticket that it is told of, so a ticket needs a pass of its own.
        """
        with suppress(OSError, ValueError):
            runs, _, passed_for = self._file.read_text("utf-8").partition(" ")
            return int(runs) if ticket in (None, passed_for) else 0
        return 0

    def remember(self, task: str, runs: int) -> None:
        with suppress(OSError):
            disk.replace(self._file, f"{runs} {task}".encode(errors="replace"), durable=False)

    def forget(self) -> None:
        self._file.unlink(missing_ok=True)
