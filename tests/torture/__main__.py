"""Torture specs, one seed after another, until there have been enough kills or faults."""

import argparse
import os
import subprocess
import sys
from collections import Counter

from sandbox import scratch
from torture import faults, kills

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--kills", type=int, default=0)
parser.add_argument("--faults", type=int, default=0)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--own-mounts", action="store_true", help=argparse.SUPPRESS)
arguments = parser.parse_args()

# A disk that can be filled is a small tmpfs, and mounting one takes a namespace of our own.
UNSHARE = ["unshare", "--map-root-user", "--mount"]
if arguments.faults and not arguments.own_mounts:
    if subprocess.run(f"{' '.join(UNSHARE)} true", shell=True, capture_output=True).returncode:
        print("`unshare` does not work here, so no disk will be full")
    else:
        os.execvp("unshare", [*UNSHARE, *sys.orig_argv, "--own-mounts"])

total, seed = 0, arguments.seed
while total < arguments.kills:
    with scratch() as folder:
        print(f"seed {seed}, {kills.SETTINGS[seed % len(kills.SETTINGS)]}: ", end="", flush=True)
        total += (count := kills.torture(folder, seed))
        print(f"{count} kills, {total} in all")
    seed += 1

met, seed = Counter(), arguments.seed
while met.total() < arguments.faults:
    with scratch() as folder:
        print(f"seed {seed}: ", end="", flush=True)
        met += (now := faults.torture(folder, seed, can_mount=arguments.own_mounts))
        print(f"{now.total()} faults, {met.total()} in all")
    seed += 1
for name, count in sorted(met.items()):
    print(f"{count:6}  {name}")
