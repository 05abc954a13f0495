"""What a run's policy remembers from one event to the next, for all of its specs."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from tracker.checks.result import Rejection
from tracker.errors import TrackerError
from tracker.journal.entry import Halt
from tracker.ledger.attempt import Attempt, AttemptId
from tracker.ledger.concern import Concern
from tracker.ledger.usage import Usage
from tracker.run.policy.actions import Action
from tracker.run.policy.outages import Outage
from tracker.work.outcomes import Red
from tracker.workflow.task import Task

REQUESTED = Halt("requested", "`tracker stop` asked for it")


class Limits(NamedTuple):
    """The part of the rules that scheduling needs."""

    jobs: int
    attempts: int
    ttl: float
    in_checkout: bool = False
    # Whether other clones work on the specs too.
    is_shared: bool = False
    # The names of the workers that may do a task, best first.
    workers: Callable[[Task], tuple[str, ...]] = lambda task: ("worker",)
    patience: float = 0
    budget: float | None = None
    token_budget: int | None = None
    quota: float | None = None
    # Whether it stays up while anything waits for a person.
    waits: bool = False
    batches: bool = False
    # Whether a worktree needs `setup`, and so is worth making ahead of need.
    prepares: bool = False
    judges: bool = False
    goes_ahead: bool = False
    # The only tasks to start, if not all.
    only: tuple[str, ...] = ()


class Active(NamedTuple):
    """One of the run's attempts. It has a worker unless it is queued or paused."""

    task: Task
    attempt: Attempt
    is_queued: bool = False
    # Why its worker has been told to stop, if it has.
    called_off: str | None = None
    worker: str = ""
    is_paused: bool = False
    # When its calls have failed with no reply from their model.
    unanswered: tuple[float, ...] = ()
    # Its failed gate, until it is known whether the tip fails by itself.
    rejection: Rejection | None = None
    # Once it is finished: its commit, and what that changes.
    work: str = ""
    changed: Sequence[str] = ()
    red: Red = None
    # Whether it is gated together with all that waited on a red tip.
    is_joined: bool = False
    # Whether it stays out of the queue until another has resolved a conflict.
    is_deferred: bool = False
    # Where its judge is, and the concerns that no diff would show that judge.
    judge: Literal["later", "due", "reading"] | None = None
    concerns: tuple[Concern, ...] = ()

    @property
    def id(self) -> AttemptId:
        return AttemptId(self.task.id, self.attempt.number)


class SpecState(NamedTuple):
    phase: Literal["to-explore", "exploring", "working", "over"] = "working"
    tip: str = ""
    landed: tuple[str, ...] = ()
    renewed: float = 0
    # Since when it has had nothing to do but wait for a broken file, and whether for a person.
    stuck_since: float | None = None
    is_waiting: bool = False
    # A tip that is no landing, and whether it holds work that we had in hand.
    ungated: str | None = None
    is_suspect: bool = False
    # What the gate has said of tips by themselves, and those that it has been asked about.
    verdicts: Mapping[str, Rejection | None] = {}
    gating: frozenset[str] = frozenset()
    # The one task that may retry on a red tip, and the tip that each other one waits on.
    retries_on_red: str | None = None
    waiting: Mapping[str, str] = {}
    # Of those that wait: the ones that make a red test pass, whether any has been gated only
    # alone, and those that are on their way to being gated together.
    menders: frozenset[str] = frozenset()
    has_untried_work: bool = False
    joining: frozenset[str] = frozenset()
    # Whether one of those has gone back for its concerns, so that their gate shows nothing.
    is_one_short: bool = False
    # For each ticket whose work has waited as red, the tests that failed on it.
    failing: Mapping[str, frozenset[str]] = {}
    # For each task that has a conflict to resolve, the paths.
    conflicts: Mapping[str, frozenset[str]] = {}
    # `halt` keeps its workers from starting. `stopped` is set if work was left for such a reason.
    halt: Halt | None = None
    stopped: Halt | None = None
    # The most worktrees for workers that have been asked for ahead of need.
    prepared: int = 0


class RunState(NamedTuple):
    limits: Limits
    specs: Mapping[str, SpecState] = {}
    active: Mapping[str, Active] = {}
    # Tasks that met an error which is no fault of theirs. This run leaves them alone.
    errors: Mapping[str, TrackerError] = {}
    time: float = 0
    # What each task has spent in this run, and how many calls did not say.
    spent: Mapping[str, Usage] = {}
    unmetered: int = 0
    outages: Mapping[str, Outage] = {}
    # When each worker's model has last begun a reply.
    replied: Mapping[str, float] = {}
    # The attempts that failed with no change, by their worker and its last line.
    symptoms: Mapping[tuple[str, str], tuple[AttemptId, ...]] = {}

    @property
    def is_over(self) -> bool:
        return all(spec.phase == "over" for spec in self.specs.values())

    @property
    def is_at_work(self) -> bool:
        """False while it only waits for a person."""
        return any(it.phase != "over" and not it.is_waiting for it in self.specs.values())

    def active_in(self, spec: str) -> list[Active]:
        return [one for one in self.active.values() if one.task.spec == spec]

    def with_spec(self, name: str, **changes: Any) -> "RunState":
        return self._replace(specs={**self.specs, name: self.specs[name]._replace(**changes)})

    def with_error(self, id_: str, error: TrackerError) -> "RunState":
        return self._replace(errors={**self.errors, id_: error})

    def having(self, one: Active) -> "RunState":
        return self._replace(active={**self.active, one.task.id: one})

    def without(self, id_: str) -> "RunState":
        return self._replace(active={key: one for key, one in self.active.items() if key != id_})


Decision = tuple[RunState, list[Action]]
