"""`stop`: ask a live run to end. It looks for the request at each turn."""

import os
from typing import NamedTuple

from tracker.journal import stop_requests
from tracker.journal.stop_requests import Request
from tracker.landing.sharing import ledger_for
from tracker.ledger.contents import Contents
from tracker.ledger.store import Change, Ledger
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
    when: Request = "now" if now else "soon"
    live = [name for name in names if stop_requests.is_running(repository, name)]
    for name in live:
        stop_requests.ask(repository, name, when)
    for name in names:
        rules = project.rules(name, remote=remote)
        if rules.run.remote and (name in live or snapshot.unfinished(name)):
            is_asked = _ask_other_clones(ledger_for(project.ledger, rules, name), name, when)
            if is_asked and name not in live:
                live.append(name)
    return Stopping("stopping" if live else "already-stopped", live)


def _ask_other_clones(ledger: Ledger, spec: str, when: Request) -> bool:
    """Says whether the spec has had a run that could hear of it."""

    def change(contents: Contents) -> Change | None:
        record = contents.spec(spec)
        if not record:
            return None
        request = f"{when} {os.urandom(4).hex()}"
        return Change(f"{spec}: stop {when}", [record._replace(stop=request)])

    return bool(ledger.update(change).spec(spec))
