"""After a confined command: making what it left safe to read, and taking its work.

This comes before any git of ours looks at the worktree, also after a kill.
"""

import os
import re
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from tracker.git import config, links
from tracker.git.program import git
from tracker.git.repository import Repository
from tracker.git.worktrees import Worktree, erase
from tracker.sandbox import private_git
from tracker.sandbox.worker_commits import take_work
from tracker.system import disk

# The settings of an inner repository that name no program and no place to write.
_HARMLESS = re.compile(
    r"core\.(repositoryformatversion|filemode|logallrefupdates|ignorecase|symlinks|autocrlf)"
    r"|extensions\.(objectformat|refstorage)|remote\..*\.(url|fetch)|branch\..*\.(remote|merge)"
    r"|user\.(name|email)|submodule\..*\.(url|active)"
)


def collect(repository: Repository, tree: Worktree) -> None:
    folder = private_git.folder_of(tree)
    note = private_git.note_of(tree)
    if note.exists():
        drop_links(folder)
        for inner in sorted(_git_entries(tree.path), key=lambda path: -len(path.parts)):
            _make_harmless(inner, repository, tree)
        branch = os.fsdecode(note.read_bytes())
        if branch and tree.exists:
            take_work(repository, tree, branch)
        note.unlink()
    erase(folder)


def drop_links(folder: Path) -> None:
    """Leave only plain files, since we would follow a link to where the command could not go."""
    for parent, folders, files in os.walk(folder):
        for path in (os.path.join(parent, name) for name in (*folders, *files)):
            # Other workers may be changing the notes.
            with suppress(FileNotFoundError):
                if stat.S_IFMT(os.lstat(path).st_mode) not in (stat.S_IFREG, stat.S_IFDIR):
                    os.unlink(path)


def _git_entries(top: Path) -> list[Path]:
    found = []
    for parent, folders, files in os.walk(top):
        if ".git" in folders or ".git" in files:
            found.append(Path(parent, ".git"))
            folders[:] = [name for name in folders if name != ".git"]
    return found


def _make_harmless(entry: Path, repository: Repository, tree: Worktree) -> None:
    """Strip an inner repository of hooks and unsafe settings, since our git would obey them."""
    is_link = entry.is_symlink() or not entry.is_dir()
    target = _target(entry)
    if entry.parent == tree.path:
        if target != tree.git_dir:
            erase(entry)
        return
    if is_link:
        entry.unlink()
        if not target:
            return
        if module := _module(target, repository, tree):
            shutil.move(module, entry)
        else:
            # Such as a worktree that the command added. Its files must not pass for the project's.
            git(entry.parent, "init", "-q", "--template=")
    drop_links(entry)
    for name in ("hooks", "commondir", "config.worktree"):
        erase(entry / name)
    settings = config.listed(Path("/"), "--file", str(entry / "config"), "--list")
    storage = str(repository.common / "modules")
    kept = [
        (key, value)
        for key, value in settings
        if _HARMLESS.fullmatch(key)
        or (key == "lfs.storage" and os.path.normpath(value).startswith(storage))
    ]
    erase(entry / "config")
    disk.replace(entry / "config", config.encoded(kept), durable=False)


def _target(entry: Path) -> Path | None:
    """Where a `.git` file leads. Some tools leave an empty one, to stop git's search."""
    is_plain = entry.is_file() and not entry.is_symlink()
    is_link = is_plain and entry.read_bytes().startswith(b"gitdir: ")
    return links.entry_of(entry.parent) if is_link else None


def _module(target: Path, repository: Repository, tree: Worktree) -> Path | None:
    """The repository of a submodule that was fetched in the sandbox, ours or an inner clone's."""
    if target.is_relative_to(tree.git_dir / "modules"):
        target = private_git.folder_of(tree) / target.relative_to(repository.common)
    elif "/.git/modules/" not in str(target) or not target.resolve().is_relative_to(
        tree.path.resolve()
    ):
        return None
    return target if target.is_dir() and not target.is_symlink() else None
