"""The ledger that a command writes to: this clone's own, or the one that clones share."""

from contextlib import suppress

from tracker.git.names import Move
from tracker.git.transport import Remote
from tracker.landing.publish import publish
from tracker.ledger.shared import Followed, SharedLedger
from tracker.ledger.store import BranchMoved, Ledger
from tracker.settings.rules import Rules
from tracker.system.flag import Flag


def ledger_for(
    own: Ledger, rules: Rules, spec: str, branch: str | None = None, stop: Flag | None = None
) -> Ledger:
    """With a remote, a ledger that follows it and the spec's branches there. It has fetched."""
    if not rules.run.remote:
        return own

    def follow(move: Move) -> None:
        with suppress(BranchMoved):
            publish(own, "fetch", move, "fetch")

    remote = Remote(own.repository, rules.run.remote, stop)
    ledger = SharedLedger(remote, Followed(spec, branch, follow))
    ledger.refresh()
    return ledger
