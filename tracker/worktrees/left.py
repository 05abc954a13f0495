"""Finding the worktrees that earlier processes have left."""

from contextlib import suppress
from pathlib import Path

from tracker import folders
from tracker.git.repository import Repository
from tracker.git.worktrees import Worktree, worktrees


def is_ours(repository: Repository, tree: Worktree) -> bool:
    return tree.is_managed or tree.path.is_relative_to(folders.worktrees(repository))


def forgotten(repository: Repository, spec: str) -> list[Path]:
    """The folders of a spec's worktrees that hold files, and that git no longer knows."""
    with suppress(OSError):
        found = [path for path in folders.worktrees(repository, spec).iterdir() if path.is_dir()]
        known = {tree.path for tree in worktrees(repository)}
        return [path for path in found if path not in known and any(path.glob("*"))]
    return []


def left_by(repository: Repository, spec: str, owner: str) -> list[Worktree]:
    """The worktrees that an owner made for a spec, and did not remove."""
    folder = folders.worktrees(repository, spec).name
    return [
        tree
        for tree in worktrees(repository)
        if (tree.path.parent.name, tree.path.name.rpartition("-")[0]) == (folder, owner)
        and is_ours(repository, tree)
    ]
