"""Taking a spec for one run, and mending what a killed one left."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tracker import disk
from tracker.attempts.lifecycle import Lifecycle
from tracker.errors import Refused
from tracker.git.repository import Repository
from tracker.ledger.store import Ledger
from tracker.worktrees.pool import left_by
from tracker.worktrees.workspace import retire_all


@contextmanager
def sole_run(repository: Repository, spec: str) -> Iterator[None]:
    """While this is held, any other run of the spec in this repository is dead."""
    with ExitStack() as stack:
        try:
            stack.enter_context(disk.locked(repository.lock(f"run-{spec}"), timeout=0.2))
        except TimeoutError:
            message = f"a run of {spec} is already active in this repository"
            raise Refused("run-active", message, "Follow it with `tracker watch`.") from None
        yield


def runner_names(ledger: Ledger) -> tuple[str, str]:
    """What this clone's runs go by, alone and shared: machines from one image look the same."""
    file = ledger.repository.local / "clone"
    if not file.exists():
        disk.replace(file, os.urandom(4).hex().encode(), durable=False)
    return f"run@{ledger.clone}", f"run@{ledger.clone}-{file.read_text('ascii')}"


def recover(lifecycle: Lifecycle, spec: str) -> list[Path]:
    """Save the work of a dead run and free its tickets, at once. Hold `sole_run` for this."""
    repository = lifecycle.repository
    repository.database.unlock_objects()
    removed = retire_all(repository, left_by(repository, spec, "run"))
    lifecycle.catch_up(lifecycle.project.snapshot(), spec)
    lifecycle.release_dead(spec, runner_names(lifecycle.ledger))
    return removed
