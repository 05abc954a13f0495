"""`python -m history [STEPS] [FIRST SEED]`: many steps, in many repositories."""

import sys
import traceback
from collections import Counter
from subprocess import TimeoutExpired

import forked
from history.play import play
from sandbox import Repo, scratch

STEPS_EACH = 25


def main(steps=5000, first=0):
    Repo.fork = staticmethod(forked.run)
    refusals, failed = Counter(), []
    for seed in range(first, first + steps // STEPS_EACH):
        with scratch() as folder:
            try:
                refusals += play(folder, seed, STEPS_EACH)
            except (AssertionError, TimeoutExpired):
                failed.append(seed)
                traceback.print_exc(limit=-1, file=sys.stdout)
                sys.stdout.flush()
    print(f"{steps} steps; failed seeds: {failed}; merge refused: {dict(refusals)}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
