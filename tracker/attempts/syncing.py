"""`sync`."""

from typing import NamedTuple

from tracker.ledger.shared import SharedLedger
from tracker.project import Project


class Synced(NamedTuple):
    remote: str
    received: bool
    sent: bool


def sync(project: Project, remote: str | None = None) -> Synced:
    """Exchange the ledger with a remote, and join histories that diverged offline."""
    remote = remote or project.settings.run.remote or "origin"
    return Synced(remote, *SharedLedger(project.repository, remote).sync())
