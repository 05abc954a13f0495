"""What can become of a candidate that the lander has been given."""

from typing import NamedTuple

from tracker.checks.result import Rejection
from tracker.errors import TrackerError
from tracker.landing.queue import Held
from tracker.ledger.concern import Concern


class InLine(NamedTuple):
    """The checks of its work alone are over. It is still in the queue."""

    concerns: tuple[Concern, ...]
    remarks: tuple[Concern, ...] = ()


class Landed(NamedTuple):
    commit: str


# An error is no fault of the candidate.
LandingOutcome = InLine | Landed | Held | Rejection | TrackerError
