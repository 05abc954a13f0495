"""The two links between a linked worktree and its entry in git's directory, and its HEAD."""

import os
from contextlib import suppress
from pathlib import Path

from tracker.git.names import HEADS
from tracker.git.program import git

# In the entry of a worktree that we made: the checkout that it was made for.
HOME_FILE = "tracker-home"
# What the file HEAD says where refs are in a reftable.
REFTABLE_HEAD = f"{HEADS}.invalid"


def folder_of(entry: Path) -> Path | None:
    with suppress(OSError):
        link = os.fsdecode((entry / "gitdir").read_bytes()).strip()
        return Path(os.path.normpath(entry / link)).parent
    return None


def entry_of(folder: Path) -> Path | None:
    with suppress(OSError):
        link = os.fsdecode((folder / ".git").read_bytes()).removeprefix("gitdir: ").strip()
        # A full disk leaves the file empty.
        return Path(os.path.normpath(folder / link)) if link else None
    return None


def is_copied(entry: Path, folder: Path) -> bool:
    """Whether an entry came with a copy of a repository, and its folder is still the original's."""
    other = entry_of(folder) or _entry_at_home(entry)
    return bool(other and other != entry and os.path.isdir(other) and not other.samefile(entry))


def _entry_at_home(entry: Path) -> Path | None:
    """For a folder that has lost its link: its entry in the repository that it was made for."""
    with suppress(OSError):
        home = Path(os.fsdecode((entry / HOME_FILE).read_bytes()))
        git_dir = entry_of(home) or home / ".git"
        is_linked = (git_dir / "commondir").exists()
        return (git_dir.parent if is_linked else git_dir / "worktrees") / entry.name
    return None


def checked_out(git_dir: Path | str) -> str | None:
    """The branch that a worktree has checked out, or is rebasing."""
    for name in ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name"):
        with suppress(OSError), open(f"{git_dir}/{name}", "rb", buffering=0) as file:
            ref = os.fsdecode(file.read()).removeprefix("ref: ").strip()
            if ref == REFTABLE_HEAD:
                ref = git(Path(git_dir), "--git-dir=.", "symbolic-ref", "-q", "HEAD", ok=None).text
            if ref.startswith(HEADS):
                return ref.removeprefix(HEADS)
    return None
