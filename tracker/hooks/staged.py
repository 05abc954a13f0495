"""The pre-commit check: what is wrong in the tickets as they are about to be committed."""

from collections.abc import Iterable, Mapping
from functools import cache

from tracker.git import checkouts
from tracker.graph import paths
from tracker.project import Project
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import FINISHED, Problem


def check_staged(project: Project, index: str | None, also: Iterable[str] = ()) -> list[Problem]:
    """The errors in staged tickets, or in `also`, and those that the commit causes in others."""
    repository = project.repository
    store = project.store
    store.load()
    before = checkouts.committed(repository, store.paths)
    after = checkouts.staged(repository, store.paths, index)
    touched = {path for path, _ in before.items() ^ after.items()} | (after.keys() & set(also))
    content = cache(repository.content)

    def errors(files: Mapping[str, tuple[str, str]]) -> list[Problem]:
        return _errors(store.catalog_of(files, lambda path: content(path, files[path][1])))

    found = errors(after) if touched else []
    old = set(errors(before)) if any(problem.path not in touched for problem in found) else set()
    return [problem for problem in found if problem.path in touched or problem not in old]


def _errors(catalog: Catalog) -> list[Problem]:
    tickets = catalog.tickets.values()
    problems = [*catalog.problems]
    unfinished = {ticket.id: ticket for ticket in tickets if ticket.status not in FINISHED}
    for cycle in paths.cycles({id_: ticket.blocked_by for id_, ticket in unfinished.items()}):
        first = unfinished[cycle[0]]
        message = f"cycle: {' -> '.join(cycle)}"
        problems.append(Problem("cycle", "error", first.path, first.line or 1, message))
    return [problem for problem in problems if problem.severity == "error"]
