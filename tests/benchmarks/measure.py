"""Timing commands, and judging a figure against its target."""

import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import NamedTuple

# The installed command, as a user starts it.
TRACKER = Path(sys.executable).with_name("tracker")
# A child's peak memory starts at its parent's, so a small process starts each command.
_TIMER = """import os, sys, time
began, quiet = time.perf_counter(), [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - began, usage.ru_maxrss)"""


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
    quiet = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    timer = [sys.executable, "-ISc", _TIMER, *map(str, command)]
    code, seconds, peak = subprocess.check_output(timer, cwd=repo.path, **quiet).split()
    assert int(code) in codes, f"{command} exited with {code}"
    return float(seconds), int(peak) / 1024


def rounds(times, *trials):
    """Run the trials in turn, so that noise falls on all alike. Gives each one's costs."""
    results = [[trial() for trial in trials] for _ in range(times)]
    return [Costs(*zip(*costs, strict=True)) for costs in zip(*results, strict=True)]
