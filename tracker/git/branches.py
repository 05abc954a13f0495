"""Moving a shared branch, which a person may have checked out. Only the lander imports this."""

import time
from collections.abc import Sequence

from tracker.errors import InTheWay
from tracker.git.fast_forward import LOCK_PATIENCE, fast_forward
from tracker.git.names import HEADS, Move
from tracker.git.repository import Repository
from tracker.git.worktrees import holder


def advance(repository: Repository, move: Move, why: str, edited: Sequence[str] = ()) -> bool:
    """Move a branch forward if it is where we think, and say whether it was.

    Where it is checked out, the files follow. Uncommitted changes to `edited` paths stay as
    they are; any others that the move would overwrite raise `InTheWay`.
    """
    if moved := _advance(repository, move, why, edited):
        repository.database.advanced[move.ref] = move.new
    return moved


def rewind(repository: Repository, move: Move, why: str) -> bool:
    """Move a branch backward if it is where we think, and say whether it was. No file changes."""
    return repository.database.swap(move, why, is_shared=True)


def _advance(repository: Repository, move: Move, why: str, edited: Sequence[str]) -> bool:
    branch = move.ref.removeprefix(HEADS)
    checkout = holder(repository, branch)
    if not checkout or not checkout.exists or not move.old:
        return repository.database.swap(move, why, is_shared=True)
    if repository.database.ref(move.ref) != move.old:
        return False
    complaint = "a merge or rebase is under way"
    deadline = time.monotonic() + LOCK_PATIENCE
    while not checkout.is_busy:
        complaint = fast_forward(repository, checkout, move, why, edited)
        if ".lock" not in complaint or time.monotonic() > deadline:
            break
        time.sleep(0.1)
    now = repository.database.ref(move.ref)
    if now != move.old or not complaint:
        return now == move.new or (now != move.old and not complaint)
    message = f"{branch} is checked out in {checkout.path} and cannot move: {complaint}"
    raise InTheWay("checkout-in-the-way", message, "Commit or stash there, then try again.")
