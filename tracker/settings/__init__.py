"""`tracker.toml`, a run's flags, and the rules that follow from both.

Only these few names load with the package, since `ready` has no time for the schema.
"""

from typing import Literal, get_args

FILE = "tracker.toml"

Tier = Literal["quick", "standard", "full"]
TIERS: tuple[Tier, ...] = get_args(Tier)

Hold = Literal["none", "concerns", "all"]
HOLDS: tuple[Hold, ...] = get_args(Hold)

ConcernCode = Literal[
    "tests-removed", "tests-weakened", "tests-skipped", "old-tests-fail", "fixed-by-tests", "stub",
    "suppressed", "no-change", "gate-changed", "gate-flaky", "unmet", "unjudged", "out-of-scope",
    "ticket-changed", "large-file", "tests-prove-nothing", "secret", "copied-file", "outside-link",
    "conflict-markers",
]  # fmt: skip
CODES: tuple[ConcernCode, ...] = get_args(ConcernCode)
# A ticket's `expect` does not cover these.
NEVER_EXPECTED = frozenset({"secret", "copied-file"})
