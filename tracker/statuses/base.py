"""A spec's base: the branch that its integration branch began from, and will be merged into."""

from functools import lru_cache

from tracker.errors import TrackerError
from tracker.git import history
from tracker.git.names import HEADS
from tracker.merges import unmerged as _unmerged
from tracker.merges.unmerged import Unmerged
from tracker.statuses.snapshot import Snapshot


@lru_cache(16)
def _is_branch(snapshot: Snapshot, name: str) -> bool:
    """Hundreds of specs may ask about one base."""
    return snapshot.repository.is_branch(name)


@lru_cache(16)
def _is_local(snapshot: Snapshot, name: str) -> bool:
    return bool(name and snapshot.repository.tip(name))


@lru_cache(16)
def _tips_in(snapshot: Snapshot, base: str) -> set[str]:
    return {*snapshot.repository.refs(f"--merged={HEADS}{base}", HEADS).values()}


def base_of(snapshot: Snapshot, spec: str) -> str | None:
    """A branch here or on a remote. One that began on a tag or a bare commit has the default.

    None if it has been deleted: no other branch may stand in for it.
    """
    repository, record = snapshot.repository, snapshot.ledger.spec(spec)
    named = record.base_branch if record else None
    if named and _is_branch(snapshot, named):
        return named
    if named and not repository.commit(named):
        return history.renamed(repository, named)
    return repository.default_branch()


def local_base(snapshot: Snapshot, spec: str) -> str | None:
    """The branch that `merge` moves. For a base such as `origin/main`, that is `main`."""
    base = base_of(snapshot, spec) or ""
    for name in (base, base.partition("/")[2]):
        if _is_local(snapshot, name) and name != snapshot.branches[spec]:
            return name
    return None


def no_base(snapshot: Snapshot, spec: str) -> TrackerError:
    record, branch = snapshot.ledger.spec(spec), snapshot.branches[spec]
    message = f"{branch} has no base branch here"
    if record and record.base_branch:
        message = f"{branch} began on {record.base_branch}, which is no branch here any more"
    command = snapshot.last_run(spec).command(
        "--base", snapshot.repository.default_branch() or "BRANCH"
    )
    return TrackerError("unknown-base", message, f"Name its base, as in `{command}`.")


def unmerged(snapshot: Snapshot, spec: str, base: str | None = None) -> Unmerged | None:
    """The spec's branch beside `base`, or else the one that `merge` moves. None without both."""
    tip = snapshot.tips.get(spec)
    base = base or (tip and (local_base(snapshot, spec) or base_of(snapshot, spec)))
    commit = base and snapshot.repository.commit(base)
    if not (tip and commit):
        return None
    given = snapshot.repository, snapshot.ledger, spec, tip, commit, snapshot.may_hold_tickets
    return _unmerged.unmerged(*given, base_name=base)


def is_merged(snapshot: Snapshot, spec: str) -> bool:
    """Whether the base has all of the branch's work, however it got there."""
    base = local_base(snapshot, spec) if spec in snapshot.tips else None
    if base and snapshot.tips[spec] in _tips_in(snapshot, base):
        return True
    work = unmerged(snapshot, spec)
    return not work.own if work else spec not in snapshot.tips


def behind(snapshot: Snapshot, spec: str) -> int:
    """How many commits of its base the integration branch lacks, unless it is done with."""
    tip = snapshot.tips.get(spec)
    base = base_of(snapshot, spec) if tip else None
    count = history.count(snapshot.repository, base, tip) if base and tip else 0
    return 0 if count and not snapshot.unfinished(spec) and is_merged(snapshot, spec) else count
