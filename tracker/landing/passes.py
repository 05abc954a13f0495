"""The trees on which a gate has passed on this machine, so that none is gated twice."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from tracker import disk
from tracker.git.repository import Repository
from tracker.settings import RunSettings


def folder(repository: Repository) -> Path:
    return repository.local / "cache" / "passes"


def recall(repository: Repository, options: RunSettings, commit: str) -> int:
    """The run of the gate at which it passed, counted from 1. 0 if it is not known to."""
    with suppress(OSError, ValueError):
        return int(_file(repository, options, commit).read_bytes())
    return 0


def remember(repository: Repository, options: RunSettings, commit: str, runs: int) -> None:
    with suppress(OSError):
        disk.replace(_file(repository, options, commit), b"%d" % runs, durable=False)


def forget(repository: Repository, options: RunSettings, commit: str) -> None:
    _file(repository, options, commit).unlink(missing_ok=True)


def _file(repository: Repository, options: RunSettings, commit: str) -> Path:
    facts = repository.database.tree_of(commit), options.gate, options.setup, options.copy
    return folder(repository) / hashlib.sha256(json.dumps(facts).encode()).hexdigest()
