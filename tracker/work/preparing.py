"""The worktree that an attempt starts in."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tracker import logs
from tracker.landing.ticket_files import TicketFiles
from tracker.ledger.store import Ledger
from tracker.merges import messages
from tracker.system.cancel import Cancel
from tracker.work.branch import TicketBranch
from tracker.workflow.task import Task
from tracker.worktrees.pool import Pool
from tracker.worktrees.workspace import Workspace


@contextmanager
def prepared(
    pool: Pool,
    ledger: Ledger,
    files: TicketFiles,
    task: Task,
    number: int,
    tip: str,
    cancel: Cancel,
    place: Path | None = None,
) -> Iterator[Workspace]:
    """It has the task's earlier work, what it carries, and the tip. A conflict stays open."""
    branch = TicketBranch(ledger, task.id)
    # What an update brings is a person's word, so no version of a plan wins over it.
    # Work that was begun ahead must leave its stand-in before anything else is merged.
    target, carried = branch.to_merge(tip, task.ahead), [it.work for it in task.carries]
    for other in (*carried, tip) if target == tip else (target, *carried):
        start, conflicts = branch.start(files, other, tip_wins=not task.brings)
        if conflicts:
            break
    with pool.use(start, branch.name, in_checkout=task.needs_checkout, place=place) as space:
        space.marker.base, space.marker.subject = tip, messages.work(task)
        space.marker.stand_in = target if task.ahead else None
        log = logs.file(pool.repository, task.id, number, "setup")
        pool.set_up(task.id, space, log, cancel, must_pass=start == tip)
        if conflicts:
            space.start_merge(other)
        yield space
