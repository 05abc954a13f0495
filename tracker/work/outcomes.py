"""What a job tells its run: of each call as it happens, and of itself when it ends."""

import random
from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from tracker.agents import Quota, Trouble
from tracker.agents.resets import reset_in
from tracker.checks.result import Rejection
from tracker.ledger.usage import Usage


class Answered(NamedTuple):
    """The service of a task's worker has replied. Its call `has_ended` if that met no trouble."""

    id: str
    worker: str
    has_ended: bool = False


class Metered(NamedTuple):
    """What the service of these workers has said of their subscription, in figures and words."""

    id: str
    workers: tuple[str, ...]
    quota: Quota
    words: str


class Called(NamedTuple):
    """A call has ended. One that was `refused` or cut off owes no figures."""

    id: str
    worker: str
    usage: Usage
    how: Literal["succeeded", "failed", "refused"] = "succeeded"


# Whether work is meant to fail the gate, or is likely to through no fault of its own.
Red = Literal["meant", "likely"] | None


class Submitted(NamedTuple):
    """Work that is ready to land."""

    work: str
    changed: Sequence[str] = ()
    red: Red = None


class Parked(NamedTuple):
    question: str


class Done(NamedTuple):
    """A task that has nothing to land, such as the review, has ended."""

    detail: str


class Unserved(NamedTuple):
    """Its worker met trouble that is no fault of the task, or else the run allowed no more calls.

    `chance` is a random number between 0 and 1.
    """

    trouble: Trouble | None = None
    chance: float = 1

    @classmethod
    def by(cls, words: str) -> "Unserved":
        """For a call that had no reply from its model. Only a limit says when it is lifted."""
        reset = reset_in(words, datetime.now().astimezone())
        return cls(Trouble("outage" if reset else "unanswered", words, reset), random.random())


JobOutcome = Submitted | Parked | Done | Unserved | Rejection


class JobEnded(Exception):
    """Ends a job from wherever it has got to."""

    def __init__(self, outcome: Parked | Unserved | Rejection) -> None:
        self.outcome = outcome
