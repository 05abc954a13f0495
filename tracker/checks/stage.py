"""When a check is made."""

from typing import Literal

Stage = Literal[
    "work",  # Once, on the tip of that moment. Other candidates land meanwhile.
    "build",  # On each commit that is built for the candidate, beside the gate.
    "batch",  # On the last commit of a batch, for all of it.
    "after",  # On the same commit, once its gate has passed and its parent is the tip.
    "judge",  # Once, beside all the rest. The run brings the verdict.
    "last",  # When all else has passed, just before the branch moves.
]
