"""What a run has open for one of its specs while it works."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial

from tracker.checks.gate import Gate
from tracker.journal.writer import Journal
from tracker.landing.lander import Lander
from tracker.landing.ticket_files import TicketFiles
from tracker.landing.tip import Tip
from tracker.ledger.attempts import Attempts
from tracker.pools import open_pool
from tracker.project import Project
from tracker.run.joint_queue import JointQueue
from tracker.settings.rules import Rules
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import Spec
from tracker.work.recovery import runner_names
from tracker.worktrees.pool import Pool


@dataclass
class OpenSpec:
    spec: Spec
    files: TicketFiles
    attempts: Attempts
    journal: Journal
    tip: Tip
    pool: Pool
    gate: Gate
    lander: Lander
    joint_queue: JointQueue
    # What this run goes by in leases.
    runner: str
    # A request to stop that was in the ledger before this run is not meant for it.
    old_request: str | None

    def follow(self, snapshot: Snapshot) -> None:
        """If its files have gone or broken, work that is under way lands by what they last said."""
        if snapshot.catalog.of(self.spec.name):
            self.spec = snapshot.catalog.specs[self.spec.name]
            self.files = TicketFiles(self.files.project, snapshot.catalog)


@contextmanager
def open_spec(
    project: Project,
    rules: Rules,
    snapshot: Snapshot,
    spec: Spec,
    branch: str,
    attempts: Attempts,
    journal: Journal,
    wake: Callable[[], None],
) -> Iterator[OpenSpec]:
    """When this ends, no gate is left, and no worktree that holds nothing."""
    repository, ledger = project.repository, attempts.ledger
    tip = Tip(repository, spec.name, branch, tell=partial(journal.add, "note", ""))
    alone, shared, *_ = runner_names(ledger)
    runner = shared if ledger.is_shared else alone
    record = ledger.read().spec(spec.name)
    with closing(open_pool(project, rules, spec.name, "run")) as pool:
        pool.timing = partial(journal.timing, "setup")
        pool.tell = partial(journal.add, "note", "")
        gate = Gate(pool, rules.run, journal.timing)
        with closing(Lander(ledger, rules, tip, gate, wake)) as lander:
            yield OpenSpec(
                spec,
                TicketFiles(project, snapshot.catalog),
                attempts,
                journal,
                tip,
                pool,
                gate,
                lander,
                JointQueue(lander, gate, rules, tip, runner),
                runner,
                record.stop if record else None,
            )
