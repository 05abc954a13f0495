"""The lander's last step, and the only code that moves a shared branch."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tracker.errors import TrackerError
from tracker.git import branches
from tracker.git.names import HEADS, Move
from tracker.git.repository import Repository
from tracker.git.transport import Remote
from tracker.landing.routes import ROUTES, RouteName
from tracker.ledger import leaving
from tracker.ledger.contents import Contents
from tracker.ledger.records import Record, SpecRecord
from tracker.ledger.store import BranchMoved, Change, Ledger

# What a move changes in the ledger, given the latest contents. It may raise, to stop the move.
Effect = Callable[[Contents], Sequence[Record | SpecRecord]]


class _Update(NamedTuple):
    repository: Repository
    move: Move
    why: str
    edited: Sequence[str]

    def apply(self) -> bool:
        # After a lost race for the ledger, the branch has moved already.
        if self.repository.database.ref(self.move.ref) == self.move.new:
            return True
        return branches.advance(self.repository, self.move, self.why, self.edited)


def publish(
    ledger: Ledger,
    route: RouteName,
    move: Move,
    why: str,
    effect: Effect = lambda _: (),
    edited: Sequence[str] = (),
) -> None:
    """Move a branch forward and change the ledger, as one. May raise `BranchMoved` or `InTheWay`.

    Where the branch is checked out, uncommitted changes to the `edited` paths stay as they are.
    """
    update = _Update(ledger.repository, move, why, edited)
    if ROUTES[route].is_pushed:
        ledger.update(lambda contents: Change(why, effect(contents), update))
    elif not update.apply():
        raise BranchMoved


def rewind(repository: Repository, move: Move) -> bool:
    """Undo a move that a worker made, and say whether the branch was still there."""
    return branches.rewind(repository, move, "undo a worker's move")


def push(remote: Remote, ledger: Contents, branch: str, tip: str) -> None:
    """Show a remote what has landed, as for a pull request."""
    leaving.require_no_secret(remote, ledger, branch, tip)
    if not remote.push([f"{tip}:{HEADS}{branch}"]):
        message = f"{branch} on `{remote.name}` has commits that are not here"
        raise TrackerError("diverged", message, "Pull them, then run again.")
