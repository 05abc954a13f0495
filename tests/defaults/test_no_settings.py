"""A run with no `tracker.toml`."""

import os
import shutil
import signal
import stat

import pytest

from sandbox import TOUCH, Repo, finish, wait_for

BRANCH = "integration/app"
PASSES = "import unittest, lib\nclass A(unittest.TestCase):\n    def test(self): assert lib.X == 1"
SCAFFOLD = f"echo __pycache__ > .gitignore; echo 'X = 1' > lib.py; echo '{PASSES}' > test_lib.py"
needs_bwrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="this needs bubblewrap")


@pytest.fixture
def agent(tmp_path, monkeypatch):
    """Makes a shell script the preset `claude`."""
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    return lambda script: Repo(tmp_path).write("bin/claude", f"#!/bin/sh\n{script}").chmod(0o755)


@pytest.mark.parametrize(
    "harm",
    [
        "echo 'X = 22' > lib.py",
        "rm test_lib.py",
        "mv test_lib.py notes.txt",
        "echo 'X = 22' > lib.py; printf 'test:\\n\\ttrue\\n' > Makefile",
    ],
)
def test_a_scaffold_brings_the_gate_and_no_worker_can_take_it_away(repo, harm):
    repo.spec({"01": [], "02": ["01"], "03": ["01"]})
    worker = f"case $TRACKER_TICKET in */01) {SCAFFOLD};; */02) {harm};; *) {TOUCH};; esac"

    report = repo.json("run", "--worker", worker, "--attempts", 1, code=1)

    assert (report["landed"], report["failed"]) == (["app/01", "app/03"], ["app/02"])
    assert report["unchecked"] == [] and repo.json("merge", "--force")["gated"]


def test_a_scaffold_whose_own_tests_fail_does_not_land(repo):
    repo.spec({"01": []})

    report = repo.json("run", "--worker", f"{SCAFFOLD}; : > lib.py", "--attempts", 1, code=1)

    assert report["failed"] == ["app/01"]


def test_a_setup_that_needs_the_scaffold_waits_for_it(repo):
    repo.write("tracker.toml", '[run]\nsetup = "cat package.json"\n')
    repo.spec({"01": []})

    assert repo.json("run", "--worker", "echo {} > package.json")["landed"] == ["app/01"]


@pytest.mark.parametrize("flags", [(), ("--gate", "")])
def test_the_report_says_that_nothing_was_tested(repo, flags):
    repo.spec({"01": []})

    assert "nothing was tested" in repo.tracker("run", "--worker", TOUCH, *flags).out
    assert not repo.json("merge")["gated"]


@needs_bwrap
def test_an_agent_is_confined_and_can_leave_a_note(repo, agent, monkeypatch):
    repo.spec({"01": []})
    repo.ticket("app/02")
    for name in ("STRIPE_KEY", "MYSQL_PWD"):
        monkeypatch.setenv(name, "made-up-9")
    secret = Repo(os.environ["HOME"]).write(".qwen/login", "made-up")
    agent(f"""set -e; ! touch ~/outside; ! cat {secret}; [ -z "$STRIPE_KEY$MYSQL_PWD" ]
        tracker note $TRACKER_TICKET "Seen by $TRACKER_TICKET."; {TOUCH}""")

    report = repo.json("run", "--worker", "claude", "--gate", "touch ~/gated", "--attempts", 1)

    assert report["unchecked"] == [] and "Seen by app/02" in repo.read("tickets/app/02.md")
    assert "Seen by app/01" in repo.git("show", f"{BRANCH}:tickets/app/01.md")


def test_a_flag_turns_off_the_sandbox_that_the_file_asks_for_and_the_report_says_so(repo, agent):
    repo.write("tracker.toml", "[run]\nsandbox = true\n")
    repo.spec({"01": []})
    agent(f"touch ~/outside && {TOUCH}")

    done = repo.tracker("run", "--worker", "claude", "--no-sandbox", "--gate", "touch ~/gated")

    assert "an agent ran unconfined" in done.out
    repo.commit()
    repo.tracker("merge")


def test_other_users_cannot_enter_the_state_directory(repo, home):
    repo.spec({"01": []})

    worktree = repo.json("dispatch", "01", "--worktree")["worktree"]

    (folder,) = (home / ".local/state/tracker").iterdir()
    assert worktree.startswith(str(folder)) and stat.S_IMODE(folder.stat().st_mode) == 0o700


@pytest.mark.parametrize(
    "harm",
    [
        'printf "#!/bin/sh\\nexec $PWD/lint\\n" > "$hooks/pre-commit"',
        'ln -s "$PWD/README.md" "$hooks/commit-msg"',
        'git config core.hooksPath "$PWD/hooks"',
        "git config core.bare true",
        'echo "[broken" >> "$hooks/../config"',
    ],
)
def test_what_a_worker_does_to_the_shared_hooks_or_config_is_put_back(repo, harm):
    repo.spec({"01": []})
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\ntouch checked\n").chmod(0o755)
    worker = (
        f"{TOUCH}; hooks=$(git rev-parse --git-common-dir)/hooks; git config mine.kept yes; {harm}"
    )

    assert "that is undone" in repo.tracker("run", "--worker", worker).err

    repo.commit()
    assert (repo.path / "checked").exists() and not (
        repo.path / ".git/hooks/commit-msg"
    ).is_symlink()
    assert "broken" in harm or repo.git("config", "mine.kept") == "yes"


def test_a_filter_that_hangs_is_ended_when_the_run_is_told_twice_to_stop(repo, home):
    repo.write(".gitattributes", "*.dat filter=slow\n")
    repo.spec({"01": []})
    repo.git("config", "filter.slow.clean", f"echo $$ > {home}/pid; exec sleep 600")
    run = repo.start("run", "--worker", "echo x > a.dat")
    pid = wait_for(lambda: (home / "pid").exists() and (home / "pid").read_text())

    wait_for(lambda: run.send_signal(signal.SIGTERM) or run.poll() is not None)

    assert finish(run).code and wait_for(lambda: not os.path.exists(f"/proc/{int(pid)}/cwd"))


def test_a_huge_file_to_import_is_refused_unread(repo):
    os.truncate(repo.write("huge.jsonl", ""), 5 << 30)

    assert repo.error("import", "beads", "huge.jsonl")["code"] == "limit"


UNIT_TEST = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"


def test_a_rule_that_takes_over_from_a_found_gate_is_a_concern(repo):
    repo.write("test_a.py", UNIT_TEST)
    repo.spec({"01": []})

    report = repo.json(
        "run", "--worker", "touch a.sh; printf 'test:\\n\\tsh a.sh\\n' > Makefile", code=1
    )

    assert any("takes the place of" in it["message"] for it in report["concerns"]["app/01"])


def test_a_project_that_comes_after_init_is_named_as_left_out(repo):
    repo.write("test_a.py", UNIT_TEST)
    repo.spec({"01": []})
    repo.tracker("init")
    repo.commit()

    report = repo.json("run", "--worker", "mkdir api; touch api/go.mod")

    assert report["unchecked"] == [
        "the gate leaves out the tests in api (`gate` lacks `go test ./...`)"
    ]
