"""Where the files that belong to attempts lie. None of them is in a checkout."""

from pathlib import Path

from tracker.git.names import safe, safe_path
from tracker.git.repository import Repository


def spec_folder(repository: Repository, spec: str) -> Path:
    """All that a spec's workers read and write outside their worktrees."""
    return repository.state / "specs" / safe(spec)


def notes(repository: Repository, spec: str) -> Path:
    return spec_folder(repository, spec) / "notes"


def dashboard(repository: Repository, spec: str) -> Path:
    return spec_folder(repository, spec) / "dashboard.html"


def contexts(repository: Repository, spec: str) -> Path:
    return spec_folder(repository, spec) / "context"


def has_context(repository: Repository, spec: str | None = None) -> bool:
    """Whether a step of this spec, or of any, has written its context file."""
    return any(repository.state.glob(f"specs/{safe(spec) if spec else '*'}/context/*/*.json"))


def context(repository: Repository, ticket: str) -> Path:
    """Where a ticket's steps write their context files."""
    spec, _, key = ticket.partition("/")
    return contexts(repository, spec) / safe(key)


def brief(repository: Repository, ticket: str) -> Path:
    """What a ticket's worker is pointed at: feedback, handoffs, and copies of untracked text."""
    spec, _, key = ticket.partition("/")
    return spec_folder(repository, spec) / "briefs" / safe(key)


def worktrees(repository: Repository, spec: str | None = None) -> Path:
    return repository.state / "worktrees" / (safe(spec) if spec else "")


def log(repository: Repository, ticket: str, attempt: int, stage: str) -> Path:
    return _logs(repository, ticket) / f"{attempt}-{safe(stage)}.log"


def logs(repository: Repository, ticket: str, attempt: int) -> list[Path]:
    """An attempt's logs, in the order that they were last written."""
    found = _logs(repository, ticket).glob(f"{attempt}-*.log")
    return sorted(found, key=lambda path: path.stat().st_mtime_ns)


def tail(path: Path, limit: int = 4000) -> str:
    """The end of a log of any size: about `limit` bytes, from the start of a line."""
    try:
        with path.open("rb") as file:
            skipped = file.seek(max(0, file.seek(0, 2) - limit))
            text = file.read(limit).decode(errors="replace").replace("\0", "").rstrip()
    except OSError:
        return ""
    return (text.partition("\n")[2] or text) if skipped else text


def _logs(repository: Repository, ticket: str) -> Path:
    return repository.local / "logs" / safe_path(ticket)
