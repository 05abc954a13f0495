"""Tickets from other trackers. Each module reads one, and `batch` writes what it found."""

from tracker.importers import beads, github, sam
from tracker.importers.batch import Imported, write
from tracker.project import Project


def import_tickets(
    project: Project, kind: str, source: str, spec: str | None, label: str | None
) -> Imported:
    readers = {
        "beads": lambda: beads.read(project.cwd / source),
        "sam": lambda: sam.read(project.cwd / source, spec),
        "github": lambda: github.read(project.top, source, label),
    }
    return write(project, readers[kind](), spec)


__all__ = ["Imported", "import_tickets"]
