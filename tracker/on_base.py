"""A project as a spec's base has it, whichever branch is checked out.

Another branch may lack a ticket or the gate, and a worker's may say that its ticket is done. None
of that may change whether work lands or a spec is finished.
"""

from collections.abc import Mapping
from functools import cached_property

from tracker.git import checkouts
from tracker.project import Project
from tracker.settings import FILE
from tracker.settings.reading import parse
from tracker.settings.schema import Settings
from tracker.statuses.base import local_base
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.catalog import Catalog


def on_base(project: Project, snapshot: Snapshot, spec: str) -> Project:
    """Files that the base lacks, and uncommitted edits, are still read from the checkout."""
    repository = project.repository
    base = local_base(snapshot, spec) if spec in snapshot.tips else None
    if not base or base == repository.branch():
        return project
    paths = (*project.store.paths, FILE)
    here = checkouts.committed(repository, paths)
    there = checkouts.committed(repository, paths, repository.tip(base) or "HEAD")
    differing = [path for path in there if there[path] != here.get(path)]
    versions = {}
    for path in differing:
        file = project.top / path
        is_edited = file.is_file() and file.read_bytes() != repository.file_at("HEAD", path)
        if not is_edited:
            versions[path] = repository.content(path, there[path][1])
    return _OnBase(project, versions) if versions else project


class _OnBase(Project):
    def __init__(self, project: Project, versions: Mapping[str, bytes]) -> None:
        vars(self).update(vars(project))
        self._checkout, self._versions = project, versions
        self._last: tuple[Catalog, Catalog] | None = None

    @cached_property
    def settings(self) -> Settings:
        return parse(self._versions[FILE]) if FILE in self._versions else self._checkout.settings

    def catalog(self) -> Catalog:
        own = self._checkout.catalog()
        if not self._last or self._last[0] is not own:
            paths = {*own.paths, *(problem.path for problem in own.problems), *self._versions}
            self._last = own, self.store.catalog_of(sorted(paths), self._content)
        return self._last[1]

    def _content(self, path: str) -> bytes:
        return self._versions[path] if path in self._versions else self.store.data(path)
