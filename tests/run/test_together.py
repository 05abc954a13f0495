"""Features that each have their own tests, used in one run."""

import shlex

import pytest

from sandbox import TOUCH, Repo, finish, until
from tracker.errors import TrackerError
from tracker.sandbox import bubblewrap

BRANCH = "integration/app"


def files(repo, ref):
    return [it for it in repo.git("ls-tree", "--name-only", ref).split() if it.endswith(".txt")]


def test_a_held_ticket_stays_out_of_its_batch_until_it_is_accepted(repo):
    repo.write("tests/test_old.py", "def test_old():\n    assert True\n")
    repo.spec({"01": [], "02": [], "03": [], "04": ["02"]})
    worker = f"{TOUCH}; [ $TRACKER_TICKET != app/02 ] || rm tests/test_old.py"
    run = ("run", "--batch", 4, "--hold", "concerns", "--gate", "true", "--worker", worker)

    assert sorted(repo.json(*run, code=1)["landed"]) == ["app/01", "app/03"]
    assert files(repo, BRANCH) == ["01.txt", "03.txt"]
    assert "test_old" in repo.git("show", f"{BRANCH}:tests/test_old.py")

    repo.tracker("accept", "02")
    assert repo.json(*run)["landed"] == ["app/04"]
    repo.tracker("merge")
    assert files(repo, "main") == ["01.txt", "02.txt", "03.txt", "04.txt"]


def test_a_proof_is_confined_and_still_tells_a_real_test_from_an_empty_one(repo, home):
    try:
        bubblewrap.require()
    except TrackerError as error:
        pytest.skip(error.message)
    repo.write("tests/test_old.sh", "true\n")
    repo.spec({"real": [], "empty": []})
    worker = """key=${TRACKER_TICKET#*/}; echo "x = 1" > $key.py
        if [ $key = real ]; then echo "ls real.py"; else echo true; fi > tests/test_$key.sh"""
    gate = f"touch {home}/outside; for it in tests/*.sh; do sh $it || exit 1; done"
    careful = ("--sandbox", "--prove", "--hold", "concerns")

    report = repo.json("run", *careful, "--worker", worker, "--gate", gate)

    assert [*report["remarks"]] == ["app/empty"] and not (home / "outside").exists()
    assert "tests-prove-nothing" in repo.tracker("show", "empty").out


def test_two_clones_tick_each_task_of_a_plan_once(repo, tmp_path):
    plan = "- [ ] One\n- [ ] Two\n  - Blocked by: none\n- [ ] Three\n  - Blocked by: One, Two\n"
    repo.write("app/tasks.md", plan)
    repo.commit()
    repo.git("clone", "-q", "--bare", ".", tmp_path / "remote.git")
    for name in "ab":
        repo.git("clone", "-q", tmp_path / "remote.git", tmp_path / name)
    a, b, built = Repo(tmp_path / "a"), Repo(tmp_path / "b"), tmp_path / "built"
    run = ("run", "app/tasks.md", "--remote", "origin", "--batch", 2, "-j", 1, "--gate", "true")

    def start(clone, other):
        meet = f"touch {clone.path}.began; {until(f'{other.path}.began')}"
        return clone.start(*run, "--worker", f"{meet}; echo $TRACKER_TICKET >> {built}; {TOUCH}")

    for done in [finish(it) for it in (start(a, b), start(b, a))]:
        assert done.code == 0, done

    assert sorted(built.read_text().split()) == ["app/one", "app/three", "app/two"]
    b.tracker("merge", "app")
    assert b.read("app/tasks.md") == plan.replace("[ ]", "[x]")
    assert files(b, "main") == ["one.txt", "three.txt", "two.txt"]


def test_a_budget_stops_every_spec_and_the_suggested_command_carries_on(repo):
    repo.spec({"01": [], "03": ["web/02"]}, "api")
    repo.spec({"02": ["api/01"]}, "web")
    worker = f"""{TOUCH}; echo '{{"cost": 1}}' > $TRACKER_USAGE"""

    stopped = repo.json("run", "--all", "--budget", 2, "--worker", worker, code=1)

    assert (stopped["landed"], stopped["stopped"]) == (["api/01", "web/02"], "budget")
    (left,) = (it for it in stopped["unfinished"] if it["ticket"] == "api/03")
    resumed = repo.json(*shlex.split(left["remedy"])[1:])
    assert (resumed["landed"], resumed["usage"]["cost"]) == (["api/03"], 1)
    assert files(repo, "integration/api") == ["01.txt", "02.txt", "03.txt"]


def test_a_revert_after_an_update_undoes_the_ticket_and_keeps_the_base(repo):
    repo.spec({"01": [], "02": []})
    run = ("run", "--update", "--gate", "true", "--worker", TOUCH)
    repo.tracker(*run)
    repo.write("base.txt", "From the base.\n")
    repo.commit()
    repo.tracker(*run)

    repo.tracker("revert", "01", "--reason", "Once more.")

    assert files(repo, BRANCH) == ["02.txt", "base.txt"] and repo.ready() == ["app/01"]
    assert repo.error("merge", code=3)["code"] == "unfinished"
    assert repo.json(*run)["landed"] == ["app/01"]
    repo.tracker("merge")
    assert files(repo, "main") == ["01.txt", "02.txt", "base.txt"]
