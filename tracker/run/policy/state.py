"""What a run's policy remembers from one event to the next."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from tracker.checks.rejection import Rejection
from tracker.errors import TrackerError
from tracker.ledger.attempt import Attempt, AttemptId
from tracker.ledger.usage import Usage
from tracker.run.policy.actions import Action
from tracker.run.policy.outages import Outage
from tracker.workflow.task import Task


class Rules(NamedTuple):
    jobs: int
    attempts: int
    ttl: float
    in_checkout: bool = False
    # Whether other clones work on the spec too.
    is_shared: bool = False
    # The names of the workers that may do a task, best first.
    workers: Callable[[Task], tuple[str, ...]] = lambda task: ("worker",)
    patience: float = 0
    budget: float | None = None
    token_budget: int | None = None
    proves: bool = False
    # Whether it stays up while anything waits for a person.
    waits: bool = False
    batches: bool = False
    # Whether a worktree needs `setup`, and so is worth making ahead of need.
    prepares: bool = False


class Active(NamedTuple):
    """One of the run's attempts. It has a worker unless it is queued, paused or being proved."""

    task: Task
    attempt: Attempt
    is_queued: bool = False
    # Whether its worker settled a conflict.
    resolved: bool = False
    # Why its worker has been told to stop, if it has.
    called_off: str | None = None
    worker: str = ""
    is_paused: bool = False
    is_proving: bool = False
    # Its failed gate, until it is known whether the tip fails by itself.
    rejection: Rejection | None = None

    @property
    def id(self) -> AttemptId:
        return AttemptId(self.task.id, self.attempt.number)


class Stop(NamedTuple):
    """Why a run starts no more workers."""

    code: Literal["budget", "outage", "worker-broken", "gate-red", "requested"]
    reason: str


class Others(NamedTuple):
    """What the run's other specs have under way, and have spent."""

    active: Sequence[Active] = ()
    spent: Usage = Usage()


class State(NamedTuple):
    rules: Rules
    phase: Literal["to-explore", "exploring", "working", "over"] = "working"
    active: Mapping[str, Active] = {}
    landed: tuple[str, ...] = ()
    # Tasks that met an error which is no fault of theirs. This run leaves them alone.
    errors: Mapping[str, TrackerError] = {}
    time: float = 0
    renewed: float = 0
    stuck_since: float | None = None
    is_waiting: bool = False
    # A tip that is no landing, and whether it holds work that we had in hand.
    ungated: str | None = None
    is_suspect: bool = False
    # What the gate has said of tips by themselves, and those that it has been asked about.
    verdicts: Mapping[str, Rejection | None] = {}
    gating: frozenset[str] = frozenset()
    tip: str = ""
    # The one task that keeps its retries on a red tip, and the tip that each other one waits on.
    mender: str | None = None
    waiting: Mapping[str, str] = {}
    # What each task has spent in this run, and how many calls did not say.
    spent: Mapping[str, Usage] = {}
    unmetered: int = 0
    outages: Mapping[str, Outage] = {}
    # The attempts that failed with no change, by their worker and its last line.
    symptoms: Mapping[tuple[str, str], tuple[AttemptId, ...]] = {}
    # `halt` keeps every worker from starting. `stopped` is set if work was left for such a reason.
    halt: Stop | None = None
    stopped: Stop | None = None
    others: Others = Others()
    # The most worktrees for workers that have been asked for ahead of need.
    prepared: int = 0

    def having(self, one: Active) -> "State":
        return self._replace(active={**self.active, one.task.id: one})

    def without(self, id_: str) -> "State":
        return self._replace(active={key: one for key, one in self.active.items() if key != id_})


Decision = tuple[State, list[Action]]
