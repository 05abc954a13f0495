"""The lifecycle of an attempt, and the commands that drive one."""

from tracker.commands.accept import Accepted, accept
from tracker.commands.clean import Cleaned, clean
from tracker.commands.closing import Outcomes, close, reopen
from tracker.commands.diff import Diff, diff
from tracker.commands.dispatch import Claim, dispatch, dispatch_next
from tracker.commands.housekeeping import Archived, Moved, Removed, archive, move, remove
from tracker.commands.merge import Merged, merge
from tracker.commands.reporting import Finish, finish, reclaim, renew, settle
from tracker.commands.revert import Reverted, revert
from tracker.landing.sharing import Synced, sync
from tracker.ledger.attempt import RESULTS, Result

__all__ = [
    "RESULTS", "Accepted", "Archived", "Claim", "Cleaned", "Diff", "Finish", "Merged", "Moved",
    "Outcomes", "Removed", "Result", "Reverted", "Synced", "accept", "archive", "clean", "close",
    "diff", "dispatch", "dispatch_next", "finish", "merge", "move", "reclaim", "remove", "renew",
    "reopen", "revert", "settle", "sync",
]  # fmt: skip
