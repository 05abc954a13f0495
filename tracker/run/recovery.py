"""What a run does before it starts: taking the spec for itself, and mending what a kill left."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tracker import disk
from tracker.attempts.closing import close_in_place
from tracker.errors import Refused
from tracker.ledger import transitions
from tracker.ledger.contents import Contents
from tracker.ledger.model import Attempt, Record
from tracker.ledger.store import Change
from tracker.project import Project
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import FINISHED
from tracker.worktrees import pool
from tracker.worktrees.workspace import retire_all


@contextmanager
def sole_run(project: Project, spec: str) -> Iterator[None]:
    """While this is held, any other run of the spec in this repository is dead."""
    with ExitStack() as stack:
        try:
            stack.enter_context(disk.locked(project.repository.lock(f"run-{spec}"), timeout=0.2))
        except TimeoutError:
            message = f"a run of {spec} is already active in this repository"
            raise Refused("run-active", message, "Follow it with `tracker watch`.") from None
        yield


def runner_name(project: Project) -> str:
    """Machines made from one image have the same name and path, so a shared run adds its own."""
    name = f"run@{project.ledger.clone}"
    return f"{name}-{_own_name(project)}" if project.settings.run.remote else name


def recover(project: Project, spec: str) -> list[Path]:
    """Save the work of a dead run and free its tickets, at once. Hold `sole_run` for this."""
    repository = project.repository
    repository.database.unlock_objects()
    removed = retire_all(repository, pool.left_by(repository, spec, "run"))
    catch_up_on_landings(project, project.snapshot(), spec)
    free_leases(project, spec)
    return removed


def free_leases(project: Project, spec: str) -> None:
    """End every attempt that a run in this clone holds. None of them may still be under way."""
    ledger = project.ledger
    dead = {f"run@{ledger.clone}", f"run@{ledger.clone}-{_own_name(project)}"}

    def freed(record: Record, attempt: Attempt) -> Record | None:
        if attempt.runner not in dead or not attempt.is_open or attempt.is_parked:
            return None
        return transitions.end(record, attempt.number, "interrupted", ledger.now(), "the run died")

    amend(project, spec, f"{spec}: recover from a dead run", freed)


def retry(project: Project, spec: str) -> None:
    """Give every failed ticket a new allowance."""

    def renewed(record: Record, attempt: Attempt) -> Record | None:
        if not attempt.has_failed:
            return None
        return transitions.forgive(
            transitions.end(record, attempt.number, "reclaimed", project.ledger.now())
        )

    amend(project, spec, f"{spec}: retry the failed tickets", renewed)


def amend(
    project: Project, spec: str, message: str, change: Callable[[Record, Attempt], Record | None]
) -> None:
    """Apply a transition to the current attempt of any of a spec's tickets, in one commit."""

    def decide(contents: Contents) -> Change | None:
        own = (record for id_, record in contents.records.items() if id_.startswith(f"{spec}/"))
        records = [new for r in own if r.current and (new := change(r, r.current))]
        return Change(message, records) if records else None

    project.ledger.update(decide)


def catch_up_on_landings(project: Project, snapshot: Snapshot, spec: str) -> None:
    """The branch is the truth. Bring the ledger, and files that git does not track, up to it."""

    def accepted(record: Record, attempt: Attempt) -> Record | None:
        unchanged = record == snapshot.ledger.record(record.ticket)
        if record.ticket not in snapshot.merged or not attempt.is_open or not unchanged:
            return None
        return transitions.end(record, attempt.number, "accepted", project.ledger.now())

    amend(project, spec, f"{spec}: accept what has merged", accepted)
    catalog, store = snapshot.catalog, project.store
    landed = [t for t in catalog.of(spec) if t.id in snapshot.merged and t.status not in FINISHED]
    tops = {project.top, project.repository.home} if landed else ()
    untracked = {path for top in tops for path in project.repository.untracked(top, store.roots)}
    for ticket in (ticket for ticket in landed if ticket.path in untracked):
        close_in_place(project, catalog, ticket, snapshot.branches[spec])


def _own_name(project: Project) -> str:
    file = project.repository.local / "clone"
    if not file.exists():
        disk.replace(file, os.urandom(4).hex().encode(), durable=False)
    return file.read_text("ascii")
