"""What a check can say of a candidate."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tracker import logs
from tracker.checks.results.model import Results
from tracker.errors import TrackerError
from tracker.ledger.attempt import Cause
from tracker.ledger.concern import Concern


class Passed(NamedTuple):
    """Nothing keeps it from landing, though a person may have to see its concerns."""

    concerns: tuple[Concern, ...] = ()
    remarks: tuple[Concern, ...] = ()

    @classmethod
    def of(cls, results: Iterable["Passed"]) -> "Passed":
        """All that several checks have found."""
        each = [*results]
        concerns = dict.fromkeys(one for it in each for one in it.concerns)
        return cls((*concerns,), (*dict.fromkeys(one for it in each for one in it.remarks),))


class Rejection(NamedTuple):
    """Why work cannot land as it is."""

    reason: str
    evidence: str = ""
    log: Path | None = None
    cause: Cause = "worker-failed"
    # The worker's last line, if it failed without changing anything.
    symptom: str = ""
    # For a failed gate: whether `setup` failed, so that the gate itself never ran.
    in_setup: bool = False
    # For a failed gate: the tip that the work was built on.
    tip: str | None = None
    results: Results = Results()
    # Those that its worker is told of.
    concerns: tuple[Concern, ...] = ()
    conflicts: frozenset[str] = frozenset()

    @classmethod
    def shown_by(cls, log: Path, reason: str) -> "Rejection":
        return cls(reason, logs.excerpt(log), log)


class Unknown(NamedTuple):
    """The check could not be made. That is no fault of the work, and it is never a pass."""

    error: TrackerError


CheckResult = Passed | Rejection | Unknown
