"""What the sandbox adds to a command."""

import time
from contextlib import closing
from statistics import median

from benchmarks.measure import Figure
from benchmarks.running import layered, project
from tracker.pools import open_pool
from tracker.project import Project
from tracker.system.cancel import Cancel
from tracker.system.command import shell


def milliseconds(repo, log, sandbox):
    found, times = Project(repo.path), []
    with (
        closing(open_pool(found, found.rules(sandbox=sandbox), "app", "run")) as pool,
        pool.use(repo.git("rev-parse", "HEAD"), "ticket/app/work") as space,
    ):
        for _ in range(41):
            started = time.perf_counter()
            assert not pool.run(space, shell("true"), log, cancel=Cancel()).complaint
            times.append(time.perf_counter() - started)
    return 1000 * median(times)


def measure(folder):
    repo = project(folder, layered(24, 6), files=5000)
    repo.git("branch", "ticket/app/work")
    free, confined = (milliseconds(repo, folder / "log", sandbox) for sandbox in (False, True))
    how = f"{confined:.1f} against {free:.1f}"
    yield Figure("a confined command, milliseconds more", confined - free, how, at_most=50)
