"""`tracker ready`."""

import random
import shutil
import sys
import time

from benchmarks.measure import TRACKER, Figure, cost, ratio, rounds
from sandbox import Repo

BODY = (
    "## What to build\n\n" + "Words that say what to build, and how to know that it works.\n" * 23
)
FLOOR = "import click, os\nfor d in os.scandir('tickets'):\n for f in os.scandir(d): f.stat()"


def shapes(count):
    """Each ticket's number, its blockers, and whether it is done. A third are."""
    rng = random.Random(count)
    for n in range(1, count + 1):
        yield n, rng.sample(range(1, n), min(n - 1, rng.randrange(3))), n <= count // 3


def project(folder, count):
    """One spec, with a landing on its integration branch and a live lease."""
    repo = Repo.create(folder / f"ready-{count}")
    for n, blockers, done in shapes(count):
        status = "complete" if done else "not-started"
        stems = (f"{blocker:06}-task" for blocker in blockers)
        repo.ticket(f"app/{n:06}-task", *stems, status=status, priority=n % 4, body=BODY)
    repo.git("config", "gc.auto", "0")
    repo.commit()
    claim = repo.json("dispatch", "--next", "--worktree")
    Repo(claim["worktree"]).write("work.txt", "")
    repo.tracker("accept", claim["ticket"])
    repo.tracker("dispatch", "--next")
    # A file that changed moments ago is never trusted to the cache.
    time.sleep(3)
    repo.tracker("ready")
    return repo


def ready(repo):
    return lambda: cost(repo, TRACKER, "ready")


def measure(folder):
    small, large, huge = (project(folder, count) for count in (100, 10_000, 100_000))
    ours, floor = rounds(21, ready(large), lambda: cost(large, sys.executable, "-c", FLOOR))
    yield ratio("ready, 10,000 tickets / stat floor", ours.seconds, floor.seconds, at_most=1.7)
    yield Figure("ready, 10,000 tickets, MiB", max(ours.mebibytes), "", at_most=80)
    ours, floor = rounds(
        41, ready(small), lambda: cost(small, sys.executable, "-c", "import click")
    )
    yield ratio("ready, 100 tickets / import click", ours.seconds, floor.seconds, at_most=1.5)
    more, fewer = rounds(7, ready(huge), ready(large))
    yield ratio("ready, 100,000 / 10,000 tickets", more.seconds, fewer.seconds, at_most=12)
    yield ratio("the same, memory", more.mebibytes, fewer.mebibytes, at_most=10)
    yield from against_backlog(folder, large)


def against_backlog(folder, ours):
    def cold():
        shutil.rmtree(ours.path / ".git/tracker/cache")
        return ready(ours)()

    if not shutil.which("backlog"):
        print("Backlog.md is not measured: `npm install -g backlog.md` puts it on PATH.")
        return
    theirs = Repo.create(folder / "backlog")
    theirs.run(["backlog", "init", "app", "--defaults", "--integration-mode", "none"])
    theirs.run(["backlog", "config", "set", "remoteOperations", "false"])
    for n, blockers, done in shapes(10_000):
        header = f"id: TASK-{n}\ntitle: Ticket {n}\nstatus: {'Done' if done else 'To Do'}\n"
        header += f"dependencies: [{', '.join(f'TASK-{blocker}' for blocker in blockers)}]\n"
        theirs.write(f"backlog/tasks/task-{n} - Ticket.md", f"---\n{header}---\n\n{BODY}")
    theirs.git("config", "gc.auto", "0")
    theirs.commit()
    command = ("backlog", "task", "list", "--ready", "--plain")
    us, them = rounds(7, cold, lambda: cost(theirs, *command))
    yield ratio("ready, 10,000, no cache / Backlog.md", us.seconds, them.seconds, at_most=0.25)
