"""A slice of `make history`: one short game for each kind of tickets."""

import pytest

from history.play import play


@pytest.mark.parametrize("seed", range(8))
def test_done_means_done_whatever_a_person_does(tmp_path, seed):
    assert not play(tmp_path, seed, 10), "merge was refused"
