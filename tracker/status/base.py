"""A spec's base: the branch that its integration branch began from, and will be merged into."""

from tracker.git import history
from tracker.git.repository import Repository
from tracker.status.snapshot import Snapshot


def base_of(repository: Repository, snapshot: Snapshot, spec: str) -> str | None:
    """A branch here or on a remote. One that began on a tag or a bare commit has the default."""
    record = snapshot.ledger.spec(spec)
    named = record.base_branch if record else None
    return named if named and repository.is_branch(named) else repository.default_branch()


def behind(repository: Repository, snapshot: Snapshot, spec: str) -> int:
    """How many commits of its base the integration branch lacks."""
    tip = snapshot.tips.get(spec)
    base = base_of(repository, snapshot, spec) if tip else None
    return history.count(repository, base, tip) if base and tip else 0
