"""A task in the landing queue, and the ways in which it can leave."""

from dataclasses import dataclass
from typing import NamedTuple

from tracker.checks.rejection import Rejection
from tracker.errors import TrackerError
from tracker.landing.build import Landing
from tracker.ledger.attempt import Attempt
from tracker.ledger.concern import Concern
from tracker.system.background import Background
from tracker.workflow.task import Task


class Held(NamedTuple):
    concerns: tuple[Concern, ...]


class TakenAlong(NamedTuple):
    """Another clone has landed it."""


# An error is no fault of the work.
Outcome = Landing | Held | TakenAlong | Rejection | TrackerError


class Withdrawn(Exception):
    """One task of a batch cannot land after all, so nothing has."""

    def __init__(self, task: str, outcome: Outcome) -> None:
        self.task, self.outcome = task, outcome


@dataclass(eq=False)
class Entry:
    task: Task
    attempt: Attempt
    work: str | None
    # What its proof has raised.
    proved: tuple[Concern, ...] = ()
    # Another clone's is only taken along. Whatever keeps it from landing is for that clone.
    is_own: bool = True
    # Whether it is kept out of batches.
    is_alone: bool = False
    # What the last look at its landing has raised.
    inspected: list[Concern] | None = None
    # What it was last merged onto, and what came of that.
    parent: str | None = None
    built: Landing | Rejection | None = None
    # The gate on its landing, which covers the batch that it ends, and that gate's result.
    gate: Background[Rejection | None] | None = None
    covers: int = 0
    has_passed: bool = False
    failure: Rejection | TrackerError | None = None

    @property
    def landing(self) -> Landing:
        assert isinstance(self.built, Landing)
        return self.built

    def poll(self) -> None:
        if self.gate and self.gate.is_done:
            self.failure, self.gate = self.gate.outcome(), None
            self.has_passed = not self.failure
