"""Putting a spec's own commits on its base one by one, where git's merge would bring more."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tracker.git.history import Commit
from tracker.landing.ticket_files import TicketFiles
from tracker.merges.commit_range import ancestry
from tracker.merges.unmerged import Unmerged, unmerged
from tracker.workflow.task import Task

# Given the tree before, the merged tree and the commits that went into it, the tree to keep.
Mend = Callable[[str, str, Sequence[str]], str]


class Replay(NamedTuple):
    # Each tree on the way, with the branch's commits that went into it.
    steps: list[tuple[str, list[Commit]]]
    # A commit with the last tree, which git merges with the branch as if the base had never been
    # rewritten. It has the branch's history among its parents, and belongs on no shared branch.
    stand_in: str
    conflicts: list[str]


def replay(files: TicketFiles, work: Unmerged, mend: Mend = lambda _, tree, __: tree) -> Replay:
    """A commit that conflicts goes in with a later one, which may have resolved that."""
    database, own = files.repository.database, {it.sha for it in work.own}
    tree, parents = database.tree_of(work.base), [work.base]
    steps: list[tuple[str, list[Commit]]] = []
    waiting: dict[str, Commit] = {}
    conflicts: list[str] = []
    for sha, commit in work.commits.items():
        behind = ancestry(waiting, commit.parents)
        # To pass over a commit is to pass over all that is behind it.
        if sha not in own and not behind:
            parents = [*(it for it in parents if it not in commit.parents), sha]
            continue
        ours = database.unsigned_commit(tree, parents, "The base")
        merged, found = files.merge(ours, sha)
        if found:
            waiting[sha], conflicts = commit, found
            continue
        included = [*(waiting.pop(it) for it in [*waiting] if it in behind), commit]
        merged = mend(tree, merged, [it.sha for it in included])
        if merged != tree or any(len(it.parents) == 1 for it in included):
            steps.append((merged, included))
        tree, parents = merged, [ours, sha]
    stand_in = database.unsigned_commit(tree, parents, "The base")
    return Replay(steps, stand_in, conflicts if waiting else [])


def brought_by(files: TicketFiles, update: Task, tip: str) -> str:
    """The commit to merge with `tip`, so that it has what an update brings."""
    assert update.brings
    if not update.is_from_base:
        return update.brings
    ledger, is_ticket = files.project.ledger.read(), files.store.may_hold_tickets
    work = unmerged(files.repository, ledger, update.spec, tip, update.brings, is_ticket)
    return update.brings if work.is_plain else replay(files, work).stand_in
