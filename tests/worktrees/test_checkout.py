"""Fewer collisions: tickets that share a file, and tickets that need the main checkout."""

import pytest

from sandbox import TOUCH, finish, wait_for

BRANCH = "integration/app"


def test_tickets_that_share_a_file_run_one_after_the_other(repo):
    for key, files in {"01": "log.txt", "02": "'*.txt'", "03": "./log.txt"}.items():
        repo.ticket(f"app/{key}", files=f"[{files}]")
    repo.commit()

    assert {problem["severity"] for problem in repo.json("check")["problems"]} == {"warning"}
    repo.tracker("run", "--worker", "echo $TRACKER_TICKET >> log.txt", "--attempts", 1)

    assert len(repo.git("show", f"{BRANCH}:log.txt").split()) == 3


@pytest.fixture
def repo_with_fixture(repo):
    repo.write(".gitignore", "fixture\n")
    repo.write("fixture", "")
    repo.ticket("app/01", worktree="false")
    repo.ticket("app/02")
    repo.commit()
    return repo


def test_the_checkout_is_used_only_when_asked_and_clean_and_is_given_back(repo_with_fixture):
    repo = repo_with_fixture
    run = ("run", "--worker", f"{TOUCH}; [ ! -f fixture ] || pwd > where")

    assert repo.json(*run, code=1)["landed"] == ["app/02"]
    repo.write("README.md", "Unsaved")
    assert repo.error(*run, "--in-checkout")["code"] == "dirty-checkout"
    repo.git("checkout", "README.md")
    repo.tracker(*run, "--in-checkout", "--gate", "test -f fixture")

    assert repo.git("show", f"{BRANCH}:where") == str(repo.path)
    assert repo.git("status", "--porcelain", "--branch") == "## main"


def test_a_killed_run_gives_the_checkout_back_the_next_time(repo_with_fixture, tmp_path):
    repo = repo_with_fixture
    worker = f"touch half {tmp_path}/up; sleep 600"
    run = repo.start("run", "--in-checkout", "--worker", worker)
    wait_for((tmp_path / "up").exists)
    run.kill()
    finish(run)

    repo.tracker("run", "--in-checkout", "--worker", TOUCH)

    assert "half" in repo.git("ls-tree", "--name-only", BRANCH)
    assert repo.git("status", "--porcelain", "--branch") == "## main"
