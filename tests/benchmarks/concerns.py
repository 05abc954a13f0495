"""Replay the commits of real repositories as tickets, and print every concern that they raise.

    python tests/benchmarks/concerns.py [--count 100] [--skip 0] REPOSITORY...

Merges are left out. Each repository is read through a temporary clone, and may be bare.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tracker.checks.diff import of_change
from tracker.git.repository import Repository
from tracker.settings.schema import RunSettings, Settings


def git(*args):
    done = subprocess.run(["git", *map(str, args)], check=True, capture_output=True)
    return done.stdout.decode(errors="replace")


def replay(source, clone, count, skip, settings):
    git("clone", "-q", "--shared", "--no-checkout", source, clone)
    repository = Repository(clone)
    chosen = ("--min-parents=1", "--max-parents=1", f"-{count}", f"--skip={skip}")
    log = git("-C", clone, "log", *chosen, "--format=%H %P %s").strip().split("\n")
    flagged, times = 0, []
    for line in log:
        commit, parent, subject = f"{line} ".split(" ", 2)
        trees = [repository.database.tree_of(name) for name in (parent, commit)]
        start = time.perf_counter()
        concerns = of_change(repository, *trees, settings)
        times.append(1000 * (time.perf_counter() - start))
        if concerns:
            flagged += 1
            print(commit[:8], subject[:80])
        for code, path, message in concerns:
            print(f"    {code} {path}: {message}")
    print(
        f"{source}: {flagged} of {len(log)} flagged, {log[-1][:8]} to {log[0][:8]}; "
        f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms\n"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=100, help="commits of each repository")
    parser.add_argument("--skip", type=int, default=0, help="newest commits to leave out")
    parser.add_argument("--gate", help="the gate's command")
    args = parser.parse_args()
    settings = Settings(run=RunSettings(gate=args.gate))
    for source in args.repositories:
        with tempfile.TemporaryDirectory() as folder:
            replay(source, Path(folder), args.count, args.skip, settings)


if __name__ == "__main__":
    main()
