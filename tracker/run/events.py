"""What `decide` is told: what a look at the work showed, and what became of its actions."""

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from tracker.landing import queue
from tracker.landing.rejection import Rejection
from tracker.ledger.attempt import Attempt
from tracker.tickets.model import Status
from tracker.workflow.task import Task


class Looked(NamedTuple):
    """Each turn begins with this. `time` is in seconds since the run began."""

    time: float
    # The current attempt of each task that the run has under way.
    attempts: Mapping[str, Attempt | None]
    statuses: Mapping[str, Status]
    merged: Container[str]
    # The integration tip, if there is a gate and a person has moved the branch past it.
    ungated: str | None = None


class Idle(NamedTuple):
    """Nothing has left the queue since the last look, so what that showed still holds."""

    # The tasks that can be claimed, best first, and those that are under somebody's live lease.
    free: Sequence[Task]
    taken: Sequence[Task] = ()
    # Whether the look took nothing from memory, and if so whether a file of the spec is broken.
    is_thorough: bool = False
    has_errors: bool = False
    # Whether no ticket is unfinished.
    is_finished: bool = False


class Claimed(NamedTuple):
    task: Task
    attempt: Attempt


class Submitted(NamedTuple):
    """Work that is ready to land. `resolved` if this attempt settled a conflict."""

    work: str
    resolved: bool = False


class Parked(NamedTuple):
    question: str


class Done(NamedTuple):
    """A task that has nothing to land, such as the review, has ended."""

    detail: str


Outcome = Submitted | Parked | Done | queue.Outcome


class Returned(NamedTuple):
    """A task has come back from its worker or from the queue."""

    id: str
    outcome: Outcome


class Explored(NamedTuple):
    pass


class TipGated(NamedTuple):
    commit: str
    rejection: Rejection | None


class Interrupted(NamedTuple):
    pass


Event = Looked | Idle | Claimed | Returned | Explored | TipGated | Interrupted
