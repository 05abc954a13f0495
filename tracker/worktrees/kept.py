"""Refs for work that is on no branch, so that it is never lost."""

from tracker.git.names import Move, safe
from tracker.git.repository import Repository

KEPT = "refs/tracker/kept/"


def keep(repository: Repository, owner: str, commit: str, name: str | None = None) -> str:
    """Point a new ref at a commit, and give its name.

    `owner` is a branch, or a word for where the work was. Work of one `name` is kept once.
    """
    ref = f"{KEPT}{owner}/{(name or commit)[:12]}"
    repository.database.swap(Move(ref, None, commit), None)
    return ref


def kept_refs(repository: Repository, spec: str | None = None) -> list[str]:
    """The refs of kept work. With a spec, those of its tickets and those of no ticket."""
    tickets = f"{KEPT}ticket/"
    refs = repository.refs(KEPT)
    own = f"{tickets}{safe(spec)}/" if spec else tickets
    return [ref for ref in refs if ref.startswith(own) or not ref.startswith(tickets)]
