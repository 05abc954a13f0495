"""Choosing the ledger that clones share, and `sync`."""

from typing import NamedTuple

from tracker.git.transport import Remote
from tracker.ledger.shared import SharedLedger
from tracker.ledger.store import Ledger
from tracker.project import Project
from tracker.system.flag import Flag


class Synced(NamedTuple):
    remote: str
    received: bool
    sent: bool


def sync(project: Project, remote: str | None = None) -> Synced:
    """Exchange the ledger with a remote, and join histories that diverged offline."""
    remote = remote or project.settings.run.remote or "origin"
    return Synced(remote, *SharedLedger(Remote(project.repository, remote)).sync())


def ledger_for(
    project: Project,
    remote: str | None,
    spec: str,
    branch: str | None = None,
    stop: Flag | None = None,
) -> Ledger:
    """With a remote, given or set, a ledger that follows it and the spec's branches there."""
    if not (remote := remote or project.settings.run.remote):
        return project.ledger
    ledger = SharedLedger(Remote(project.repository, remote, stop), spec, branch)
    ledger.refresh()
    return ledger
