"""`stop`."""

from typing import NamedTuple

from tracker.project import Project
from tracker.statuses import requests


class Stopping(NamedTuple):
    result: str
    specs: list[str]


def stop(project: Project, spec: str | None = None, *, now: bool = False) -> Stopping:
    """Ask a spec's live run, or every one, to stop. This does not wait for it."""
    repository, snapshot = project.repository, project.snapshot()
    names = snapshot.every_spec if spec is None else [project.spec(snapshot, spec).name]
    live = [name for name in names if requests.is_running(repository, name)]
    for name in live:
        requests.ask(repository, name, "now" if now else "soon")
    return Stopping("stopping" if live else "already-stopped", live)
