import pytest

from torture.kills import SETTINGS, torture


@pytest.mark.parametrize("seed", range(len(SETTINGS)), ids=SETTINGS)
def test_a_run_that_is_killed_again_and_again_lands_everything_once(tmp_path, seed):
    assert torture(tmp_path, seed, patience=0.15) > 0
