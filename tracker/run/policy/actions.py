"""What `decide` asks the driver to do. Each action is for one spec."""

from collections.abc import Sequence
from typing import NamedTuple

from tracker.checks.result import Passed, Rejection
from tracker.journal.entry import EntryKind, Halt
from tracker.ledger.attempt import Attempt, AttemptId, Cause
from tracker.ledger.concern import Concern
from tracker.workflow.task import Task, spec_of


class Explore(NamedTuple):
    spec: str


class GateTip(NamedTuple):
    spec: str
    commit: str


class Prepare(NamedTuple):
    """See that so many worktrees for workers, and one for the gate, have had `setup`."""

    spec: str
    workers: int


class ClaimTasks(NamedTuple):
    spec: str
    tasks: Sequence[Task]


class Start(NamedTuple):
    """`again` after an outage has paused the attempt."""

    task: Task
    attempt: Attempt
    worker: str = "worker"
    again: bool = False


class Allow(NamedTuple):
    """Answer a job that has asked whether it may call its worker again."""

    id: str
    is_allowed: bool


class Pause(NamedTuple):
    """Say that a task waits for a worker's service, which is tried again in so many seconds."""

    id: str
    worker: str
    words: str
    seconds: float


class Enqueue(NamedTuple):
    task: Task
    attempt: Attempt
    work: str
    changed: Sequence[str] = ()
    # Whether its worker can be called again, to answer concerns.
    has_a_worker: bool = False
    is_joined: bool = False
    is_judged: bool = False


class Judge(NamedTuple):
    task: Task
    attempt: Attempt
    work: str
    judge: str
    concerns: tuple[Concern, ...]


class Verdict(NamedTuple):
    """Give the queue what a judge has said."""

    id: str
    verdict: Passed


class Offer(NamedTuple):
    """Let other clones take queued work along."""

    of: AttemptId


class Stop(NamedTuple):
    """End a task's worker, which then returns, or take the task out of the queue."""

    id: str


class SendBack(NamedTuple):
    """The task has failed if it has now used `limit` attempts."""

    of: AttemptId
    why: Rejection
    limit: int
    # The tip that it failed on, if that fails by itself too.
    red_tip: str | None = None


class Release(NamedTuple):
    of: AttemptId
    reason: str
    cause: Cause | None = None


class Waive(NamedTuple):
    """An attempt that was sent back turns out to have failed through no fault of its task."""

    of: AttemptId


class Renew(NamedTuple):
    spec: str
    tokens: set[str]


class Tell(NamedTuple):
    """Add to the journal. `about` is a task's id, or the name of a spec."""

    kind: EntryKind
    about: str
    detail: str
    halt: Halt | None = None


class Sleep(NamedTuple):
    """The spec needs no turn until something happens, or so many seconds have passed."""

    spec: str
    seconds: float


class LookThoroughly(NamedTuple):
    spec: str


Action = (
    Explore
    | GateTip
    | Prepare
    | ClaimTasks
    | Start
    | Allow
    | Pause
    | Enqueue
    | Judge
    | Verdict
    | Offer
    | Stop
    | SendBack
    | Release
    | Waive
    | Renew
    | Tell
    | Sleep
    | LookThoroughly
)


def spec_for(action: Action) -> str:
    """An action's first field is a spec, or says which one."""
    first = action.about if isinstance(action, Tell) else action[0]
    if isinstance(first, Task):
        return first.spec
    return spec_of(first.task if isinstance(first, AttemptId) else first)
