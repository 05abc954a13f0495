"""`diff`: a ticket's changes wherever they are now, or a spec's."""

import os
import shutil
import tempfile
from contextlib import suppress
from typing import NamedTuple

from tracker.git import history, patches, submodules
from tracker.git.names import ticket_branch
from tracker.git.patches import FileChange
from tracker.git.repository import Repository
from tracker.git.worktrees import holder
from tracker.landing.replay import replay
from tracker.landing.ticket_files import TicketFiles
from tracker.project import Project
from tracker.statuses.base import base_of, unmerged
from tracker.statuses.carried import landing_of
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import Spec
from tracker.workflow.task import spec_of
from tracker.worktrees.workspace import Workspace


class Diff(NamedTuple):
    """`patch` is empty if only the files were asked for."""

    target: str
    files: list[FileChange]
    patch: str


def diff(project: Project, target: str, *, stat: bool = False) -> Diff:
    repository, snapshot = project.repository, project.snapshot()
    found = None if target in snapshot.ledger.records else project.target(snapshot.catalog, target)
    if isinstance(found, Spec):
        name, span = found.name, _of_spec(project, snapshot, found.name)
    else:
        name = found.id if found else target
        span = _of_task(repository, snapshot, name)
    if not span:
        return Diff(name, [], "")
    return Diff(
        name, patches.files(repository, *span), "" if stat else patches.patch(repository, *span)
    )


def _of_spec(project: Project, snapshot: Snapshot, spec: str) -> tuple[str, str] | None:
    repository, tip, work = project.repository, snapshot.tips.get(spec), unmerged(snapshot, spec)
    if not tip:
        return None
    if work and work.own and not work.is_plain:
        replayed = replay(TicketFiles(project, snapshot.catalog), work)
        if not replayed.conflicts:
            return work.base, replayed.stand_in
    record = snapshot.ledger.spec(spec)
    fork = history.merge_base(repository, base_of(snapshot, spec) or "HEAD", tip)
    # Once it has been merged, its base has all of it.
    return (fork if fork != tip else None) or (record and record.base) or tip, tip


def _of_task(repository: Repository, snapshot: Snapshot, id_: str) -> tuple[str, str] | None:
    if id_ in snapshot.merged:
        return f"{snapshot.merged[id_][0]}^", snapshot.merged[id_][0]
    work, tip = repository.tip(ticket_branch(id_)), snapshot.tips.get(spec_of(id_)) or snapshot.head
    attempt = snapshot.attempt(id_)
    is_accepted = attempt and attempt.ending.verdict == "accepted"
    landing = landing_of(snapshot, spec_of(id_), attempt) if attempt and is_accepted else None
    if landing:
        # It is an update, or a ticket that was reopened and whose code has stayed.
        return f"{landing}^", landing
    if not (work and tip):
        return None
    tree = holder(repository, ticket_branch(id_))
    space = Workspace.found_in(repository, tree) if tree and tree.exists else None
    return history.merge_base(repository, tip, work) or tip, (space and _unsaved(space)) or work


def _unsaved(space: Workspace) -> str:
    """The tree of a live worktree's files. Its own index is its worker's, and is left alone."""
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": f"{folder}/index"}
        with suppress(FileNotFoundError):
            shutil.copy2(space.tree.git_dir / "index", env["GIT_INDEX_FILE"])
        # Git would look into a submodule, whose config a confined worker may just have written.
        left_out = (*space.marker.extras, *submodules.links_in(space.tree.index()))
        names = [".", *(f":(exclude,literal){path}" for path in left_out)]
        add = ("add", "-A", "--ignore-errors", "--pathspec-from-file=-", "--pathspec-file-nul")
        space.tree.git(*add, stdin=os.fsencode("\0".join(names)), env=env, check=False)
        return space.tree.git("write-tree", env=env, check=False).text
