"""`archive`. It changes the checkout's files, and commits nothing."""

import posixpath
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from tracker.edits.in_place import StatusChange
from tracker.errors import Refused, command_line
from tracker.on_base import progress_of
from tracker.project import Project
from tracker.statuses.base import is_merged
from tracker.system import disk
from tracker.tickets.model import ARCHIVE, Problem
from tracker.tickets.source import require_own_files
from tracker.work.recovery import sole_run


class Archived(NamedTuple):
    spec: str
    result: str
    path: str
    problems: Sequence[Problem] = ()


def archive(project: Project, spec: str) -> Archived:
    """Move a finished spec out of every listing. Its tickets keep their ids."""
    project.require_a_person("archive a spec")
    repository, store = project.repository, project.store
    found = project.spec(project.snapshot(), spec)
    if found.is_archived:
        return Archived(found.name, "already-archived", found.folder)
    require_own_files(found, "that it is archived")
    root, name = posixpath.split(found.folder)
    target = f"{root}/{ARCHIVE}/{name}"
    if root not in store.roots or store.file(target).exists():
        why = f"{target} exists" if root in store.roots else "it is a whole folder of tickets"
        raise Refused(
            "not-archivable", f"{found.name} cannot be archived: {why}", "Move it by hand."
        )
    with sole_run(repository, found.name), store.locked():
        snapshot = project.snapshot()
        (progress,) = progress_of(project, snapshot, [found.name])
        if progress.snapshot.unfinished(progress.spec) or progress.problems:
            hint = f"See `tracker list {shlex.quote(found.name)}`."
            raise Refused("unfinished", progress.summary, hint)
        # The files must say so themselves, since the integration branch will be deleted.
        open_ = (t for t in snapshot.catalog.of(found.name) if t.status != snapshot.statuses[t.id])
        for change in [
            StatusChange(repository, store, snapshot.catalog, t, "complete") for t in open_
        ]:
            change.save()
        disk.make_folder(store.writable(target).parent)
        store.file(found.folder).rename(store.file(target))
    problems = []
    if not is_merged(snapshot, found.name):
        merge = command_line("merge", found.name)
        message = f"{snapshot.branches[found.name]} is not merged; commit this, then `{merge}`"
        problems.append(Problem("unmerged-work", "warning", target, 1, message))
    return Archived(found.name, "archived", target, problems)
