"""What a person should see in a change though the gate passed, found with no model."""

from tracker.checks.diff.checks import of_change
from tracker.checks.diff.paths import has_inline_tests, kind_of

__all__ = ["has_inline_tests", "kind_of", "of_change"]
