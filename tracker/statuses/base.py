"""A spec's base: the branch that its integration branch began from, and will be merged into."""

from tracker.git import history
from tracker.statuses.snapshot import Snapshot


def base_of(snapshot: Snapshot, spec: str) -> str | None:
    """A branch here or on a remote. One that began on a tag or a bare commit has the default."""
    repository, record = snapshot.repository, snapshot.ledger.spec(spec)
    named = record.base_branch if record else None
    return named if named and repository.is_branch(named) else repository.default_branch()


def local_base(snapshot: Snapshot, spec: str) -> str | None:
    """The branch that `merge` moves. For a base such as `origin/main`, that is `main`."""
    base = base_of(snapshot, spec) or ""
    for name in (base, base.partition("/")[2]):
        if name and snapshot.repository.tip(name) and name != snapshot.branches[spec]:
            return name
    return None


def behind(snapshot: Snapshot, spec: str) -> int:
    """How many commits of its base the integration branch lacks."""
    tip = snapshot.tips.get(spec)
    base = base_of(snapshot, spec) if tip else None
    return history.count(snapshot.repository, base, tip) if base and tip else 0
