"""The results of one run of a gate."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

Outcome = Literal["passed", "failed", "skipped"]

# In bytes, of all the reports of one run.
LARGEST = 64 << 20


class TestResult(NamedTuple):
    """`why` is the line that shows a failure, or the reason for a skip."""

    name: str
    outcome: Outcome
    why: str = ""


class Unreadable(Exception):
    """Results were due, and cannot be had in full."""


class Results(NamedTuple):
    """If `flaw` says why they are not whole, no test counts as passed."""

    outcomes: Mapping[str, Outcome] = {}
    reasons: Mapping[str, str] = {}
    flaw: str = ""

    @classmethod
    def of(cls, tests: Iterable[TestResult]) -> "Results":
        """Namesakes are numbered."""
        outcomes: dict[str, Outcome] = {}
        reasons: dict[str, str] = {}
        seen: dict[str, int] = {}
        for name, outcome, why in tests:
            seen[name] = seen.get(name, 0) + 1
            name = name if seen[name] == 1 else f"{name} [{seen[name]}]"
            outcomes[name] = outcome
            if why and outcome != "passed":
                reasons[name] = " ".join(why.split())[:240]
        return cls(outcomes, reasons)

    def having(self, outcome: Outcome) -> list[str]:
        return [name for name, it in self.outcomes.items() if it == outcome]

    def told(self, name: str) -> str:
        return f"{name} ({self.reasons[name]})" if name in self.reasons else name


class Left(NamedTuple):
    """What a gate has left: its output, a folder for our hooks, and reports in the worktree."""

    output: str
    folder: Path
    reports: list[Path]


class Runner(NamedTuple):
    read: Callable[[Left], Iterable[TestResult]]
    # The files that show that a project may use it. With none, any may.
    signs: tuple[str, ...] = ()
    # The variables that make it report.
    variables: Callable[[], Mapping[str, str]] = dict
    # Where it leaves JUnit XML.
    reports: tuple[str, ...] = ()
