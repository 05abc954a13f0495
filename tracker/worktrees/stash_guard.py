"""What became of the stash while a command ran, in case its `git` was not the one on its PATH."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from tracker.git import history, stash
from tracker.worktrees.kept import keep
from tracker.worktrees.workspace import Workspace


@contextmanager
def guarding_stash(space: Workspace) -> Iterator[None]:
    # A file's time is from a clock that lags a little.
    before = stash.entries(space.repository)
    since = time.time() - 0.02
    try:
        yield
    finally:
        if suspects := stash.made_since(space.repository, since) | before:
            _examine(space, suspects, before)


def _examine(space: Workspace, suspects: dict[str, str], before: dict[str, str]) -> None:
    repository = space.repository
    branch = space.marker.branch
    left = stash.entries(repository)
    recorded = stash.own(space.tree)
    for entry, about in reversed(suspects.items()):
        is_own = entry in recorded or (entry not in before and f" {branch}: " in about)
        if entry in left:
            continue
        changes = stash.changes(repository, entry)
        changed = _changed(space)
        if is_own:
            if branch and entry not in recorded and changed.isdisjoint(changes):
                ref = keep(repository, branch, entry)
                space.fault = f"the worker did not get its stash back; it is kept as {ref}"
            continue
        is_a_persons = entry in before and " ticket/" not in about
        if changes.keys() <= changed and any(_has(space, *change) for change in changes.items()):
            space.marker.is_tainted = True
            space.mark()
            if is_a_persons:
                stash.put_back(repository, entry, about)
        elif is_a_persons:
            # Whether its owner or a worker dropped it, nobody can tell.
            keep(repository, "stash", entry)


def _changed(space: Workspace) -> set[str]:
    tree = space.tree
    if not tree.exists:
        return set()
    heads = tree.heads()[:1]
    committed = (history.changed_paths(space.repository, space.marker.start, it) for it in heads)
    return {*tree.modified(), *tree.untracked()}.union(*committed)


def _has(space: Workspace, path: str, versions: tuple[bytes, bytes]) -> bool:
    """Whether a file has the lines that a change adds, and lacks those that it removes."""
    file = space.path / path
    now = file.read_bytes() if file.is_file() else b""
    old, new, lines = (set(text.splitlines()) for text in (*versions, now))
    return new - old <= lines and lines.isdisjoint(old - new)
