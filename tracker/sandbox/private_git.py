"""The git directory that a confined command sees in place of the real one.

It has a copy of the refs, config and hooks, and reads the real objects. So git works as ever, and
nothing that it does reaches the repository. `after_command` then takes the worker's own changes.
"""

import os
import re
import shutil
from pathlib import Path

from tracker.git import config
from tracker.git.links import HOME_FILE
from tracker.git.names import HEADS
from tracker.git.repository import Repository
from tracker.git.worktrees import OPERATIONS, Worktree
from tracker.sandbox.bubblewrap import Mount
from tracker.system import disk

_SHOWN = ("index", "modules", "git-crypt", "tracker")
# Ordinary commands write these: `pre-commit install`, `git gc`, `git fetch --unshallow`.
_COPIED = ("hooks", "info", "shallow")
# Git and git-lfs both read from here what they lack.
_BORROWED = "borrowed"
_LEFT_OUT = re.compile(
    r"include|credential\.|http\..*extraheader|url\.|extensions\.(refstorage|worktreeconfig)"
    r"|core\.(worktree|sparsecheckout)"
)
# The keys are hidden, and the real index could not use a shared part that was written here.
_FORCED = [(key, "false") for key in ("commit.gpgSign", "tag.gpgSign", "core.splitIndex")]


def folder_of(tree: Worktree) -> Path:
    return tree.git_dir / "tracker" / "sandbox"


def note_of(tree: Worktree) -> Path:
    """The file that names the branch, until its work has been collected. A gate's is empty."""
    return folder_of(tree).with_suffix(".branch")


def entry_of(tree: Worktree) -> Path:
    return folder_of(tree) / "worktrees" / tree.git_dir.name


def config_of(repository: Repository) -> bytes:
    """The repository's own config, less its credentials."""
    own = config.listed(repository.top, "--local", "--includes", "--list")
    own += config.listed(repository.git_dir, "--file", "config.worktree", "--list")
    kept = [(k, re.sub(r"^(https?://)[^/@]*@", r"\1", v)) for k, v in own if not _LEFT_OUT.match(k)]
    return config.encoded(kept + _FORCED)


def make(repository: Repository, tree: Worktree, settings: bytes) -> list[Mount]:
    common = repository.common
    folder = folder_of(tree)
    entry = entry_of(tree)
    refs = {name: sha for name, sha in repository.refs().items() if name != "refs/stash"}
    files = {
        folder / "config": settings,
        folder / "HEAD": _head(Worktree(repository.top, common)),
        folder / "packed-refs": os.fsencode(
            "".join(f"{sha} {name}\n" for name, sha in refs.items())
        ),
        folder / "objects/info/alternates": os.fsencode(f"{common}/{_BORROWED}/objects\n"),
        entry / "HEAD": _head(tree),
    }
    for file, data in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
    (folder / "refs").mkdir(exist_ok=True)
    for name in (name for name in _COPIED if os.path.lexists(common / name)):
        copy(common / name, folder / name)
    for name in os.listdir(tree.git_dir):
        is_wanted = name in ("commondir", "gitdir", "index", "git-crypt", HOME_FILE, *OPERATIONS)
        if is_wanted or name.startswith("sharedindex."):
            copy(tree.git_dir / name, entry / name)
    disk.replace(note_of(tree), os.fsencode(tree.branch or ""), durable=False)
    shown = [*(common / name for name in _SHOWN), tree.git_dir / "tracker", repository.git_dir]
    return [
        *(Mount(path, "read") for path in shown),
        *(Mount(common / _BORROWED / name, "read", common / name) for name in ("objects", "lfs")),
        Mount(common, "write", folder),
    ]


def copy(source: Path, target: Path) -> None:
    if source.is_dir() and not source.is_symlink():
        shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns("*.sample"))
    else:
        shutil.copy2(source, target, follow_symlinks=False)


def _head(tree: Worktree) -> bytes:
    if branch := tree.branch:
        return os.fsencode(f"ref: {HEADS}{branch}\n")
    detached = (tree.git_dir / "HEAD").read_bytes()
    return f"{tree.heads()[0]}\n".encode() if detached.startswith(b"ref:") else detached
