"""A repository's own configuration: where its hooks lie, and its merge drivers."""

from pathlib import Path

from tracker.git.program import git
from tracker.git.repository import Repository


def hooks_folder(repository: Repository) -> Path:
    """Where git looks for this checkout's hooks."""
    named = git(repository.top, "rev-parse", "--git-path", "hooks", hooks=True).text
    return repository.top / named


def configure(repository: Repository, key: str, value: str) -> bool:
    """Set a key for every worktree of the repository, and say whether that changed it."""
    due = repository.config(key) != value
    if due:
        git(repository.top, "config", "--local", "--replace-all", key, value)
    return due


def remove_section(repository: Repository, name: str) -> bool:
    return git(repository.top, "config", "--local", "--remove-section", name, ok=None).code == 0
