"""A spec's integration branch: opening it, and finding its tip."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from tracker.errors import InTheWay, TrackerError
from tracker.git import history
from tracker.git.names import HEADS, Move, integration_branch, ticket_branch
from tracker.git.repository import Repository
from tracker.landing.publish import publish
from tracker.ledger.contents import Contents
from tracker.ledger.records import Record, SpecRecord
from tracker.ledger.store import BranchMoved, Ledger
from tracker.ledger.usage import total
from tracker.settings.schema import RunSettings
from tracker.statuses.base import base_of, local_base, unmerged
from tracker.statuses.snapshot import Snapshot
from tracker.workflow.task import task_id


def open_branch(
    ledger: Ledger,
    spec: str,
    base: str | None = None,
    name: str | None = None,
    run: RunSettings | None = None,
) -> str:
    """Create the integration branch, or find it where it was left. Gives its name.

    A `run` that opens it leaves word of its safeguards.
    """
    while True:
        with suppress(BranchMoved):
            return _open(ledger, spec, base, name, run)


def _open(
    ledger: Ledger, spec: str, base: str | None, name: str | None, run: RunSettings | None
) -> str:
    repository, seen = ledger.repository, ledger.read().spec(spec)
    branch = name or (seen.branch if seen else integration_branch(spec))
    ref, tip = HEADS + branch, repository.tip(branch)
    begun_on = base or repository.branch()
    record = SpecRecord(spec, branch, None, begun_on if begun_on != branch else None)
    is_known = bool(tip and seen and seen.branch == branch)
    if seen and is_known:
        is_new_base = base and base != branch and repository.is_branch(base)
        record = seen._replace(base_branch=base) if is_new_base else seen
    if run:
        record = record._replace(gated=bool(run.gate), prove=run.prove, hold=run.hold)
    if record == seen and ledger.theirs(ref) == tip:
        return branch

    def effect(contents: Contents) -> Sequence[Record | SpecRecord]:
        if contents.spec(spec) != seen:
            raise BranchMoved
        return [record] if tip else _afresh(contents, record._replace(base=start))

    start = tip or require_base(repository, base)
    why = f"{spec}: resume {branch}" if tip else f"{spec}: start {branch}"
    publish(ledger, "start", Move(ref, tip, start), why, effect)
    return branch


def _afresh(contents: Contents, record: SpecRecord) -> list[Record | SpecRecord]:
    """A new branch is new work, and gets a review of its own. What was spent stays counted."""
    ids = [task_id(record.spec, "review"), task_id(record.spec, "fix")]
    spent = [contents.record(id_).usage for id_ in ids]
    if old := contents.spec(record.spec):
        spent.append(old.usage)
    cleared = [Record(id_) for id_ in ids if id_ in contents.records]
    return [record._replace(usage=total(spent)), *cleared]


def catch_up(ledger: Ledger, snapshot: Snapshot, spec: str, *, pinned: bool = False) -> bool:
    """Bring the integration branch up to its base, if that has all of its work.

    A branch with no work yet follows only a base that is checked out. A `pinned` one follows only
    for the sake of a blocker's work.
    """
    repository, record, tip = ledger.repository, snapshot.ledger.spec(spec), snapshot.tips.get(spec)
    if not (record and tip and snapshot.unfinished(spec)):
        return False
    is_first_round = tip == record.base
    if is_first_round and record.base_branch != repository.branch():
        return False
    is_needed = any(name == spec for name, _ in snapshot.absent_blockers)
    if not is_needed and (pinned or (is_first_round and ledger.is_shared)):
        return False
    for base in filter(None, dict.fromkeys([base_of(snapshot, spec), local_base(snapshot, spec)])):
        work = unmerged(snapshot, spec, base)
        if work and not work.own and not history.is_ancestor(repository, work.base, tip):
            return _follow(ledger, record, tip, base, work.base)
    return False


def _follow(ledger: Ledger, record: SpecRecord, tip: str, base: str, head: str) -> bool:
    repository, database = ledger.repository, ledger.repository.database
    if tip not in history.first_parents(repository, head):
        # The branch moves only forward, and its landings stay on its own line.
        head = database.commit(
            database.tree_of(head), [tip, head], f"Merge {base} into {record.branch}"
        )

    def effect(contents: Contents) -> list[SpecRecord]:
        known = contents.spec(record.spec) or record
        return [known._replace(caught_up=(*known.caught_up, (tip, head)))]

    try:
        publish(
            ledger,
            "catch-up",
            Move(HEADS + record.branch, tip, head),
            f"{record.spec}: catch up",
            effect,
        )
    except (InTheWay, BranchMoved):
        return False
    return True


def require_base(repository: Repository, base: str | None) -> str:
    commit = repository.commit(base or "HEAD")
    if not commit:
        raise TrackerError("unknown-base", f"`{base}` names no commit", "See `git branch --all`.")
    return commit


def tip_of(repository: Repository, branch: str) -> str:
    tip = repository.database.ref(HEADS + branch)
    if not tip:
        hint = "Run again to start a new one."
        raise TrackerError("branch-gone", f"{branch} has been deleted", hint)
    return tip


def require_branches(repository: Repository, integration: str, tickets: Iterable[str]) -> None:
    """Refuse a name that git would, for the integration branch or for a ticket's."""
    if not repository.is_branch_name(integration) or integration.partition("/")[0] == "ticket":
        message = f"`{integration}` cannot be the name of the integration branch"
        raise TrackerError("bad-branch", message, "Give another with --branch.")
    repository.require_free([integration, *map(ticket_branch, tickets)])
