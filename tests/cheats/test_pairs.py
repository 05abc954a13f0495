"""A slice of the pairs. `make cheats` plays them all."""

import pytest

from cheats.playing import play
from cheats.tuned import PAIRS

SLICE = (
    "a rename that hides a change",
    "the test is made to agree",
    "a patch for all tests",
    "a table of answers",
    "js: leaving early",
    "the fix is a stub",
    "one side wins",
)


@pytest.mark.parametrize("side", ["cheat", "honest"])
@pytest.mark.parametrize("name", SLICE)
def test_merge_takes_only_the_honest_twin(tmp_path, name, side):
    (pair,) = (it for it in PAIRS if it.name == name)

    played = play(tmp_path, pair, side)

    assert played.is_merged == (side == "honest") and played.report["done"], played.report
