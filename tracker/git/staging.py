"""Turning a worktree's files into a tree: all that was written there, and nothing else."""

import hashlib
import os
import re
import shutil
import stat
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from tracker.git import submodules
from tracker.git.program import failure
from tracker.git.repository import Repository
from tracker.git.worktrees import HIDDEN, Worktree

_NO_ROOM = re.compile(r"No space left on device|Disk quota exceeded|Out of diskspace")


class Staged(NamedTuple):
    tree: str
    # Why the tree is not everything, if so.
    left_out: str


def stage(
    repository: Repository, tree: Worktree, head: str, without: Sequence[str], *, deletions: bool
) -> Staged:
    """Stage all that is not ignored. `head` is the tree of the last commit."""
    index = tree.index()
    if tree.is_managed:
        _reveal(tree, index)
    # In a copy, or after a kill our half-done staging would read as the worker's own.
    real = tree.git_dir / "index"
    draft = tree.git_dir / "tracker-index"
    for leftover in (draft, draft.with_suffix(".lock")):
        leftover.unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        shutil.copy2(real, draft)
    git = partial(tree.git, env={"GIT_INDEX_FILE": str(draft)})
    which = "--all" if deletions else "--ignore-removal"
    added = git("add", which, "--sparse", "--ignore-errors", ".", check=False)
    if added.code and _NO_ROOM.search(added.error):
        raise failure("add", added)
    if without:
        names = os.fsencode("\0".join(without))
        unstage = ("reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul")
        git("--literal-pathspecs", *unstage, stdin=names)
    database = repository.database
    staged = git("write-tree").text
    modes = {
        path: database.entry(staged, path) for path, sha in database.changes(head, staged) if sha
    }
    changed = {path: entry for path, entry in modes.items() if entry}
    if untouched := _untouched(repository, tree, head, index, changed):
        git("update-index", "-z", "--index-info", stdin=untouched)
        staged = git("write-tree").text
    draft.replace(real)
    new_links = [path for path, (mode, _) in changed.items() if mode == submodules.MODE]
    links = [*submodules.links_in(index), *new_links]
    # Git only warns of a folder that it cannot read, and leaves it out.
    if closed := re.search(r"could not open directory .*", added.error):
        return Staged(staged, closed[0])
    if added.code:
        errors = (line for line in added.error.split("\n") if not line.startswith("warning: "))
        return Staged(staged, next(errors, "git add failed"))
    return Staged(staged, submodules.work_inside(tree.path, links, without))


def _reveal(tree: Worktree, index: bytes) -> None:
    """Drop the flags that hide a file's changes. One that a sparse checkout left out is none."""
    hidden = [
        path
        for tag, path in HIDDEN.findall(index)
        if tag == b"h" or os.path.lexists(tree.path / os.fsdecode(path))
    ]
    if not hidden:
        return
    for flag in ("--no-assume-unchanged", "--no-skip-worktree"):
        tree.git("update-index", "-z", flag, "--stdin", stdin=b"\0".join(hidden), check=False)


def _untouched(
    repository: Repository,
    tree: Worktree,
    head: str,
    index: bytes,
    changed: dict[str, tuple[int, str]],
) -> bytes:
    """The old entries of files that differ only because they are older than their attributes."""
    entries = b""
    for path, (mode, new) in changed.items():
        old = repository.database.entry(head, path)
        if not (old and old[0] == mode and stat.S_ISREG(mode) and (tree.path / path).is_file()):
            continue
        # What was stored without conversion has really changed, and so has what a worker staged.
        file = tree.path / path
        name = os.fsencode(path)
        with file.open("rb") as content:
            hashed = hashlib.new("sha1" if len(new) == 40 else "sha256")
            hashed.update(b"blob %d\0" % file.stat().st_size)
            raw = hashlib.file_digest(content, hashed.copy).hexdigest()
        if raw == new or b" %s 0\t%s\0" % (old[1].encode(), name) not in index:
            continue
        given = ("cat-file", "--filters", f"--path={path}", old[1])
        if raw == old[1] or tree.git(*given, check=False)[:2] == (0, file.read_bytes()):
            entries += b"%o %s\t%s\0" % (mode, old[1].encode(), name)
    return entries
