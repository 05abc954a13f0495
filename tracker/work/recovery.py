"""Taking a spec for one run, and mending what a killed one left."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tracker.edits.in_place import close_untracked, reopen_untracked
from tracker.errors import Refused
from tracker.git.names import safe
from tracker.git.repository import Repository
from tracker.journal import stop_requests
from tracker.landing.lander import QUEUED
from tracker.landing.tip import Tip
from tracker.ledger.attempt import Attempt, Ending
from tracker.ledger.attempts import Attempts
from tracker.ledger.store import Ledger
from tracker.project import Project
from tracker.statuses.carried import landing_of
from tracker.statuses.snapshot import Snapshot
from tracker.system import disk
from tracker.worktrees.left import left_by
from tracker.worktrees.workspace import retire_all


@contextmanager
def sole_run(repository: Repository, spec: str) -> Iterator[None]:
    """While this is held, any other run of the spec in this repository is dead."""
    # One that has been told to stop at once will be gone in a moment.
    patience = 30 if stop_requests.asked(repository, spec) == "now" else 0.2
    with ExitStack() as stack:
        try:
            stack.enter_context(disk.locked(repository.lock(f"run-{spec}"), timeout=patience))
        except TimeoutError:
            message = f"a run of {spec} is already active in this repository"
            raise Refused("run-active", message, "Follow it with `tracker watch`.") from None
        yield


def runner_names(ledger: Ledger) -> list[str]:
    """What this clone's runs go by, alone and shared: machines from one image look the same.

    After those two come the lone runs of the repositories that this is a copy of.
    """
    file, identity = ledger.repository.local / "clone", ledger.repository.identity
    if not file.exists():
        disk.replace(file, os.urandom(4).hex().encode(), durable=False)
    shared = f"{identity.clone}-{file.read_text('ascii')}"
    return [f"run@{name}" for name in (identity.clone, shared, *identity.originals)]


def recover(
    project: Project, attempts: Attempts, spec: str, look: Callable[[], Snapshot]
) -> list[Path]:
    """Save the work of a dead run and free its tickets, at once. Hold `sole_run` for this."""
    repository = project.repository
    repository.database.unlock_objects()
    for tree in left_by(repository, spec, "ticket"):
        if tree.is_managed and tree.is_whole:
            tree.link(repository)
    left, record = left_by(repository, spec, "run"), attempts.ledger.read().spec(spec)
    if left and record and repository.tip(record.branch):
        Tip(repository, spec, record.branch).read()
    removed = retire_all(repository, left)
    repository.database.delete(repository.refs(f"{QUEUED}{safe(spec)}/run"))
    follow_the_branch(project, attempts, look(), spec)
    attempts.release_dead(spec, runner_names(attempts.ledger))
    return removed


def follow_the_branch(project: Project, attempts: Attempts, snapshot: Snapshot, spec: str) -> None:
    """The branch is the truth. Bring the ledger, and files that git lacks, up to it."""

    def ending_of(id_: str, attempt: Attempt) -> Ending | None:
        if not attempt.is_open or attempt != snapshot.attempt(id_):
            return None
        # A fix or an update may have landed before, so this one's own landing must be there.
        if id_ in snapshot.catalog.tickets and id_ not in snapshot.merged:
            return None
        if landing := landing_of(snapshot, spec, attempt):
            return Ending(landing=landing)
        return Ending() if id_ in snapshot.catalog.tickets else None

    attempts.accept_merged(spec, ending_of)
    close_untracked(project.repository, project.store, snapshot, spec)
    for id_ in reopen_untracked(project.repository, project.store, snapshot, spec):
        attempts.settle_file(id_, snapshot.landed.overruled[id_])
