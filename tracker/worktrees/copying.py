"""Bringing the files that `copy` names into a worktree."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from tracker.git.repository import Repository
from tracker.git.worktrees import Worktree, erase
from tracker.system import globs


def copy_into(repository: Repository, tree: Worktree, patterns: Iterable[str]) -> list[str]:
    """Copy what the patterns match in the checkout, and give those files and folders."""
    found = {
        path: top / path
        for top in (repository.home, repository.top)
        for pattern in patterns
        for path in globs.find(top, pattern)
    }
    tracked = set(tree.tracked(list(found))) if found else set()
    return [it for path, source in found.items() for it in _copy(source, tree.path, path, tracked)]


def _copy(source: Path, worktree: Path, path: str, tracked: set[str]) -> Iterator[str]:
    target = worktree / path
    if path in tracked or not target.parent.resolve().is_relative_to(worktree):
        return
    if any(name.startswith(f"{path}/") for name in tracked):
        for child in source.iterdir():
            yield from _copy(child, worktree, f"{path}/{child.name}", tracked)
        return
    erase(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copy2(source, target)
    yield path
