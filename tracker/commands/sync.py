"""`sync`: exchange the ledger with a remote, and join histories that diverged offline."""

from typing import NamedTuple

from tracker.git.transport import Remote
from tracker.ledger.shared import SharedLedger
from tracker.project import Project


class Synced(NamedTuple):
    remote: str
    received: bool
    sent: bool


def sync(project: Project, remote: str | None = None) -> Synced:
    name = project.rules(remote=remote).run.remote or "origin"
    return Synced(name, *SharedLedger(Remote(project.repository, name)).sync())
