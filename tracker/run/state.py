"""What a run's policy remembers from one event to the next."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from tracker.errors import TrackerError
from tracker.landing.rejection import Rejection
from tracker.ledger.attempt import Attempt, AttemptId
from tracker.ledger.usage import Usage
from tracker.run.actions import Action
from tracker.run.outages import Outage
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


class Active(NamedTuple):
    """One of the run's attempts. It has a worker unless it is queued, or paused by an outage."""

    task: Task
    attempt: Attempt
    is_queued: bool = False
    # Whether its worker settled a conflict.
    resolved: bool = False
    # Why its worker has been told to stop, if it has.
    called_off: str | None = None
    worker: str = "worker"
    is_paused: bool = False

    @property
    def id(self) -> AttemptId:
        return AttemptId(self.task.id, self.attempt.number)


class Stop(NamedTuple):
    """Why a run starts no more workers."""

    code: Literal["budget", "outage", "worker-broken"]
    reason: str


class State(NamedTuple):
    rules: Rules
    phase: Literal["to-explore", "exploring", "working", "gating-tip", "over"] = "working"
    active: Mapping[str, Active] = {}
    landed: tuple[str, ...] = ()
    # Tasks that met an error which is no fault of theirs. This run leaves them alone.
    errors: Mapping[str, TrackerError] = {}
    time: float = 0
    renewed: float = 0
    stuck_since: float | None = None
    # A tip that is no landing, whether it holds work that we had in hand, and what the gate said.
    ungated: str | None = None
    is_suspect: bool = False
    verdicts: Mapping[str, Rejection | None] = {}
    # What each task has spent in this run, and the workers that have said what they spend.
    spent: Mapping[str, Usage] = {}
    metered: frozenset[str] = frozenset()
    outages: Mapping[str, Outage] = {}
    # The attempts that failed with no change, by their worker and its last line.
    symptoms: Mapping[tuple[str, str], tuple[AttemptId, ...]] = {}
    # `halt` keeps every worker from starting. `stopped` is set if work was left for such a reason.
    halt: Stop | None = None
    stopped: Stop | None = None

    def having(self, one: Active) -> "State":
        return self._replace(active={**self.active, one.task.id: one})

    def without(self, id_: str) -> "State":
        return self._replace(active={key: one for key, one in self.active.items() if key != id_})


Decision = tuple[State, list[Action]]
