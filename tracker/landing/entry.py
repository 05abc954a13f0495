"""A candidate's place in the queue: what it was built on, and what its checks have said."""

from collections.abc import Set
from dataclasses import dataclass, field

from tracker.checks.result import CheckResult, Passed, Rejection, Unknown
from tracker.checks.stage import Stage
from tracker.ledger.concern import Concern
from tracker.settings import Hold

# In the order in which a person should read their concerns.
_OWN_STAGES: tuple[Stage, ...] = ("build", "last", "work", "judge")
# These are of the work alone, whatever it is built on.
_ONCE: tuple[Stage, ...] = ("work", "judge")
# Their results are of a whole batch, and the entry that ends it has them.
_BATCH_STAGES: tuple[Stage, ...] = ("batch", "after")


@dataclass(eq=False)
class QueueEntry:
    """Candidates that land together or not at all share one entry."""

    id: str
    # The stages at which it has something to check.
    stages: Set[Stage]
    # The entries that must land before it.
    needs: Set[str] = frozenset()
    hold: Hold = "none"
    # If a person has asked for it to land, the concerns that they had been shown.
    accepted: Set[Concern] | None = None
    # Another clone's is only taken along. Whatever keeps it from landing is for that clone.
    is_own: bool = True
    # Whether it is kept out of batches.
    is_alone: bool = False
    # Whether it can pass the gate only together with the others that are so.
    is_joined: bool = False
    # Whether its concerns go to its worker first.
    may_answer: bool = False

    # What it was last built on, and the commit or the rejection that came of that.
    parent: str | None = None
    built: str | Rejection | None = None
    # For each stage that has begun, its result. That is None while it runs.
    results: dict[Stage, CheckResult | None] = field(default_factory=dict)
    # If it ends a batch, how many entries that has, and its parent.
    covers: int = 0
    since: str | None = None

    def is_due(self, stage: Stage) -> bool:
        return stage in self.stages and stage not in self.results

    def is_running(self, stage: Stage) -> bool:
        return stage in self.results and self.results[stage] is None

    def has_passed(self, stage: Stage) -> bool:
        return stage not in self.stages or isinstance(self.results.get(stage), Passed)

    def failure_at(self, stage: Stage) -> Rejection | Unknown | None:
        result = self.results.get(stage)
        return None if isinstance(result, Passed) else result

    def found(self, gated: "QueueEntry | None" = None) -> Passed:
        """Its own concerns and remarks, and those of the entry that ends its batch."""
        results = [self.results.get(stage) for stage in _OWN_STAGES]
        results += [(gated or self).results.get(stage) for stage in _BATCH_STAGES]
        return Passed.of(it for it in results if isinstance(it, Passed))

    @property
    def own_failure(self) -> Rejection | Unknown | None:
        """What keeps it from landing on this parent, whatever the gate says."""
        if isinstance(self.built, Rejection):
            return self.built
        return next(filter(None, map(self.failure_at, _OWN_STAGES)), None)

    @property
    def will_be_held(self) -> bool:
        """A person's verdict covers only the concerns that they had been shown."""
        if self.hold == "all" and self.accepted is None:
            return True
        holding = {it for it in self.found().concerns if it.is_unfit or self.hold != "none"}
        return not all(it.is_among(self.accepted or ()) for it in holding)

    @property
    def will_go_back(self) -> bool:
        new = (it for it in self.found().concerns if not it.is_among(self.accepted or ()))
        return self.may_answer and any(it.is_for_its_worker for it in new)

    @property
    def will_stay_out(self) -> bool:
        return self.will_go_back or self.will_be_held

    @property
    def is_out(self) -> bool:
        """Whether it needs no gate, since it will leave without landing."""
        has_no_gate = not self.is_own or (self.is_joined and self.will_go_back)
        return bool(self.own_failure) or (self.will_stay_out and has_no_gate)

    def forget_build(self) -> None:
        self.parent = self.built = None
        self.covers = 0
        self.results = {stage: it for stage, it in self.results.items() if stage in _ONCE}
