"""A worker's own commits once its work has landed. A local ref keeps them until `clean`."""

from collections.abc import Mapping

from tracker.git.names import HEADS, Move, safe, safe_path, ticket_branch
from tracker.git.repository import Repository

_LANDED = "refs/tracker/landed/"


def set_aside(repository: Repository, branches: Mapping[str, tuple[str, str]]) -> None:
    """Replace tickets' branches by such refs. Give each ticket's work and its landing.

    The ref holds the landing too, so that what became of it can be told after any rewrite.
    """
    database = repository.database
    known = repository.resolve([landing for _, landing in branches.values()]) if branches else {}
    for id_, (work, landing) in branches.items():
        parents = [work, landing] if landing in known else [work]
        commit = database.unsigned_commit(database.tree_of(work), parents, f"The work on {id_}")
        database.swap(Move(f"{_LANDED}{safe_path(id_)}/{work[:12]}", None, commit), None)
    database.delete({HEADS + ticket_branch(id_): work for id_, (work, _) in branches.items()})


def forget(repository: Repository, spec: str) -> None:
    repository.database.delete(repository.refs(f"{_LANDED}{safe(spec)}/"))
