"""The stash, which all worktrees share: keeping workers to their own entries, and putting back."""

import os
import re
import shlex
import shutil
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from math import inf
from pathlib import Path

from tracker.git import own_stash
from tracker.git.program import git
from tracker.git.repository import Repository
from tracker.git.worktrees import Worktree
from tracker.system import disk

_WRAPPER = """#!/bin/sh
case " $* " in *" stash "*) exec {guarded} "$@";; esac
exec {plain} "$@"
"""


def wrapper(repository: Repository) -> Path:
    """A folder for the front of PATH, with a `git` that hands `stash` to `own_stash`."""
    home = repository.local / "bin"
    others = [folder for folder in os.get_exec_path() if Path(folder).parent != home]
    plain = os.path.abspath(shutil.which("git", path=os.pathsep.join(others)) or "git")
    guarded = shlex.join([sys.executable, "-I", own_stash.__file__, plain])
    script = os.fsencode(_WRAPPER.format(guarded=guarded, plain=shlex.quote(plain)))
    file = home / f"{zlib.crc32(script):08x}" / "git"
    if not os.access(file, os.X_OK):
        disk.replace(file, script, durable=False)
        file.chmod(0o755)
    return file.parent


def entries(repository: Repository) -> dict[str, str]:
    """Each entry's commit and description, newest first."""
    if not repository.database.ref("refs/stash"):
        return {}
    lines = git(repository.top, *own_stash.LIST, ok=None).text.split("\n")
    return {sha: about for sha, _, about in (line.partition(" ") for line in lines if line)}


def parts(repository: Repository, entry: str) -> list[str]:
    """The commits with an entry's changes: to tracked files, and then its untracked files."""
    return [entry, *repository.database.parents_and_message(entry)[0][2:]]


def changes(repository: Repository, entry: str) -> dict[str, tuple[bytes, bytes]]:
    """Each file that an entry changes, before and after."""
    database = repository.database
    found = {}
    for commit in parts(repository, entry):
        parents = database.parents_and_message(commit)[0]
        new = database.tree_of(commit)
        old = database.tree_of(parents[0]) if parents else None
        for path, _ in database.changes(old, new):
            before = repository.read(old, path) if old else None
            found[path] = before or b"", repository.read(new, path) or b""
    return found


def made_since(repository: Repository, time: float) -> dict[str, str]:
    """The entries made since a time. Popped ones are found too, among the loose objects."""
    common = repository.common

    def is_new(path: Path) -> bool:
        with suppress(OSError):
            return path.stat().st_mtime >= time
        return False

    if not any(is_new(common / name) for name in ("logs/refs", "logs/refs/stash", "reftable")):
        return {}
    files = (
        file for folder in common.glob("objects/??") if is_new(folder) for file in folder.iterdir()
    )
    names = (f.parent.name + f.name for f in files if f.name.isalnum() and is_new(f))
    options = ("--no-walk", "--ignore-missing", "--merges", "--no-commit-header", "--format=%H %s")
    listed = git(
        repository.top, "rev-list", *options, "--stdin", stdin="\n".join(names).encode(), ok=None
    )
    return dict(re.findall(r"(?m)^(\w+) ((?:WIP on|On) .+: .*)", listed.text))


def own(tree: Worktree) -> list[str]:
    """The entries that are known to have been made in a worktree."""
    with suppress(FileNotFoundError):
        return (tree.git_dir / own_stash.MADE_HERE).read_text().split()
    return []


def put_back(repository: Repository, entry: str, about: str) -> None:
    with own_stash.turn(repository.common):
        if entry not in entries(repository):
            git(repository.top, "stash", "store", "-m", about, entry)


def take_own(
    repository: Repository, tree: Worktree, branch: str, keep: Callable[[str], None]
) -> None:
    """Drop the entries that were made in a worktree and are still there, once `keep` has each."""
    if not (tree.git_dir.exists() and entries(repository)):
        return
    # After a kill, or where git was not the wrapper, only an entry's branch and age tell.
    made = own(tree)
    since = int((tree.git_dir / "commondir").stat().st_mtime) if tree.is_managed else inf
    with own_stash.turn(repository.common):
        listed = git(repository.top, *own_stash.LIST, "--format=%H %ct %s").text.split("\n")
        for number, line in reversed(list(enumerate(filter(None, listed)))):
            entry, time, subject = line.split(" ", 2)
            if entry in made or (f" {branch}: " in subject and int(time) >= since):
                keep(entry)
                git(repository.top, "stash", "drop", "-q", str(number))
