"""What a remembered pass stands for."""

from contextlib import closing

import pytest

from tracker.checks.built import Built
from tracker.checks.gate import Gate
from tracker.checks.result import Passed
from tracker.pools import open_pool
from tracker.project import Project
from tracker.system.cancel import Cancel


@pytest.fixture
def check(repo):
    """Gates HEAD with a new `Gate`, and says whether it passed and whether it was flaky."""

    def check(gate, afresh=False, **settings):
        project, head = Project(repo.path), repo.git("rev-parse", "HEAD")
        rules = project.rules(gate=gate, **settings)
        with closing(open_pool(project, rules, "app", "accept")) as pool:
            result = Gate(pool, rules.run).check(
                Built("app/.merge", head, head), Cancel(), afresh=afresh
            )
        has_passed = isinstance(result, Passed)
        return has_passed, has_passed and bool(result.concerns)

    return check


def test_a_pass_does_not_stand_for_another_setup(check):
    assert check("ls made", setup="touch made") == (True, False)
    assert check("ls made", setup="true") == (False, False)


def test_a_pass_at_a_repeat_is_remembered_as_one(check, tmp_path):
    gate = f"! mkdir {tmp_path}/once"

    assert check(gate, gate_retries=1) == check(gate, gate_retries=1) == (True, True)


def test_a_later_failure_on_the_same_tree_ends_the_pass(check, tmp_path):
    gate = f"mkdir {tmp_path}/once"

    passed = [check(gate, afresh)[0] for afresh in (False, False, True, False)]

    assert passed == [True, True, False, False]
