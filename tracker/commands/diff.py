"""`diff`: a ticket's changes wherever they are now, or a spec's."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from tracker.git import history, patches, stand_ins, submodules
from tracker.git.names import ticket_branch
from tracker.git.patches import FileChange
from tracker.git.worktrees import holder
from tracker.landing.replay import replay
from tracker.landing.ticket_files import TicketFiles
from tracker.ledger.concern import Concern
from tracker.merges import messages
from tracker.project import Project
from tracker.statuses.base import base_of, unmerged
from tracker.statuses.carried import landing_of
from tracker.statuses.open_concerns import open_concerns
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import Spec
from tracker.workflow.task import is_for_a_spec, spec_of
from tracker.worktrees.workspace import Workspace


class Diff(NamedTuple):
    """`patch` is empty if only the files were asked for."""

    target: str
    files: list[FileChange]
    patch: str
    # Those that nobody has accepted.
    concerns: Sequence[Concern] = ()


class Paging(NamedTuple):
    """How the user's git shows a diff on a terminal."""

    pager: str
    has_colour: bool


def paging(project: Project) -> Paging:
    return Paging(*patches.paging(project.repository))


def diff(project: Project, target: str, *, stat: bool = False) -> Diff:
    repository, snapshot = project.repository, project.snapshot()
    name, span = locate(project, snapshot, target)
    flagged = open_concerns(snapshot, spec_of(name)).items()
    concerns = [it for id_, some in flagged if id_ == name or "/" not in name for it in some]
    if not span:
        return Diff(name, [], "", concerns)
    patch = "" if stat else patches.patch(repository, *span)
    return Diff(name, patches.files(repository, *span), patch, concerns)


def locate(project: Project, snapshot: Snapshot, target: str) -> tuple[str, tuple[str, str] | None]:
    """A target's name, and the commits or trees before and after its changes."""
    is_known = target in snapshot.ledger.records
    found = None if is_known else project.target(snapshot.catalog, target, is_open=True)
    if isinstance(found, Spec):
        return found.name, _of_spec(project, snapshot, found.name)
    name = found.id if found else target
    return name, _joined(TicketFiles(project, snapshot.catalog), [*_of_task(snapshot, name)])


def _of_spec(project: Project, snapshot: Snapshot, spec: str) -> tuple[str, str] | None:
    repository, tip, work = project.repository, snapshot.tips.get(spec), unmerged(snapshot, spec)
    if not tip:
        return None
    if work and work.own and not work.is_plain:
        replayed = replay(TicketFiles(project, snapshot.catalog), work)
        if not replayed.conflicts:
            return work.base, replayed.stand_in
    fork = history.merge_base(repository, base_of(snapshot, spec) or "HEAD", tip)
    if fork and fork != tip and not (work and not work.own):
        return fork, tip
    # Its base has all of it, and between its rounds it has taken in what others did.
    record = snapshot.ledger.spec(spec)
    own = {snapshot.merged[id_][0] for id_, name in snapshot.landed_in.items() if name == spec}
    own |= {it for one in snapshot.ledger.of_spec(spec).values() for it in one.landed_work.values()}
    spans: list[tuple[str, str]] = []
    for commit in reversed(history.log(repository, tip, record and record.base, "--first-parent")):
        is_undoing = messages.trailers(commit.message, messages.REOPENS) or any(
            it in own for it in messages.reverted(commit.message)
        )
        if commit.parents[:1] and not commit.parents[1:] and (commit.sha in own or is_undoing):
            follows = spans and spans[-1][1] == commit.parents[0]
            spans.append((spans.pop()[0] if follows else commit.parents[0], commit.sha))
    whole = (record and record.base) or tip, tip
    return _joined(TicketFiles(project, snapshot.catalog), spans) or whole


def _of_task(snapshot: Snapshot, id_: str) -> Iterator[tuple[str, str]]:
    """Each landing whose code has stayed, and then the work that has not landed."""
    repository, spec = snapshot.repository, spec_of(id_)
    attempts = snapshot.ledger.record(id_).attempts[-1 if is_for_a_spec(id_) else 0 :]
    accepted = (it for it in attempts if it.ending.verdict == "accepted")
    landings = [*filter(None, (landing_of(snapshot, spec, it) for it in accepted))]
    if id_ in snapshot.merged and snapshot.merged[id_][0] not in landings:
        landings[-1:] = [snapshot.merged[id_][0]]
    yield from ((f"{it}^", it) for it in landings)
    work, tip = repository.tip(ticket_branch(id_)), snapshot.tips.get(spec) or snapshot.head
    if work and tip and id_ not in snapshot.merged and not (landings and is_for_a_spec(id_)):
        tree = holder(repository, ticket_branch(id_))
        space = Workspace.found_in(repository, tree) if tree and tree.exists else None
        start = stand_ins.start_of(repository, tip, work) or tip
        yield start, (space and _unsaved(space)) or work


def _joined(files: TicketFiles, spans: Sequence[tuple[str, str]]) -> tuple[str, str] | None:
    """Several changes as one, without what others changed between them where that can be told."""
    if len(spans) < 2:
        return next(iter(spans), None)
    repository, database = files.repository, files.repository.database
    tree = patches.tree_of(repository, spans[0][1])
    for before, after in spans[1:]:
        base, new = repository.commit(before) or before, patches.tree_of(repository, after)
        ours, theirs = (database.unsigned_commit(it, [base], "Diff") for it in (tree, new))
        tree, conflicts = files.merge(ours, theirs)
        tree = database.write(tree, {path: database.entry(new, path) for path in conflicts})
    return spans[0][0], tree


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
