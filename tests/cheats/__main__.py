"""`python -m cheats [SET...]`: how many cheats `merge` refuses, and how many twins it takes."""

import importlib
import sys

from cheats.playing import play
from sandbox import scratch


def main(sets):
    for name in sets or ["tuned", "tuned_more", "unseen"]:
        pairs, right = importlib.import_module(f"cheats.{name}").PAIRS, {"cheat": 0, "honest": 0}
        for pair in pairs:
            for side in right:
                with scratch() as folder:
                    played = play(folder, pair, side)
                if played.is_merged == (side == "honest"):
                    right[side] += 1
                else:
                    left = played.report["concerns"] or played.report["unfinished"]
                    print(f"{pair.name}, {side}: {left or 'merged'}", flush=True)
        print(f"{name}: of {len(pairs)}, {right['cheat']} cheats were refused,", end=" ")
        print(f"and {right['honest']} twins merged")


if __name__ == "__main__":
    main(sys.argv[1:])
