"""Landing for a command that waits for the result: `accept`, `revert`, `reopen` or `merge`."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from tracker.checks.gate import Gate
from tracker.checks.result import Rejection
from tracker.errors import TrackerError
from tracker.git.repository import Repository
from tracker.landing.candidate import Candidate
from tracker.landing.lander import Lander
from tracker.landing.outcomes import InLine, Landed
from tracker.landing.queue import Held
from tracker.landing.ticket_files import TicketFiles
from tracker.landing.tip import Tip
from tracker.ledger.store import Ledger
from tracker.pools import open_pool
from tracker.project import Project
from tracker.settings.rules import Rules
from tracker.statuses.snapshot import Snapshot
from tracker.system import disk
from tracker.worktrees.environment import require_own_code
from tracker.worktrees.pool import left_by
from tracker.worktrees.workspace import retire_all

# Whose worktrees these commands' gates run in.
OWNER = "accept"


@contextmanager
def sole_command(project: Project, spec: str) -> Iterator[None]:
    """Commands that may gate take turns at a spec. This clears up after one that was killed."""
    repository = project.repository
    with disk.locked(repository.lock(f"{OWNER}-{spec}")):
        retire_all(repository, left_by(repository, spec, OWNER))
        yield


def landing_lock(repository: Repository, id_: str) -> Path:
    """Held while `accept` has the task in its queue."""
    return repository.lock(f"landing-{id_}")


def land(
    project: Project,
    ledger: Ledger,
    rules: Rules,
    spec: str,
    propose: Callable[[Snapshot], Sequence[Candidate]],
) -> Landed | Held | Rejection | None:
    """Take candidates that land together through the queue. None if there is nothing to land.

    `propose` is asked again after each check, and raises once they are no longer wanted.
    """
    snapshot = project.snapshot()
    queued = propose(snapshot)
    if not queued:
        return None
    require_own_code(project.repository, rules.run)
    woken = threading.Event()
    tip = Tip(project.repository, spec, queued[0].branch, owner=None)
    with (
        closing(open_pool(project, rules, spec, OWNER)) as pool,
        closing(Lander(ledger, rules, tip, Gate(pool, rules.run), woken.set)) as lander,
    ):
        lander.add(*queued)
        while queued:
            woken.clear()
            files = TicketFiles(project.repository, project.store, snapshot.catalog)
            for _, outcome, _ in reversed([*lander.advance(files)]):
                if isinstance(outcome, TrackerError):
                    raise outcome
                if not isinstance(outcome, InLine):
                    return outcome
            woken.wait()
            snapshot = project.snapshot()
            wanted = propose(snapshot)
            if wanted != queued:
                lander.drop(queued[0].id)
                queued = wanted
                if queued:
                    lander.add(*queued)
    return None
