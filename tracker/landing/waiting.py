"""Landing for a command that waits for the result: `accept`, `revert`, `reopen` or `merge`."""

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec import structs

from tracker.checks.gate import Gate
from tracker.checks.result import Rejection
from tracker.errors import TrackerError
from tracker.git.repository import Repository
from tracker.landing.candidate import Candidate
from tracker.landing.lander import Lander
from tracker.landing.outcomes import InLine, Landed
from tracker.landing.queue import Held
from tracker.landing.routes import ROUTES
from tracker.landing.ticket_files import TicketFiles
from tracker.landing.tip import Tip
from tracker.ledger.store import Ledger
from tracker.pools import open_pool
from tracker.project import Project
from tracker.settings.rules import Rules
from tracker.statuses.snapshot import Snapshot
from tracker.system import disk
from tracker.worktrees.environment import require_own_code
from tracker.worktrees.left import left_by
from tracker.worktrees.workspace import retire_all

# Whose worktrees these commands' gates run in.
OWNER = "accept"

# Gives candidates that land together. It is asked again after each check, and raises once they are
# no longer wanted.
Proposal = Callable[[Snapshot], Sequence[Candidate]]
Outcome = Landed | Held | Rejection | TrackerError | None


@contextmanager
def sole_command(project: Project, spec: str, timeout: float = -1) -> Iterator[list[Path]]:
    """Commands that may gate take turns at a spec. Gives the worktrees cleared after a killed one.

    May raise `TimeoutError`.
    """
    repository = project.repository
    with disk.locked(repository.lock(f"{OWNER}-{spec}"), timeout=timeout):
        yield retire_all(repository, left_by(repository, spec, OWNER))


def without_workers_moves(project: Project, spec: str) -> Snapshot:
    """The state once any move that a worker made of the integration branch is undone."""
    snapshot = project.snapshot()
    if spec not in snapshot.tips:
        return snapshot
    for owner in ("ticket", "run"):
        tip = Tip(project.repository, spec, snapshot.branches[spec], owner).read()
    return snapshot if tip == snapshot.tips[spec] else project.snapshot()


def landing_lock(repository: Repository, id_: str) -> Path:
    """Held while `accept` has the task in its queue."""
    return repository.lock(f"landing-{id_}")


def unknown_gate(name: str) -> TrackerError:
    message = f"{name} comes from a run whose gate is not known on this machine"
    return TrackerError("no-gate", message, 'Give it with --gate CMD, or go without: --gate "".')


def land(
    project: Project, ledger: Ledger, rules: Rules, spec: str, propose: Proposal
) -> Landed | Held | Rejection | None:
    """Take candidates that land together through the queue. None if there is nothing to land."""
    ((_, outcome),) = land_each(project, ledger, rules, spec, [propose])
    if isinstance(outcome, TrackerError):
        raise outcome
    return outcome


def land_each(
    project: Project, ledger: Ledger, rules: Rules, spec: str, proposals: Sequence[Proposal]
) -> Generator[tuple[int, Outcome], None, None]:
    """One queue for proposals of one route. Gives each one's index and fate, as that is known."""
    snapshot, queued = project.snapshot(), dict[int, Sequence[Candidate]]()
    for index, propose in enumerate(proposals):
        wanted = _asked(propose, snapshot)
        if isinstance(wanted, TrackerError | None):
            yield index, wanted
        else:
            queued[index] = wanted
    if not queued:
        return
    first, woken = next(iter(queued.values()))[0], threading.Event()
    rules = _rules_for(first, rules, spec)
    require_own_code(project.repository, rules.run)
    # A move of the base is never undone.
    owner = "run" if first.branch == snapshot.branches[spec] else None
    tip = Tip(project.repository, spec, first.branch, owner)
    with (
        project.cancel.calling(woken.set),
        closing(open_pool(project, rules, spec, OWNER)) as pool,
        closing(Lander(ledger, rules, tip, Gate(pool, rules.run), woken.set)) as lander,
    ):
        for together in queued.values():
            lander.add(*together)
        while queued:
            woken.clear()
            project.cancel.check()
            indexes = {it.id: index for index, together in queued.items() for it in together}
            news = lander.advance(TicketFiles(project, snapshot.catalog))
            ended = {indexes[it.id]: fate for it, fate, _ in news if not isinstance(fate, InLine)}
            yield from ended.items()
            queued = {index: it for index, it in queued.items() if index not in ended}
            if not queued:
                return
            woken.wait()
            snapshot = project.snapshot()
            for index, together in [*queued.items()]:
                wanted = _asked(proposals[index], snapshot)
                if wanted == together:
                    continue
                lander.drop(queued.pop(index)[0].id)
                if isinstance(wanted, TrackerError | None):
                    yield index, wanted
                else:
                    queued[index] = wanted
                    lander.add(*wanted)


def _asked(propose: Proposal, snapshot: Snapshot) -> Sequence[Candidate] | TrackerError | None:
    try:
        return propose(snapshot) or None
    except TrackerError as error:
        return error


def _rules_for(candidate: Candidate, rules: Rules, spec: str) -> Rules:
    """Where no command will run, nothing that a command needs may stand in the way."""
    is_gated = "gate" in ROUTES[candidate.route].checks
    if is_gated and rules.lacks_a_gate:
        raise unknown_gate(spec)
    if is_gated and rules.run.may_gate:
        return rules
    return structs.replace(rules, run=structs.replace(rules.run, gate="", sandbox=False))
