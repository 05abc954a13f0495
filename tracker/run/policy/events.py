"""What `decide` is told: what a look at the work showed, and what became of its actions."""

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from tracker.checks.result import Passed, Rejection
from tracker.errors import TrackerError
from tracker.journal.entry import Halt
from tracker.journal.stop_requests import Request
from tracker.landing.outcomes import LandingOutcome
from tracker.ledger.attempt import Attempt, AttemptId
from tracker.work.outcomes import Answered as Answered
from tracker.work.outcomes import Called as Called
from tracker.work.outcomes import JobOutcome, Unserved
from tracker.work.outcomes import Metered as Metered
from tracker.workflow.task import Task


class Opened(NamedTuple):
    """A spec has joined the run."""

    spec: str
    explores: bool = False
    # A ticket that an earlier run let retry on this tip, which was red.
    retries_on_red: str | None = None
    # Why no worker may start for it at all.
    halt: Halt | None = None


class Looked(NamedTuple):
    """Each turn of a spec begins with this. `time` is in seconds since the run began."""

    spec: str
    time: float
    # Of each task that the run has under way, and each that one of those is ahead of: its current
    # attempt. And why a task must not land, if so.
    attempts: Mapping[str, Attempt | None] = {}
    unwanted: Mapping[str, str] = {}
    merged: Container[str] = ()
    # The integration tip, if there is a gate and a person has moved the branch past it.
    ungated: str | None = None
    tip: str = ""
    stop: Request | None = None


class Idle(NamedTuple):
    """Nothing has left the spec's queue since the last look, so what that showed still holds."""

    spec: str
    # The tasks that can be claimed, best first, and those that are under somebody's live lease.
    free: Sequence[Task] = ()
    taken: Sequence[Task] = ()
    # Whether the look took nothing from memory, and if so whether a file of the spec is broken.
    is_thorough: bool = False
    has_errors: bool = False
    # Whether no ticket and no update is left.
    is_built: bool = False
    # The last attempt of each free task that has had one.
    last: Mapping[str, Attempt] = {}
    needs_a_person: bool = False
    # How many tickets wait only for those that are under way.
    upcoming: int = 0


class Claimed(NamedTuple):
    task: Task
    attempt: Attempt


class AsksToCall(NamedTuple):
    """A job that has called its worker wants to do so again."""

    id: str


class Returned(NamedTuple):
    """There is news of a task, from its job or from the queue."""

    id: str
    outcome: JobOutcome | LandingOutcome
    # When, if that is later than the last look.
    time: float = 0
    # For a failed gate: whether a later ticket could carry its work.
    has_a_successor: bool = False


class Judged(NamedTuple):
    of: AttemptId
    outcome: Passed | Unserved | TrackerError


class Explored(NamedTuple):
    spec: str


class TipGated(NamedTuple):
    spec: str
    commit: str
    rejection: Rejection | None


class FilesChanged(NamedTuple):
    pass


class Interrupted(NamedTuple):
    pass


Event = (
    Opened
    | Looked
    | Idle
    | Claimed
    | Answered
    | Metered
    | Called
    | AsksToCall
    | Returned
    | Judged
    | Explored
    | TipGated
    | FilesChanged
    | Interrupted
)
