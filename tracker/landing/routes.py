"""Every way that a shared branch moves, and what is checked first. Each exemption is here."""

from typing import Literal, NamedTuple

from tracker.checks.table import CheckName
from tracker.settings import Hold

RouteName = Literal[
    "ticket", "fix", "update", "epic", "revert", "merge", "reopening", "improving",
    "start", "catch-up", "fetch",
]  # fmt: skip


class Route(NamedTuple):
    checks: tuple[CheckName, ...] = ()
    # The most that `hold` can ask of it.
    hold: Hold = "none"
    # With a remote, whether the move is pushed to it as it is made.
    is_pushed: bool = True


_OF_ANY_WORK: tuple[CheckName, ...] = (
    "old-tests", "own-tests", "silencing", "suite", "names", "diff", "gate", "results", "wording"
)  # fmt: skip

ROUTES: dict[RouteName, Route] = {
    # A worker's work is checked alike, whether a run, `accept` or another clone brings it.
    # Only a run adds its judge to a ticket's checks: whoever says `accept` is the judge of that.
    "ticket": Route((*_OF_ANY_WORK, "new-tests", "no-change", "unmet"), hold="all"),
    "fix": Route((*_OF_ANY_WORK, "new-tests"), hold="all"),
    # Only its worker's part is read, and resolving a conflict calls for no new test.
    "update": Route(_OF_ANY_WORK, hold="concerns"),
    # No worker has had a part in these.
    "epic": Route(("gate",)),
    "revert": Route(("gate",)),
    "merge": Route(("gate",), is_pushed=False),
    # This changes one status line, and must work while the gate is red or the remote is away.
    "reopening": Route(is_pushed=False),
    # The same change, with feedback that a worker of any clone must get.
    "improving": Route(),
    # These make no new tree. The first two take the base's, which a person has chosen.
    "start": Route(),
    "catch-up": Route(),
    # The clone that made the move has checked it.
    "fetch": Route(is_pushed=False),
}
