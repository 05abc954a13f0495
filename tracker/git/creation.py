"""Making a new repository out of a folder."""

from pathlib import Path

from tracker.git import program
from tracker.git.program import git


def create(top: Path, message: str, mark: str) -> None:
    """Commit all that is in a folder. `is_marked` knows the repository again by `mark`."""
    program.version(top)
    git(top, "init", "-q", "--initial-branch=main", "--object-format=sha1")
    if git(top, "var", "GIT_COMMITTER_IDENT", ok=None).code:
        git(top, "config", "user.name", f"tracker {mark}")
        git(top, "config", "user.email", f"{mark}@example.invalid")
    git(top, "config", "commit.gpgSign", "false")
    git(top, "add", "--all", "--force")
    git(top, "commit", "-q", "-m", message)
    (top / ".git" / f"tracker-{mark}").touch()


def is_marked(top: Path, mark: str) -> bool:
    return (top / ".git" / f"tracker-{mark}").exists()
