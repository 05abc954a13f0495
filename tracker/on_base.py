"""A project as a spec's base has it, whichever branch is checked out.

Another branch may lack a ticket or the gate, and a worker's may say that its ticket is done. None
of that may change whether work lands or a spec is finished.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property

from tracker.git import checkouts
from tracker.project import Project
from tracker.settings import FILE
from tracker.settings.reading import parse
from tracker.settings.schema import Settings
from tracker.statuses.base import local_base
from tracker.statuses.progress import Progress
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.catalog import Catalog


def on_base(project: Project, snapshot: Snapshot, spec: str) -> Project:
    """Files that the base lacks, and uncommitted edits, are still read from the checkout."""
    return _as_on(project, other_base(snapshot, spec))


def progress_of(project: Project, snapshot: Snapshot, specs: Iterable[str]) -> list[Progress]:
    """Each spec's progress. `snapshot` serves for those whose base has the same files."""
    views: dict[str | None, tuple[Project, Snapshot]] = {}
    found = []
    for spec in specs:
        base = other_base(snapshot, spec)
        if base not in views:
            view = _as_on(project, base)
            views[base] = view, snapshot if view is project else view.snapshot()
        view, seen = views[base]
        found.append(view.progress(seen, spec))
    return found


def other_base(snapshot: Snapshot, spec: str) -> str | None:
    """The spec's base, if that is not what is checked out."""
    here, record = snapshot.repository.branch(), snapshot.ledger.spec(spec)
    if spec not in snapshot.tips:
        # Its integration branch will begin here, unless this is a worker's branch.
        return snapshot.repository.default_branch() if here and here.startswith("ticket/") else None
    base = here if here and record and record.base_branch == here else local_base(snapshot, spec)
    return base if base != here else None


def _as_on(project: Project, branch: str | None) -> Project:
    repository = project.repository
    commit = repository.commit(branch) if branch else None
    if not commit:
        return project
    paths = (*project.store.paths, FILE)
    here, there = (
        checkouts.committed(repository, paths),
        checkouts.committed(repository, paths, commit),
    )
    versions = {}
    for path in (path for path in there if there[path] != here.get(path)):
        file = project.top / path
        is_edited = file.is_file() and file.read_bytes() != repository.file_at("HEAD", path)
        if not is_edited:
            versions[path] = repository.content(path, there[path][1])
    return _WithVersions(project, versions) if versions else project


class _WithVersions(Project):
    """It reads other versions of some files. What it writes still goes by the checkout's own."""

    def __init__(self, project: Project, versions: Mapping[str, bytes]) -> None:
        vars(self).update(vars(project))
        self._checkout, self._versions = project, versions
        self._last: tuple[Catalog, Catalog] | None = None

    @cached_property
    def settings(self) -> Settings:
        return parse(self._versions[FILE]) if FILE in self._versions else self._checkout.settings

    def catalog(self) -> Catalog:
        own = self._checkout.catalog()
        if self._versions.keys() == {FILE}:
            return own
        if not self._last or self._last[0] is not own:
            paths = {*own.paths, *(problem.path for problem in own.problems), *self._versions}
            self._last = own, self.store.catalog_of(sorted(paths), self.text_at)
        return self._last[1]

    def text_at(self, path: str) -> bytes:
        return self._versions[path] if path in self._versions else self.store.data(path)
