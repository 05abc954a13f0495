"""The state directory: worktrees, and all that workers read and write outside them."""

from pathlib import Path

from tracker.git.names import safe
from tracker.git.repository import Repository


def spec_folder(repository: Repository, spec: str) -> Path:
    """All that a spec's workers read and write outside their worktrees."""
    return repository.state / "specs" / safe(spec)


def notes(repository: Repository, spec: str) -> Path:
    return spec_folder(repository, spec) / "notes"


def dashboard(repository: Repository, spec: str) -> Path:
    return spec_folder(repository, spec) / "dashboard.html"


def has_context(repository: Repository, spec: str | None = None) -> bool:
    """Whether a step of this spec, or of any, has written its context file."""
    return any(repository.state.glob(f"specs/{safe(spec) if spec else '*'}/context/*/*.json"))


def context(repository: Repository, ticket: str) -> Path:
    """Where a ticket's steps write their context files."""
    spec, _, key = ticket.partition("/")
    return spec_folder(repository, spec) / "context" / safe(key)


def brief(repository: Repository, ticket: str) -> Path:
    """What a ticket's worker is pointed at: feedback, handoffs, and copies of untracked text."""
    spec, _, key = ticket.partition("/")
    return spec_folder(repository, spec) / "briefs" / safe(key)


def worktrees(repository: Repository, spec: str | None = None) -> Path:
    return repository.state / "worktrees" / (safe(spec) if spec else "")


def prepared(repository: Repository) -> Path:
    """What `setup` has made, for any spec."""
    return repository.state / "prepared"
