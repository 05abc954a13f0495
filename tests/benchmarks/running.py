"""`tracker run`, against what its graph demands."""

import random
import sys
from itertools import count

from benchmarks.measure import TRACKER, Figure, cost, ratio, rounds
from sandbox import TOUCH, Repo

SHELL_LOOP = """for n in $(seq 24); do
  git worktree add -q -b t$n ../tree-$$ && echo $n > ../tree-$$/$n.txt &&
  git -C ../tree-$$ add -A && git -C ../tree-$$ commit -qm $n &&
  git merge -q t$n && git worktree remove ../tree-$$ || exit 1
done"""
_names = count()


def project(folder, graph, files=0):
    repo = Repo.create(folder / f"run-{next(_names)}")
    for n in range(files):
        repo.write(f"src/{n % 100}/{n}.py", f"value = {n}\n" * 50)
    repo.spec(graph)
    return repo


def run(folder, graph, *options, files=0):
    return lambda: cost(project(folder, graph, files), TRACKER, "run", *options)


def layered(size, width):
    """Layers in which each ticket waits on up to two of the layer before."""
    rng, keys = random.Random(size), [f"{n:04}" for n in range(size)]
    return {
        key: rng.sample(keys[n // width * width - width : n // width * width], rng.randint(1, 2))
        if n >= width
        else []
        for n, key in enumerate(keys)
    }


def against_make(folder):
    graph, rules = layered(24, 6), Repo(folder)
    lines = [f"all: {' '.join(graph)}"]
    lines += [f"{key}: {' '.join(graph[key])}\n\tsleep {1 + int(key) % 2}" for key in graph]
    rules.write("Makefile", "\n".join(lines))
    worker = f"case $TRACKER_TICKET in *[13579]) sleep 2;; *) sleep 1;; esac; {TOUCH}"
    us, make = rounds(
        5, run(folder, graph, "--worker", worker), lambda: cost(rules, "make", "-j16")
    )
    return ratio("24 sleeping tickets / make -j16", us.seconds, make.seconds, at_most=1.1)


def against_the_shell(folder):
    chain = {f"{n:02}": [f"{n - 1:02}"] * bool(n) for n in range(24)}
    us, shell = rounds(
        3,
        run(folder, chain, "--worker", TOUCH, files=5000),
        lambda: cost(project(folder, chain, 5000), "sh", "-c", SHELL_LOOP),
    )
    return ratio("a chain of 24, 5,000 files / shell loop", us.seconds, shell.seconds, at_most=0.2)


def gates_for_one_bad_ticket(folder):
    repo, tally = project(folder, layered(24, 24)), folder / "gates"
    gate = f"echo >> {tally}; sleep 0.2; ! ls 0011.txt"
    repo.tracker("run", "--worker", TOUCH, "--gate", gate, "--batch", 24, code=1)
    return Figure(
        "gates for 1 bad ticket in 24, 3 attempts", len(tally.read_text()), "", at_most=14
    )


def batches(folder):
    busy = f'{sys.executable} -Sc "import time\nwhile time.process_time() < 2: pass"'
    for flags, target in (((), None), (("--batch", 12), 2.5)):
        (took,) = rounds(3, run(folder, layered(12, 12), "--worker", TOUCH, "--gate", busy, *flags))
        work = f"12 tickets{', batched' * bool(flags)} / their busy 2 s gate"
        yield ratio(work, took.seconds, [2] * 3, at_most=target)
    yield gates_for_one_bad_ticket(folder)


def ahead(folder):
    chain = {f"{n}": [f"{n - 1}"] if n else [] for n in range(8)}
    flags = "--worker", f"sleep 3; {TOUCH}", "--gate", "sleep 3"
    early, usual = rounds(1, run(folder, chain, *flags, "--ahead"), run(folder, chain, *flags))
    return ratio("a chain of 8, --ahead / without", early.seconds, usual.seconds, at_most=0.6)


def calls_for_one_place(folder):
    repo, tally = project(folder, layered(12, 12)), folder / "calls"
    repo.write("log.txt", "log\n")
    repo.commit()
    worker = f"""echo >> {tally}; sleep 0.2
    if [ "$TRACKER_STEP" ]; then sed -i '/^[<=>]/d' log.txt
    else echo $TRACKER_TICKET >> log.txt; fi"""
    repo.tracker("run", "--worker", worker, "--gate", "true")
    return Figure("calls for 12 lines at one place", len(tally.read_text()), "", at_most=24)


def pushes(folder):
    repo, tally = project(folder, layered(8, 8)), folder / "pushes"
    repo.git("clone", "-q", "--bare", ".", remote := f"{repo.path}.git")
    repo.git("remote", "add", "origin", remote)
    Repo(remote).write("hooks/pre-receive", f"#!/bin/sh\necho >> {tally}").chmod(0o755)
    repo.tracker("run", "--worker", TOUCH, "--gate", "true", "--remote", "origin")
    return Figure("pushes for 8 tickets", len(tally.read_text()), "", at_most=10)


def measure(folder):
    yield from (ahead(folder), calls_for_one_place(folder), pushes(folder))
    yield from batches(folder)
    yield against_make(folder)
    yield against_the_shell(folder)
    (gated,) = rounds(3, run(folder, layered(12, 12), "--worker", TOUCH, "--gate", "sleep 2"))
    yield ratio("12 tickets / their 2 s gate", gated.seconds, [2] * 3, at_most=2.5)
    more, fewer = rounds(3, *(run(folder, layered(n, 10), "--worker", TOUCH) for n in (1000, 100)))
    yield ratio("a run of 1,000 / 100 tickets", more.seconds, fewer.seconds, at_most=11)
    yield ratio("the same, memory", more.mebibytes, fewer.mebibytes, at_most=10)
