"""The result that a run's worker leaves in a file, where its sandbox keeps it from the ledger."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tracker import folders
from tracker.ledger.attempt import RESULTS, AttemptId, Result
from tracker.ledger.attempts import Attempts
from tracker.system import disk


def leave(
    attempts: Attempts,
    of: AttemptId,
    result: Result,
    note: str | None,
    left: Sequence[str],
    is_red: bool,
) -> None:
    disk.replace(_file(attempts, of), json.dumps([result, note, left, is_red]).encode())


def collect(attempts: Attempts, of: AttemptId) -> None:
    """Record the result, if one was left."""
    file = _file(attempts, of)
    with suppress(FileNotFoundError, ValueError, TypeError):
        result, note, left, is_red = json.loads(file.read_bytes())
        if result in RESULTS:
            attempts.declare(of, tuple(map(str, left)), bool(is_red))
            attempts.finish(of, result, None if note is None else str(note))
        file.unlink()


def _file(attempts: Attempts, of: AttemptId) -> Path:
    token = attempts.holder(of).lease.token
    return folders.brief(attempts.ledger.repository, of.task) / f"result-{token}.json"
