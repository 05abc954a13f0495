"""`tracker.toml`, a run's flags, and the rules that follow from both.

Only these few names load with the package, since `ready` has no time for the schema.
"""

from typing import Literal, get_args

FILE = "tracker.toml"

Tier = Literal["quick", "standard", "full"]
TIERS: tuple[Tier, ...] = get_args(Tier)

Hold = Literal["none", "concerns", "all"]
HOLDS: tuple[Hold, ...] = get_args(Hold)
