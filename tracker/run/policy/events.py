"""What `decide` is told: what a look at the work showed, and what became of its actions."""

from collections.abc import Container, Mapping, Sequence
from typing import Literal, NamedTuple

from tracker.agents import Trouble
from tracker.checks.rejection import Rejection
from tracker.journal.stop_requests import Request
from tracker.landing import entry
from tracker.ledger.attempt import Attempt
from tracker.ledger.concern import Concern
from tracker.ledger.usage import Usage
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
    tip: str = ""
    stop: Request | None = None
    # Those of `merged` that came by a landing, as when another clone took them along.
    landed: Container[str] = ()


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
    # The free tasks whose work is finished already, so that they need no worker.
    paid_for: Container[str] = ()
    needs_a_person: bool = False
    # How many tickets wait only for those that are under way.
    upcoming: int = 0


class Claimed(NamedTuple):
    task: Task
    attempt: Attempt


class Submitted(NamedTuple):
    """Work that is ready to land. `resolved` if this attempt settled a conflict."""

    work: str
    resolved: bool = False
    # What its proof raised, once it has had one.
    proved: tuple[Concern, ...] | None = None


class Parked(NamedTuple):
    question: str


class Done(NamedTuple):
    """A task that has nothing to land, such as the review, has ended."""

    detail: str


class Unserved(NamedTuple):
    """Its worker met trouble that is no fault of the task, or else the run allowed no more calls.

    `chance` is a random number between 0 and 1.
    """

    trouble: Trouble | None
    chance: float = 1


class Answered(NamedTuple):
    """The service of a task's worker has replied. Its call `has_ended` if that met no trouble."""

    id: str
    worker: str
    has_ended: bool = False


class Called(NamedTuple):
    """A call has ended. One that was `refused` or cut off owes no figures."""

    id: str
    worker: str
    usage: Usage
    how: Literal["succeeded", "failed", "refused"] = "succeeded"


Outcome = Submitted | Parked | Done | Unserved | entry.Outcome


class Returned(NamedTuple):
    """A task has come back from its worker or from the queue."""

    id: str
    outcome: Outcome
    # When, if that is later than the last look.
    time: float = 0


class Explored(NamedTuple):
    pass


class TipGated(NamedTuple):
    commit: str
    rejection: Rejection | None


class Resumed(NamedTuple):
    """Another of the run's specs has moved, or a file has changed."""


class Interrupted(NamedTuple):
    pass


Event = (
    Looked
    | Idle
    | Claimed
    | Answered
    | Called
    | Returned
    | Explored
    | TipGated
    | Resumed
    | Interrupted
)
