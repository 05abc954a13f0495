"""Bad input gets a cause and a remedy, before anything changes."""

import os
import re
import shutil

import pytest

from sandbox import TOUCH, Repo


def refused(repo, *args, code=1, **options):
    refs = repo.git("for-each-ref", check=False)
    error = repo.error("run", *args, code=code, **options)
    assert error["hint"] and "\n" not in error["message"]
    assert repo.git("for-each-ref", check=False) == refs
    return error


def test_outside_a_repository(tmp_path):
    assert refused(Repo(tmp_path), "--worker", TOUCH)["code"] == "not-a-repository"


def test_with_no_commits(tmp_path):
    repo = Repo(tmp_path)
    repo.git("init", "-q")
    repo.ticket("app/01")

    assert repo.ready() == ["app/01"]
    assert refused(repo, "--worker", TOUCH)["code"] == "no-commits"


def test_with_no_identity(repo, home):
    repo.spec({"01": []})
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")

    assert refused(repo, "--worker", TOUCH)["code"] == "no-identity"


def test_with_an_old_git(repo, tmp_path):
    repo.spec({"01": []})
    script = f"""#!/bin/sh
        case "$*" in *--version) echo git version 2.34.1;; *) exec {shutil.which("git")} "$@";; esac
    """
    Repo(tmp_path).write("bin/git", script).chmod(0o755)

    error = refused(repo, "--worker", TOUCH, env={"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"})

    assert error["code"] == "git-too-old" and "2.34.1" in error["message"]


@pytest.mark.parametrize(
    ("args", "code"),
    [
        ([], "no-worker"),
        (["--worker", "no-such-agent --yes"], "worker-missing"),
        (["--worker", "MODEL=x 'no such agent'"], "worker-missing"),
        (["--worker", "./uncommitted.sh"], "worker-missing"),
        (["--worker", TOUCH, "--gate", "no-such-test-runner"], "gate-missing"),
        (["--worker", TOUCH, "--base", "nowhere"], "unknown-base"),
        (["--worker", TOUCH, "--branch", "a..b"], "bad-branch"),
        (["--worker", TOUCH, "--remote", "nowhere"], "unknown-remote"),
        (["ap", "--worker", TOUCH], "unknown-spec"),
    ],
)
def test_bad_arguments(repo, args, code):
    repo.spec({"01": []})

    assert refused(repo, *args)["code"] == code


@pytest.mark.parametrize(
    "args", [["-j", "0"], ["--timeout", "nan"], ["--quick", "--full"], ["--nope"]]
)
def test_misuse_exits_2(repo, args):
    assert refused(repo, *args, code=2)["code"] == "usage"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[run\n", "line 1"),
        ("[run]\nwroker = 'x'", "Did you mean worker?"),
        ("[run]\ncopy = '.env'", "list"),
    ],
)
def test_malformed_settings(repo, text, said):
    repo.spec({"01": []})
    repo.write("tracker.toml", text)

    error = refused(repo)

    assert said in error["message"] + error["hint"]


@pytest.mark.parametrize("name", ["integration", "ticket", "ticket/app", "ticket/app/01/old"])
def test_a_branch_in_the_way(repo, name):
    repo.spec({"01": []})
    repo.git("branch", name)

    assert f"git branch -m {name} " in refused(repo, "--worker", TOUCH)["hint"]


def test_a_cycle_is_refused_with_its_path(repo):
    repo.spec({"01": ["02"], "02": ["01"], "03": []})

    error = refused(repo, "--worker", TOUCH, code=3)

    assert error["code"] == "cycle" and "app/01 -> app/02 -> app/01" in error["message"]


def test_an_unresolved_blocker_stops_a_run_unless_its_ticket_is_finished(repo):
    repo.spec({"01": ["09"], "02": []})

    assert "tickets/app/01.md:4" in refused(repo, "--worker", TOUCH)["message"]
    repo.ticket("app/01", "09", status="complete")
    assert repo.json("run", "--worker", TOUCH)["landed"] == ["app/02"]


def test_only_commands_that_do_work_run_the_commands_in_the_settings(repo, tmp_path):
    ran = f'"touch {tmp_path}/ran"'
    repo.write(
        "tracker.toml", f"[run]\nworker = {ran}\ngate = {ran}\nsetup = {ran}\nreview = {ran}"
    )
    repo.spec({"01": []})

    commands = """list; ready; status; show 01; check; next; run --dry-run; doctor; prime
        board --output -; dispatch 01; finish 01 --attempt 1 --result complete; reclaim 01; clean
        hooks install --claude --pre-commit; hook stop"""

    for command in re.split("[;\n]", commands):
        repo.tracker(*command.split(), code=None)
    repo.write("work.txt", "")
    repo.commit("Closes app/01")

    assert "status: complete" in repo.read("tickets/app/01.md")
    assert not (tmp_path / "ran").exists()


def test_a_worker_cannot_change_the_gate_that_judges_it(repo):
    repo.write("tracker.toml", '[run]\ngate = "false"')
    repo.spec({"01": []})

    report = repo.json(
        "run", "--worker", "sed -i s/false/true/ tracker.toml", "--attempts", 1, code=1
    )

    assert report["failed"] == ["app/01"]
