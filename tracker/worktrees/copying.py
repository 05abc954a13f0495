"""Bringing the files that `copy` names into a worktree."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from tracker.git.repository import Repository
from tracker.git.worktrees import Worktree, erase
from tracker.system import globs


def copy_into(repository: Repository, tree: Worktree, patterns: Iterable[str]) -> bool:
    """Copy what the patterns match in the checkout, and say whether there was anything."""
    found = {
        path: top / path
        for top in (repository.home, repository.top)
        for pattern in patterns
        for path in globs.find(top, pattern)
    }
    tracked = set(tree.tracked(list(found))) if found else set()
    for path, source in found.items():
        _copy(source, tree.path, path, tracked)
    return bool(found)


def _copy(source: Path, worktree: Path, path: str, tracked: set[str]) -> None:
    target = worktree / path
    if path in tracked or not target.parent.resolve().is_relative_to(worktree):
        return
    if any(name.startswith(f"{path}/") for name in tracked):
        for child in source.iterdir():
            _copy(child, worktree, f"{path}/{child.name}", tracked)
        return
    erase(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copy2(source, target)
