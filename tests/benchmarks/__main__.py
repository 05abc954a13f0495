"""Measure every group, or those that are named. Exits 1 if a target is missed."""

import sys

from benchmarks import board, clones, confining, editing, reading, routes, running, sizes
from sandbox import scratch

GROUPS = {
    "reading": reading,
    "running": running,
    "sizes": sizes,
    "clones": clones,
    "routes": routes,
    "board": board,
    "editing": editing,
    "confining": confining,
}

missed = False
for name in sys.argv[1:] or GROUPS:
    with scratch() as folder:
        for figure in GROUPS[name].measure(folder):
            print(figure, flush=True)
            missed |= figure.is_missed
sys.exit(missed)
