"""The lifecycle of an attempt, and the commands that drive one."""

from tracker.attempts.accepting import Accepted, accept
from tracker.attempts.cleanup import Cleaned, clean
from tracker.attempts.closing import Outcomes, close, reopen
from tracker.attempts.diffing import Diff, diff
from tracker.attempts.dispatching import Claim, dispatch, dispatch_next
from tracker.attempts.housekeeping import Archived, Moved, Removed, archive, move, remove
from tracker.attempts.merging import Merged, merge
from tracker.attempts.reporting import Finish, finish, reclaim, renew, settle
from tracker.attempts.reverting import Reverted, revert
from tracker.attempts.sharing import Synced, sync
from tracker.ledger.attempt import RESULTS, Result

__all__ = [
    "RESULTS", "Accepted", "Archived", "Claim", "Cleaned", "Diff", "Finish", "Merged", "Moved",
    "Outcomes", "Removed", "Result", "Reverted", "Synced", "accept", "archive", "clean", "close",
    "diff", "dispatch", "dispatch_next", "finish", "merge", "move", "reclaim", "remove", "renew",
    "reopen", "revert", "settle", "sync",
]  # fmt: skip
