"""Which commits another branch has: themselves, copied by a rebase, or squashed into one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial

from tracker.git import history, merge_tree
from tracker.git.history import Commit
from tracker.git.repository import Repository
from tracker.merges import messages
from tracker.merges.commit_range import RangeLog, ancestry, is_landing


def copies(
    repository: Repository,
    commits: Sequence[Commit],
    there: RangeLog,
    is_ticket: Callable[[str], bool],
) -> dict[str, str]:
    """For each of the commits that `there` has, its commit that holds it. Give the oldest first.

    A commit that was reverted there is among them, since that was somebody's choice.
    """
    found = _by_record(commits, there)
    # A rebase onto a revert applies the work again, and then the reverted commit is no copy of it.
    again = (sha for sha, holder in found.items() if holder in there.undone and holder != sha)
    for sha in [sha for sha in again if history.is_ancestor(repository, found[sha], sha)]:
        del found[sha]
    # A squash also quotes what the branch had before it, in a copy that has lost its trailers.
    sure = {sha for sha, it in found.items() if it == sha or is_landing(there.commits[it])}
    pending = {it.sha: it for it in commits if it.sha not in sure or found[it.sha] in there.undone}
    if pending and there.commits:
        _add_squashes(repository, found, pending, there, is_ticket)
    return found


def holders_of_landings(there: RangeLog) -> dict[str, str]:
    """By a landing's id, the commit that carries it.

    Each squash of a branch quotes all of its landings again, so only the first counts.
    """
    found: dict[str, str] = {}
    for commit in map(there.commits.__getitem__, there.via):
        for landing in messages.landings(commit.message):
            if landing.id not in found or is_landing(commit):
                found[landing.id] = commit.sha
    return found


def _by_record(commits: Sequence[Commit], there: RangeLog) -> dict[str, str]:
    by_id = holders_of_landings(there)
    listed = {
        sha: it.sha for it in reversed(there.by_hand) for sha in messages.squashed(it.message)
    }
    found = {}
    for commit in commits:
        holders = [by_id.get(it.id) for it in messages.landings(commit.message)]
        holder = holders[-1] if holders and all(holders) else listed.get(commit.sha)
        if holder or commit.sha in there.commits:
            found[commit.sha] = holder or commit.sha
    return found


def _add_squashes(
    repository: Repository,
    found: dict[str, str],
    pending: dict[str, Commit],
    there: RangeLog,
    is_ticket: Callable[[str], bool],
) -> None:
    """A squash is the first commit to which a merge of the work would add nothing.

    Work may repeat an earlier change, so a squash must also come after all that the work builds on.
    """
    ours = history.changes(repository, pending.values())
    paths = {path for changed in ours.values() for path in changed}
    theirs = history.changes(repository, there.line, paths) if paths else {}
    added = cache(partial(history.lines_added_by, repository))
    order = {commit.sha: at for at, commit in enumerate(there.line)}
    quoting = {there.via.get(it, it) for it in found.values()}

    def is_later(sha: str | None, than: Commit) -> bool:
        return order.get(there.via.get(sha or "", ""), -1) > order[than.sha]

    def is_squash(holder: Commit, sha: str) -> bool:
        # Comparing lines is far quicker than merging, and rules nearly all of them out.
        if 2 * len(added(sha) & added(holder.sha)) < len(added(sha)):
            return False
        starts = _starts(pending, ancestry(pending, [sha]))
        if any(is_later(found.get(it, it), holder) for it in starts):
            return False
        has_it = partial(_absorbs, repository, sha, starts, is_ticket)
        is_older = history.is_ancestor(repository, holder.sha, sha)
        return not is_older and has_it(holder.sha) and not has_it(holder.parents[0])

    for holder in there.line:
        if holder.sha in quoting and holder.sha not in there.undone:
            pending = {
                sha: it
                for sha, it in pending.items()
                if there.via.get(found.get(sha, "")) != holder.sha or found[sha] in there.undone
            }
        if holder.sha not in theirs or not holder.parents:
            continue
        touching = [sha for sha in pending if theirs[holder.sha].keys() & ours.get(sha, ())]
        last = next((sha for sha in reversed(touching) if is_squash(holder, sha)), None)
        if not last:
            continue
        # Where later work has only come back to the same files, it may not be in the squash.
        tree_of, chain = repository.database.tree_of, ancestry(pending, [last])
        first = next(sha for sha in pending if sha in chain and tree_of(sha) == tree_of(last))
        chain = ancestry(pending, [first])
        # Work that was reverted there can come back only after that.
        chain = {it for it in chain if not is_later(there.undone.get(found.get(it, "")), holder)}
        found |= dict.fromkeys(chain, holder.sha)
        if holder.sha not in there.undone:
            pending = {sha: commit for sha, commit in pending.items() if sha not in chain}


def _starts(commits: Mapping[str, Commit], chain: set[str]) -> list[str]:
    return sorted({parent for sha in chain for parent in commits[sha].parents} - chain)


def _absorbs(
    repository: Repository,
    work: str,
    starts: Iterable[str],
    is_ticket: Callable[[str], bool],
    commit: str,
) -> bool:
    """Whether a commit has all that was changed from `starts` to `work`.

    A ticket's file may differ, if a person had to resolve a conflict in it.
    """
    database = repository.database
    tree = database.tree_of(commit)
    merged = merge_tree.merge(repository, database.unsigned_commit(tree, [*starts], commit), work)
    differing = {path for path, _ in database.changes(tree, merged.tree)}
    return differing <= merged.conflicts.keys() and all(map(is_ticket, merged.conflicts))
