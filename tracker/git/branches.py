"""Moving a branch that a person may have checked out."""

import time
from collections.abc import Sequence

from tracker.errors import TrackerError
from tracker.git.names import HEADS, Move
from tracker.git.program import cause
from tracker.git.repository import Repository
from tracker.git.worktrees import Worktree, holder

# How long a person's own git may hold the checkout's index.
_LOCK_PATIENCE = 3.0


class InTheWay(TrackerError):
    """A branch cannot move without harming what a person has in their checkout."""


def advance(repository: Repository, move: Move, why: str, edited: Sequence[str] = ()) -> bool:
    """Move a branch forward if it is where we think, and say whether it was.

    Where it is checked out, the files follow. Uncommitted changes to `edited` paths stay as
    they are; any others that the move would overwrite raise `InTheWay`.
    """
    branch = move.ref.removeprefix(HEADS)
    checkout = holder(repository, branch)
    if not checkout or not checkout.exists:
        return repository.database.swap(move, why)
    if repository.database.ref(move.ref) != move.old:
        return False
    complaint = "a merge or rebase is under way"
    deadline = time.monotonic() + _LOCK_PATIENCE
    while not checkout.is_busy:
        complaint = _fast_forward(checkout, move, edited)
        if ".lock" not in complaint or time.monotonic() > deadline:
            break
        time.sleep(0.1)
    if not complaint or repository.database.ref(move.ref) != move.old:
        return not complaint
    message = f"{branch} is checked out in {checkout.path} and cannot move: {complaint}"
    raise InTheWay("checkout-in-the-way", message, "Commit or stash there, then try again.")


def _fast_forward(checkout: Worktree, move: Move, edited: Sequence[str]) -> str:
    dirty = sorted(set(edited) & set(checkout.modified())) if edited else []
    staged = (
        checkout.git("--literal-pathspecs", "ls-files", "-sz", "--", *dirty).data if dirty else b""
    )
    if dirty:
        # Git leaves a file alone when the index already holds what the merge brings.
        checkout.git("--literal-pathspecs", "reset", "-q", move.new, "--", *dirty, check=False)
    options = ("--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures")
    reply = checkout.git("merge", "-q", *options, move.new, check=False)
    if reply.code and staged:
        checkout.git("update-index", "-z", "--index-info", stdin=staged, check=False)
    return (cause(reply) or "git merge failed") if reply.code else ""
