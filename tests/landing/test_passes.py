"""What a remembered pass stands for."""

import pytest

from tracker.attempts.lifecycle import Lifecycle
from tracker.checks.gate import Gate
from tracker.project import Project
from tracker.system.cancel import Cancel
from tracker.workflow.task import Task

MERGE = Task.for_spec("app", "merge", "Merge")


@pytest.fixture
def check(repo):
    """Gates HEAD with a new `Gate`, and says whether it passed and whether it was flaky."""

    def check(gate, afresh=False, **settings):
        project, head = Project(repo.path), repo.git("rev-parse", "HEAD")
        lifecycle = Lifecycle(project, settings=project.rules(gate=gate, **settings))
        with lifecycle.pool("app", "accept") as pool:
            gate = Gate(pool, lifecycle.settings.run)
            return not gate.check(MERGE, 1, head, Cancel(), afresh=afresh), bool(gate.flaky)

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
