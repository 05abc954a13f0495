"""Several clones of one bare remote, each with `-j 2`, on 32 independent tickets."""

import time

from benchmarks.measure import ratio
from benchmarks.running import layered, project
from sandbox import TOUCH, Repo


def seconds(folder, clones, *flags):
    repo = project(folder, layered(32, 32))
    remote, paths = f"{repo.path}.git", [f"{repo.path}-{n}" for n in range(clones)]
    repo.git("clone", "--bare", ".", remote)
    for path in paths:
        repo.git("clone", remote, path)
    command = ("run", "--remote", "origin", "-j", 2, *flags)
    started = time.perf_counter()
    for run in [Repo(path).start(*command) for path in paths]:
        _, said = run.communicate()
        assert run.returncode == 0, said
    return time.perf_counter() - started


def measure(folder):
    flags = ("--worker", TOUCH, "--gate", "sleep 2", "--batch", 8)
    times = [seconds(folder, 4, *flags) for _ in range(3)]
    yield ratio("4 clones, batches of 8 / their 2 s gate", times, [2] * 3, at_most=8)
    sleeping = ("--worker", f"sleep 4; {TOUCH}")
    alone = seconds(folder, 1, *sleeping)
    for clones, least in {2: None, 4: 3, 8: 6}.items():
        took = seconds(folder, clones, *sleeping)
        yield ratio(f"throughput, {clones} clones / 1", [alone], [took], at_least=least)
