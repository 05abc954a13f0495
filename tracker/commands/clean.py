"""Removing the worktrees and branches that have served their purpose."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tracker import folders, logs
from tracker.checks import passes
from tracker.errors import Refused, TrackerError
from tracker.git import history
from tracker.git.names import HEADS, integration_branch, safe, ticket_branch
from tracker.git.repository import Repository
from tracker.git.worktrees import Worktree, erase, worktrees
from tracker.landing import landed_work
from tracker.landing.lander import QUEUED
from tracker.landing.waiting import sole_command
from tracker.ledger import upkeep
from tracker.ledger.attempts import Attempts
from tracker.ledger.store import Ledger
from tracker.on_base import progress_of
from tracker.pools import checkout_of
from tracker.project import Project
from tracker.statuses.progress import Progress
from tracker.statuses.snapshot import Snapshot
from tracker.system import capped_log
from tracker.tickets.model import FINISHED
from tracker.work.recovery import recover, sole_run
from tracker.worktrees import prepared, shared_files
from tracker.worktrees.left import forgotten, left_by
from tracker.worktrees.workspace import Workspace, retire_all, why_set_aside


class Cleaned(NamedTuple):
    """What was removed, and the worktrees that were not, each with the reason."""

    worktrees: list[Path]
    branches: list[str]
    kept: dict[str, str]
    # The finished specs whose logs, notes and step context are gone, and what was put right.
    freed: list[str]
    mended: list[str]
    # How many results of `setup` had been kept for later runs.
    prepared: int = 0


def clean(project: Project) -> Cleaned:
    """Tidy every spec that no run is working on. Whatever a worktree holds is saved first."""
    repository, cleaned = project.repository, Cleaned([], [], {}, [], [])
    if upkeep.mend(repository):
        cleaned.mended.append("the ledger")
    cleaned.mended.extend(shared_files.mend(repository, is_theirs=True))
    if checkout_of(project).recover():
        cleaned.mended.append("the checkout")
    snapshot = project.snapshot()

    def look(spec: str) -> Snapshot:
        """A new look for each of hundreds of specs would take time by their square."""
        nonlocal snapshot
        branch = snapshot.branches.get(spec) or integration_branch(spec)
        now = repository.database.ref(HEADS + branch), project.ledger.read().commit
        if now != (snapshot.tips.get(spec), snapshot.ledger.commit):
            snapshot = project.snapshot()
        return snapshot

    for spec in [*_untidy(snapshot)]:
        with suppress(Refused), sole_run(repository, spec):
            attempts = Attempts(project.ledger)
            cleaned.worktrees.extend(recover(project, attempts, spec, partial(look, spec)))
            tidied = tidy(project.ledger, look(spec), spec)
            cleaned.worktrees.extend(tidied.worktrees)
            cleaned.branches.extend(tidied.branches)
            cleaned.kept.update(tidied.kept)
            landed_work.forget(repository, spec)
            with suppress(TimeoutError), sole_command(project, spec, timeout=0) as cleared:
                cleaned.worktrees.extend(cleared)
                repository.database.delete(repository.refs(QUEUED + safe(spec)))
                if _free(*progress_of(project, snapshot, [spec])):
                    cleaned.freed.append(spec)
    project.ledger.pack()
    erase(passes.folder(repository))
    return cleaned._replace(prepared=prepared.free(repository))


def _untidy(snapshot: Snapshot) -> Iterator[str]:
    """All specs but those that are finished, and that have nothing left anywhere."""
    repository = snapshot.repository
    names = [*repository.refs(f"{HEADS}ticket/", "refs/tracker/")]
    names += [str(tree.path) for tree in worktrees(repository)]
    named = {part for name in names for part in name.split("/")}
    for spec in snapshot.every_spec:
        places = logs.folder(repository, spec), folders.spec_folder(repository, spec)
        has_files = any(map(Path.exists, places)) or any(
            folders.worktrees(repository, spec).glob("*")
        )
        is_open = any(it.is_taken for it in snapshot.ledger.of_spec(spec).values()) or any(
            it.status not in FINISHED or it.status != snapshot.statuses[it.id]
            for it in snapshot.catalog.of(spec)
        )
        if has_files or is_open or safe(spec) in named:
            yield spec


def _free(progress: Progress) -> bool:
    """Delete what a finished spec's workers left, and say whether there was anything."""
    snapshot, spec, repository = progress.snapshot, progress.spec, progress.snapshot.repository
    left = logs.folder(repository, spec), folders.spec_folder(repository, spec)
    records = snapshot.ledger.of_spec(spec).values()
    in_use = any(it.is_taken and snapshot.statuses.get(it.ticket) not in FINISHED for it in records)
    if in_use or not (snapshot.catalog.of(spec) and progress.is_finished):
        for log in left[0].glob("*/*"):
            capped_log.cap(log)
        return False
    found = any(map(Path.exists, left))
    for folder in left:
        erase(folder)
    return found


def tidy(ledger: Ledger, snapshot: Snapshot, spec: str) -> Cleaned:
    """Remove the worktrees of finished tickets, and the branches of those that landed."""
    repository = ledger.repository
    removed = retire_all(repository, _finished_worktrees(repository, snapshot, spec))
    deleted = _delete_landed_branches(ledger, snapshot, spec)
    owners = ("run", "accept", "ticket")
    ours = (tree for owner in owners for tree in left_by(repository, spec, owner))
    reasons = {str(tree.path): why_set_aside(tree) for tree in ours}
    kept = {path: why for path, why in reasons.items() if why}
    kept |= dict.fromkeys(map(str, forgotten(repository, spec)), "git has lost track of it")
    return Cleaned(removed, deleted, kept, [], [])


def _finished_worktrees(
    repository: Repository, snapshot: Snapshot, spec: str
) -> Iterator[Worktree]:
    tickets = snapshot.catalog.of(spec)
    finished = {ticket_branch(t.id) for t in tickets if snapshot.statuses[t.id] in FINISHED}
    for tree in left_by(repository, spec, "ticket"):
        space = Workspace.found_in(repository, tree)
        branch = space.marker.branch if space else tree.branch
        if branch in finished or not (space or tree.exists):
            yield tree


def _delete_landed_branches(ledger: Ledger, snapshot: Snapshot, spec: str) -> list[str]:
    """A branch that was merged by hand is the person's, and stays."""
    repository, tip = ledger.repository, snapshot.tips.get(spec)
    in_use = {tree.branch for tree in worktrees(repository)}
    tips = repository.refs(f"{HEADS}ticket/{safe(spec)}/")
    landed, empty, done = {}, {}, []
    for id_, record in ledger.read().of_spec(spec).items():
        ref, attempt = HEADS + ticket_branch(id_), record.current
        if not (attempt and attempt.ending.landing) or ticket_branch(id_) in in_use:
            continue
        done.append(ref)
        if tips.get(ref) in record.landed_work:
            landed[id_] = tips[ref], record.landed_work[tips[ref]]
        elif ref in tips:
            empty[ref] = tips[ref]
    landed_work.set_aside(repository, landed)
    ahead = history.missing_from(repository, tip, empty.values()) if tip else {*empty.values()}
    empty = {ref: sha for ref, sha in empty.items() if sha not in ahead}
    repository.database.delete(empty)
    with suppress(TrackerError):
        ledger.withdraw(done)
    return sorted([*map(ticket_branch, landed), *(ref.removeprefix(HEADS) for ref in empty)])
