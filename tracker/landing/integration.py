"""A spec's integration branch: opening it, and finding its tip."""

from contextlib import suppress

from tracker.errors import TrackerError
from tracker.git import history
from tracker.git.branches import InTheWay, advance
from tracker.git.names import HEADS, Move, integration_branch
from tracker.ledger.contents import Contents
from tracker.ledger.model import Record, SpecRecord
from tracker.ledger.store import BranchMoved, Change
from tracker.project import Project
from tracker.statuses.messages import FIX, REVIEW
from tracker.statuses.snapshot import Snapshot


def open_branch(
    project: Project, spec: str, base: str | None = None, name: str | None = None
) -> str:
    """Create the integration branch, or find it where it was left. Gives its name."""
    repository, ledger = project.repository, project.ledger

    def decide(contents: Contents) -> Change | None:
        record = contents.spec(spec)
        branch = name or (record.branch if record else integration_branch(spec))
        ref, begun_on = HEADS + branch, base or repository.branch()
        begun_on = begun_on if begun_on != branch else None
        if tip := repository.database.ref(ref):
            known = record if record and record.branch == branch else None
            if known and ledger.theirs(ref) == tip:
                return None
            adopted = known or SpecRecord(spec, branch, None, begun_on)
            return Change(f"{spec}: resume {branch}", [adopted], Move(ref, tip, tip))
        start = require_base(project, base)
        # A new branch is new work, and gets a review of its own.
        reviews = [
            Record(id_) for id_ in (f"{spec}/{REVIEW}", f"{spec}/{FIX}") if id_ in contents.records
        ]
        created = SpecRecord(spec, branch, start, begun_on)
        return Change(f"{spec}: start {branch}", [created, *reviews], Move(ref, None, start))

    while True:
        with suppress(BranchMoved):
            record = ledger.update(decide).spec(spec)
            assert record
            return record.branch


def catch_up(project: Project, snapshot: Snapshot, spec: str, *, pinned: bool) -> bool:
    """Bring the integration branch up to the one that it began on, if that has all of its work.

    A `pinned` branch, or one that clones share, follows only for the sake of a blocker's work.
    """
    repository, database = project.repository, project.repository.database
    record, tip, head = snapshot.ledger.spec(spec), snapshot.tips[spec], snapshot.head
    if pinned or project.settings.run.remote:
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


def require_base(project: Project, base: str | None) -> str:
    commit = project.repository.commit(base or "HEAD")
    if not commit:
        raise TrackerError("unknown-base", f"`{base}` names no commit", "See `git branch --all`.")
    return commit


def tip_of(project: Project, branch: str) -> str:
    tip = project.repository.database.ref(HEADS + branch)
    if not tip:
        raise TrackerError(
            "branch-gone", f"{branch} has been deleted", "Run again to start a new one."
        )
    return tip
