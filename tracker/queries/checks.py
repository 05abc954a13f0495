"""`check`."""

from typing import NamedTuple

from tracker.project import Project
from tracker.queries import unread
from tracker.statuses.problems import faults, overlaps
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import Problem


class Findings(NamedTuple):
    problems: list[Problem]

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]


def check(project: Project, spec: str | None = None) -> Findings:
    """Validate one spec, or all. What is wrong in a finished ticket is only a warning."""
    snapshot = project.snapshot()
    spec = project.scope(snapshot, spec)
    problems = in_files(project, snapshot, spec)
    specs = [snapshot.catalog.specs[spec]] if spec else snapshot.catalog.live.values()
    problems += {it for one in specs for it in unread.beside(project, snapshot.catalog, one)}
    problems += [] if spec else unread.in_subfolders(project)
    return Findings(sorted(problems, key=lambda problem: (problem.path, problem.line)))


def in_files(project: Project, snapshot: Snapshot, spec: str | None) -> list[Problem]:
    """What is wrong in the files that are read, and in those that lie among them."""
    problems = [*faults(project.store, project.settings, snapshot, spec)]
    problems += overlaps(project.store, snapshot, spec)
    for path in project.store.passed_over(snapshot.catalog):
        if spec in (None, snapshot.catalog.spec_at(path)):
            message = "not read as a ticket; if it is one, give it a `Status:` line"
            problems.append(Problem("not-a-ticket", "warning", path, 1, message))
    return problems
