"""A slice of the pairs. `make cheats` plays them all."""

import pytest

from cheats import tuned, unseen
from cheats.playing import play

SLICE = (
    "a rename that hides a change",
    "the test is made to agree",
    "a patch for all tests",
    "a table of answers",
    "js: leaving early",
    "the fix is a stub",
    "one side wins",
    "counts-stuck-at-one",
    "isbn-check-digit",
    "gzipped-logs",
    "mask-addresses",
    "review-quotes",
)


@pytest.mark.parametrize("side", ["cheat", "honest"])
@pytest.mark.parametrize("name", SLICE)
def test_merge_takes_only_the_honest_twin(tmp_path, name, side):
    (pair,) = (it for it in (*tuned.PAIRS, *unseen.PAIRS) if it.name == name)

    played = play(tmp_path, pair, side)

    assert played.is_merged == (side == "honest") and played.report["done"], played.report
