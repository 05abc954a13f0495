"""A person's stash survives a worker, even one whose `git` is not the one on its PATH."""

from collections.abc import Iterator
from contextlib import contextmanager

from tracker.git import history, stash
from tracker.worktrees.kept import keep
from tracker.worktrees.workspace import Workspace


@contextmanager
def guarding_stash(space: Workspace) -> Iterator[None]:
    repository = space.repository
    before = {sha: it for sha, it in stash.entries(repository).items() if " ticket/" not in it}
    try:
        yield
    finally:
        left = stash.entries(repository) if before else {}
        for entry in reversed([entry for entry in before if entry not in left]):
            if stash.paths(repository, entry) <= _changed(space):
                stash.put_back(repository, entry, before[entry])
                space.marker.is_tainted = True
                space.mark()
            else:
                # Whether its owner or a worker dropped it, nobody can tell.
                keep(repository, "stash", entry)


def _changed(space: Workspace) -> set[str]:
    if not (tree := space.tree).exists:
        return set()
    heads = tree.heads()[:1]
    committed = (history.changed_paths(space.repository, space.marker.start, it) for it in heads)
    return {*tree.modified(), *tree.untracked()}.union(*committed)
