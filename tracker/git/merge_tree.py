"""Content merges that touch no working tree."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from tracker.git.program import failure, git
from tracker.git.repository import Repository


class MergedTree(NamedTuple):
    tree: str
    # For each conflicted path, the blob at each stage: 1 is the base, 2 ours, 3 theirs.
    conflicts: dict[str, dict[int, str]]
    clean: bool


def merge(repository: Repository, ours: str, theirs: str) -> MergedTree:
    options = ("--write-tree", "--no-messages", "--allow-unrelated-histories", "-z")
    reply = git(repository.top, "merge-tree", *options, ours, theirs, ok=None)
    if reply.code not in (0, 1) or not reply.items:
        raise failure("merge-tree", reply)
    tree, *entries = reply.items
    conflicts: dict[str, dict[int, str]] = {}
    for entry in entries:
        about, _, path = entry.partition("\t")
        _, sha, stage = about.split()
        conflicts.setdefault(path, {})[int(stage)] = sha
    return MergedTree(tree, conflicts, reply.code == 0)


def absorbs(repository: Repository, commit: str, work: str) -> bool:
    """Whether a commit already has all that `work` changed, as it does after a squash."""
    merged = merge(repository, commit, work)
    tree = f"{commit}^{{tree}}"
    return merged.clean and merged.tree == repository.resolve([tree])[tree]


def merge_text(base: str, ours: str, theirs: str) -> tuple[str, bool]:
    """Merge three texts as git would. Gives the result, and whether it is free of conflicts."""
    with tempfile.TemporaryDirectory() as folder:
        sides = {"ours": ours, "base": base, "theirs": theirs}
        for name, text in sides.items():
            Path(folder, name).write_bytes(text.encode())
        reply = git(Path(folder), "merge-file", "--stdout", *sides, ok=range(128))
    return reply.data.decode(), reply.code == 0
