"""A spec's integration branch: opening it, and finding its tip."""

from collections.abc import Iterable
from contextlib import suppress

from tracker.errors import TrackerError
from tracker.git import history
from tracker.git.branches import InTheWay, advance
from tracker.git.names import HEADS, Move, integration_branch, ticket_branch
from tracker.git.repository import Repository
from tracker.ledger.contents import Contents
from tracker.ledger.records import Record, SpecRecord
from tracker.ledger.store import BranchMoved, Change, Ledger
from tracker.ledger.usage import total
from tracker.status.snapshot import Snapshot
from tracker.workflow.task import task_id


def open_branch(ledger: Ledger, spec: str, base: str | None = None, name: str | None = None) -> str:
    """Create the integration branch, or find it where it was left. Gives its name."""
    repository = ledger.repository

    def change(contents: Contents) -> Change | None:
        record = contents.spec(spec)
        branch = name or (record.branch if record else integration_branch(spec))
        ref, begun_on = HEADS + branch, base or repository.branch()
        begun_on = begun_on if begun_on != branch else None
        if tip := repository.database.ref(ref):
            known = record if record and record.branch == branch else None
            if (
                known
                and base
                and base not in (known.base_branch, branch)
                and repository.is_branch(base)
            ):
                return Change(f"{spec}: its base is {base}", [known._replace(base_branch=base)])
            if known and ledger.theirs(ref) == tip:
                return None
            adopted = known or SpecRecord(spec, branch, None, begun_on)
            return Change(f"{spec}: resume {branch}", [adopted], Move(ref, tip, tip))
        start = require_base(repository, base)
        # A new branch is new work, and gets a review of its own.
        ids = (task_id(spec, "review"), task_id(spec, "fix"))
        reviews = [Record(id_) for id_ in ids if id_ in contents.records]
        created = SpecRecord(spec, branch, start, begun_on)
        spent = [contents.record(id_).usage for id_ in ids] + ([record.usage] if record else [])
        created = created._replace(usage=total(spent))
        return Change(f"{spec}: start {branch}", [created, *reviews], Move(ref, None, start))

    while True:
        with suppress(BranchMoved):
            record = ledger.update(change).spec(spec)
            assert record
            return record.branch


def catch_up(repository: Repository, snapshot: Snapshot, spec: str, *, pinned: bool) -> bool:
    """Bring the integration branch up to the one that it began on, if that has all of its work.

    A `pinned` branch follows only for the sake of a blocker's work.
    """
    database = repository.database
    record, tip, head = snapshot.ledger.spec(spec), snapshot.tips[spec], snapshot.head
    if pinned:
        is_wanted = any(name == spec for name, _ in snapshot.elsewhere)
    else:
        is_wanted = bool(snapshot.unfinished(spec))
    if not (is_wanted and head and head != tip and record and record.base_branch):
        return False
    if record.base_branch != repository.branch() or not history.is_ancestor(repository, tip, head):
        return False
    if tip not in history.first_parents(repository, head):
        # A fast-forward would move the landings off the branch's own line.
        message = f"Merge {record.base_branch} into {record.branch}"
        head = database.commit(database.tree_of(head), [tip, head], message)
    with suppress(InTheWay):
        return advance(repository, Move(HEADS + record.branch, tip, head), "catch up")
    return False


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
