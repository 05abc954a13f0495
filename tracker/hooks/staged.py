"""The pre-commit check: what is wrong in the tickets as they are about to be committed."""

from collections.abc import Iterable, Mapping
from functools import cache

from tracker.git import checkouts
from tracker.graph import paths
from tracker.project import Project
from tracker.tickets import layout, reader
from tracker.tickets.layout import Place
from tracker.tickets.links import Reading, link
from tracker.tickets.model import FINISHED, Problem


def check_staged(project: Project, index: str | None, also: Iterable[str] = ()) -> list[Problem]:
    """The errors in staged tickets, or in `also`, and those that the commit causes in others."""
    repository, roots = project.repository, project.store.roots
    before = checkouts.committed(repository, roots)
    after = checkouts.staged(repository, roots, index)
    touched = {path for path, _ in before.items() ^ after.items()} | (after.keys() & set(also))

    @cache
    def read(path: str, place: Place, sha: str) -> Reading:
        return reader.read(repository.content(path, sha), path, place, project.store.team_words)

    def errors(files: Mapping[str, tuple[str, str]]) -> list[Problem]:
        names = (path for path in files if path.endswith((".md", ".MD", ".markdown")))
        places, _ = layout.arrange((n for n in names if "/." not in n), roots)
        return _errors([read(path, place, files[path][1]) for path, place in places.items()])

    found = errors(after) if touched else []
    old = set(errors(before)) if any(problem.path not in touched for problem in found) else set()
    return [problem for problem in found if problem.path in touched or problem not in old]


def _errors(readings: list[Reading]) -> list[Problem]:
    tickets, problems = link(readings)
    unfinished = {ticket.id: ticket for ticket in tickets if ticket.status not in FINISHED}
    for cycle in paths.cycles({id_: ticket.blocked_by for id_, ticket in unfinished.items()}):
        path, message = unfinished[cycle[0]].path, f"cycle: {' -> '.join(cycle)}"
        problems.append(Problem("cycle", "error", path, 1, message))
    return [problem for problem in problems if problem.severity == "error"]
