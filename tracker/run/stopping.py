"""`stop`."""

from typing import NamedTuple

from tracker.attempts.lifecycle import Lifecycle
from tracker.journal import stop_requests
from tracker.landing.sharing import ledger_for
from tracker.project import Project


class Stopping(NamedTuple):
    result: str
    specs: list[str]


def stop(
    project: Project, spec: str | None = None, *, now: bool = False, remote: str | None = None
) -> Stopping:
    """Ask a spec's live runs, or every one, to stop. This does not wait for them."""
    repository, snapshot = project.repository, project.snapshot()
    names = snapshot.every_spec if spec is None else [project.spec(snapshot, spec).name]
    when: stop_requests.Request = "now" if now else "soon"
    live = [name for name in names if stop_requests.is_running(repository, name)]
    for name in live:
        stop_requests.ask(repository, name, when)
    for name in names:
        shared = project.rules(name, remote=remote).run.remote
        if shared and (name in live or snapshot.unfinished(name)):
            is_asked = Lifecycle(project, ledger_for(project, shared, name)).ask_to_stop(name, when)
            live += [name] * (is_asked and name not in live)
    return Stopping("stopping" if live else "already-stopped", live)
