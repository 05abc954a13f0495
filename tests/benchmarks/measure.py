"""Timing commands, and judging a figure against its target."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

# The installed command, as a user starts it.
TRACKER = Path(sys.executable).with_name("tracker")


class Costs(NamedTuple):
    """One entry for each round."""

    seconds: tuple[float, ...]
    mebibytes: tuple[float, ...]


class Figure(NamedTuple):
    work: str
    value: float
    how: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def is_missed(self):
        return self.value > (self.at_most or self.value) or self.value < (self.at_least or 0)

    def __str__(self):
        target = f"<= {self.at_most:.3g}" if self.at_most else f">= {self.at_least}"
        verdict = f"{'MISSED' if self.is_missed else 'ok':6} {target:8}"
        judged = verdict if self.at_most or self.at_least else ""
        return f"{self.work:50} {self.value:6.2f}  {judged:15}  {self.how}"


def ratio(work, ours, other, **target):
    """The median of each round's ratio. A machine's speed drifts, but little within a round."""
    value = median(a / b for a, b in zip(ours, other, strict=True))
    return Figure(work, value, f"{median(ours):.3g} against {median(other):.3g}", **target)


def cost(repo, *command, codes=(0,)):
    """The wall time and the peak memory of a command, which must succeed."""
    started, quiet = time.perf_counter(), subprocess.DEVNULL
    process = subprocess.Popen(
        list(map(str, command)), cwd=repo.path, stdin=quiet, stdout=quiet, stderr=quiet
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode in codes, f"{command} exited with {process.returncode}"
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def rounds(times, *trials):
    """Run the trials in turn, so that noise falls on all alike. Gives each one's costs."""
    results = [[trial() for trial in trials] for _ in range(times)]
    return [Costs(*zip(*costs, strict=True)) for costs in zip(*results, strict=True)]
