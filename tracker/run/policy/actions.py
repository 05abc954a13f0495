"""What `decide` asks the driver to do."""

from collections.abc import Sequence
from typing import NamedTuple

from tracker.checks.rejection import Rejection
from tracker.journal.journal import Kind
from tracker.ledger.attempt import Attempt, AttemptId
from tracker.ledger.concern import Concern
from tracker.workflow.task import Task


class Explore(NamedTuple):
    pass


class GateTip(NamedTuple):
    commit: str


class Prepare(NamedTuple):
    """See that so many worktrees for workers, and one for the gate, have had `setup`."""

    workers: int


class Claim(NamedTuple):
    tasks: Sequence[Task]


class Start(NamedTuple):
    """`again` after an outage has paused the attempt."""

    task: Task
    attempt: Attempt
    worker: str = "worker"
    again: bool = False


class Pause(NamedTuple):
    """Say that a task waits for a worker's service, which is tried again in so many seconds."""

    id: str
    worker: str
    words: str
    seconds: float


class Excuse(NamedTuple):
    of: AttemptId


class Enqueue(NamedTuple):
    task: Task
    attempt: Attempt
    work: str
    proved: tuple[Concern, ...] = ()


class Prove(NamedTuple):
    task: Task
    attempt: Attempt
    work: str


class Hold(NamedTuple):
    of: AttemptId
    concerns: tuple[Concern, ...]


class Stop(NamedTuple):
    """End a task's worker, which then returns, or take the task out of the queue."""

    id: str


class SendBack(NamedTuple):
    """The task has failed if it has now used `limit` attempts. A `free` one does not count."""

    of: AttemptId
    why: Rejection
    limit: int
    free: bool


class Release(NamedTuple):
    of: AttemptId
    reason: str


class Renew(NamedTuple):
    tokens: set[str]


class Tell(NamedTuple):
    kind: Kind
    id: str
    detail: str


class Wait(NamedTuple):
    """Until something happens, and for so many seconds at most."""

    seconds: float


class LookThoroughly(NamedTuple):
    pass


Action = (
    Explore
    | GateTip
    | Prepare
    | Claim
    | Start
    | Pause
    | Excuse
    | Enqueue
    | Prove
    | Hold
    | Stop
    | SendBack
    | Release
    | Renew
    | Tell
    | Wait
    | LookThoroughly
)
