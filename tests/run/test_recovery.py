"""Interrupts, kills, and workers that misbehave. Work is never discarded."""

import os
import re
import signal
from pathlib import Path

import pytest

from sandbox import TOUCH, finish, wait_for

BRANCH = "integration/app"


def is_running(pid_file):
    stat = Path(f"/proc/{pid_file.read_text().strip()}/stat")
    try:
        return stat.read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def hang(pid_file):
    """Shell that starts a child, says which, and never ends."""
    return f"sleep 600 & echo $! > {pid_file}.new; mv {pid_file}.new {pid_file}; wait"


def files(repo, revision=BRANCH):
    return set(repo.git("ls-tree", "-r", "--name-only", revision).split("\n"))


def test_a_timeout_ends_the_whole_process_group_and_keeps_the_work(repo, tmp_path):
    repo.spec({"01": []})
    worker = f"trap '' TERM; {TOUCH}; {hang(tmp_path / 'pid')}"

    report = repo.json("run", "--worker", worker, "--timeout", 1, "--attempts", 1, code=1)

    assert "timed out" in report["unfinished"][0]["reason"]
    assert not is_running(tmp_path / "pid") and "01.txt" in files(repo, "ticket/app/01")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_ends_its_workers_and_resumes_with_their_work(repo, tmp_path, how):
    repo.spec({"01": []})
    pid = tmp_path / "pid"
    run = repo.start("run", "--worker", f"echo half > half.txt; {hang(pid)}", "--attempts", 1)
    wait_for(pid.exists)

    os.killpg(run.pid, how)

    assert finish(run).code == (-how if how == signal.SIGKILL else 130)
    wait_for(lambda: not is_running(pid))
    repo.tracker("run", "--worker", f"test -f half.txt && {TOUCH}", "--attempts", 1)
    assert {"half.txt", "01.txt"} <= files(repo)
    assert len(repo.git("worktree", "list").splitlines()) == 1


def test_a_killed_run_lets_a_worker_s_git_drop_its_locks_and_still_ends_the_worker(repo, tmp_path):
    repo.spec({"01": []})
    pid, lock = tmp_path / "pid", repo.path / ".git/refs/heads/held.lock"
    transaction = "printf 'start\\ncreate refs/heads/held HEAD\\nprepare\\n'; sleep 600"
    worker = f"({transaction}) | git update-ref --stdin & trap '' TERM; {hang(pid)}"
    run = repo.start("run", "--worker", worker)
    wait_for(lambda: pid.exists() and lock.exists())

    run.kill()

    finish(run)
    wait_for(lambda: not is_running(pid))
    assert not lock.exists()


def test_a_worker_s_git_starts_no_maintenance_and_keeps_the_user_s_settings(repo):
    repo.spec({"01": []})
    theirs = {"GIT_CONFIG_PARAMETERS": "'my.key'='mine'"}
    worker = "git config my.key > seen; git add seen; GIT_TRACE=$PWD/trace git commit -qm Work"

    repo.tracker("run", "--worker", worker, env=theirs)

    trace = repo.git("show", f"{BRANCH}:trace")
    assert "git commit" in trace and "git maintenance" not in trace
    assert repo.git("show", f"{BRANCH}:seen") == "mine"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_work_that_was_finished_lands_without_being_redone(repo, tmp_path, how):
    repo.spec({"01": []})
    run = repo.start("run", "--worker", TOUCH, "--gate", hang(tmp_path / "pid"))
    wait_for((tmp_path / "pid").exists)
    run.send_signal(how)
    finish(run)

    assert repo.json("run", "--worker", "false", "--gate", "true")["landed"] == ["app/01"]


def test_a_ledger_that_lags_behind_a_landing_is_mended(repo):
    repo.spec({"01": []})
    repo.tracker("run", "--worker", TOUCH)
    repo.git("update-ref", "refs/tracker/ledger", "refs/tracker/ledger^")

    assert repo.json("run", "--worker", "false")["landed"] == []
    assert repo.json("show", "01")["attempts"][-1]["verdict"] == "accepted"


def test_a_ref_lock_that_a_kill_left_is_recovered(repo):
    repo.spec({"01": []})
    repo.tracker("dispatch", "01")
    repo.write(".git/refs/tracker/ledger.lock", "")
    repo.write(".git/tracker/locks/refs.pending", "refs/tracker/ledger")

    assert repo.json("reclaim", "01")["result"] == "reclaimed"


@pytest.mark.parametrize("command", [("run", "--worker", "false"), ("clean",)])
def test_a_lock_from_a_kill_in_the_very_last_ref_update_is_recovered(repo, command):
    repo.spec({"01": []})
    repo.tracker("run", "--worker", TOUCH)
    repo.git("branch", "ticket/app/01", repo.git("rev-list", "-1", "--all", "--grep=^Work on"))
    lock = repo.write(".git/refs/heads/ticket/app/01.lock", "")
    repo.write(".git/tracker/locks/refs.pending", "refs/heads/ticket/app/01")

    repo.tracker(*command)

    assert not lock.exists() and repo.git("branch", "--list", "ticket/*") == ""


def test_clean_saves_a_dead_runs_work_and_removes_its_worktrees(repo, tmp_path):
    repo.spec({"01": []})
    run = repo.start("run", "--worker", f"{TOUCH}; {hang(tmp_path / 'pid')}")
    wait_for((tmp_path / "pid").exists)
    assert repo.json("clean")["worktrees"] == []
    run.kill()
    finish(run)

    assert len(repo.json("clean")["worktrees"]) == 1
    assert "01.txt" in files(repo, "ticket/app/01") and repo.ready() == ["app/01"]


COMMIT = "echo 1 > first.txt; git add -A; git commit -qm First"


@pytest.mark.parametrize(
    "misdeed",
    [
        f"git switch -qc mine; {COMMIT}; {TOUCH}",
        f"{COMMIT}; git switch -q --detach HEAD^; {TOUCH}",
        f"{COMMIT}; git reset -q HEAD~2; {TOUCH}",
        f"{COMMIT}; {TOUCH}; git switch -q --detach; git branch -qD ticket/app/01",
        f"{COMMIT}; {TOUCH}; rm .git",
        f'{TOUCH}; {COMMIT}; rm -rf "$PWD"',
        f'{TOUCH}; {COMMIT}; git worktree remove --force "$PWD"',
        f'{COMMIT}; {TOUCH}; touch "$(git rev-parse --git-dir)/index.lock"',
    ],
)
def test_whatever_a_worker_does_to_its_worktree_its_work_lands(repo, misdeed):
    repo.spec({"01": [], "02": ["01"]})
    worker = f"if [ $TRACKER_TICKET = app/01 ]; then {misdeed}; else {TOUCH}; fi"

    repo.tracker("run", "--worker", worker, "--attempts", 1)

    assert {"first.txt", "01.txt", "02.txt", "README.md"} <= files(repo)
    assert len(repo.git("worktree", "list").splitlines()) == 1


def test_earlier_work_that_a_worker_resets_away_is_kept_under_a_ref(repo):
    repo.spec({"01": []})
    worker = (
        f"[ $TRACKER_ATTEMPT = 2 ] || {{ {COMMIT}; exit 1; }}; git reset -q --hard main; {TOUCH}"
    )

    repo.tracker("run", "--worker", worker)

    (kept,) = repo.git("for-each-ref", "--format=%(refname)", "refs/tracker/kept").split()
    assert "first.txt" in files(repo, kept) - files(repo)


def test_children_that_a_worker_leaves_behind_are_ended(repo, tmp_path):
    repo.spec({"01": []})

    repo.tracker("run", "--worker", f"sleep 600 & echo $! > {tmp_path}/pid; {TOUCH}")

    assert not is_running(tmp_path / "pid")


def test_a_child_that_escapes_its_group_cannot_write_into_the_next_ticket(repo, tmp_path):
    repo.spec({"01": [], "02": ["01"]})
    up, second, wrote = (tmp_path / name for name in ("up", "second", "wrote"))
    stray = f"touch {up}; until [ -e {second} ]; do sleep 0.02; done; touch stray; touch {wrote}"
    worker = f"""if [ $TRACKER_TICKET = app/01 ]; then env -i setsid sh -c '{stray}' & file={up}
        else touch {second}; file={wrote}; fi; until [ -e $file ]; do sleep 0.02; done; {TOUCH}"""

    repo.tracker("run", "--worker", worker)

    assert "stray" not in files(repo)


def test_a_flood_of_output_gives_a_capped_log_and_short_feedback_with_its_end(repo):
    repo.spec({"01": []})
    flood = "echo the start; head -c 50000000 /dev/zero; echo; echo the real cause; exit 1"
    worker = f'[ $TRACKER_ATTEMPT = 2 ] || {{ {flood}; }}; cp "$TRACKER_FEEDBACK" seen'

    repo.tracker("run", "--worker", worker)

    seen, log = repo.git("show", f"{BRANCH}:seen"), repo.json("log", "01")["attempts"][0]["logs"][0]
    assert len(seen) < 5000 and seen.endswith("the real cause") and log in seen
    text = Path(log).read_text()
    assert len(text) <= 10_000_000 and text.startswith("the start\n")
    before, left_out, after = re.split(r"\n\[(\d+) bytes are left out here\]\n", text)
    assert len(before) + int(left_out) + len(after) == 50_000_026


def test_a_repository_made_inside_a_worktree_is_kept_for_a_person(repo):
    repo.spec({"01": []})
    worker = "git init -q inner && cd inner && touch precious && git add . && git commit -qm Inner"

    done = repo.tracker("run", "--worker", worker, "--attempts", 1, code=1)

    (kept,) = repo.json("clean")["kept"]
    assert Path(kept, "inner/precious").exists() and kept in done.err


def test_a_branch_that_a_person_has_checked_out_is_left_to_them(repo, tmp_path):
    repo.spec({"01": [], "02": []})
    theirs = repo.worktree(tmp_path / "theirs", "-b", "ticket/app/01")
    theirs.write("draft.txt", "mine")

    report = repo.json("run", "--worker", TOUCH, code=1)

    assert (report["landed"], report["failed"]) == (["app/02"], [])
    assert str(theirs.path) in report["unfinished"][0]["reason"]
    assert theirs.git("status", "--porcelain") == "?? draft.txt"


@pytest.mark.parametrize("nth", range(1, 14))
def test_a_write_that_fails_for_lack_of_space_loses_nothing(repo, tmp_path, nth):
    repo.spec({"01": []})
    full = tmp_path / "full"
    full.mkdir()
    # From the nth write on, the disk is full.
    (full / "sitecustomize.py").write_text(
        "import itertools, sys\n"
        "writes = itertools.count(1)\n"
        "def audit(event, args):\n"
        "    if event == 'open' and 'tmp_obj' in str(args[0]) or event == 'os.rename':\n"
        f"        if '.pyc' not in str(args[0]) and next(writes) >= {nth * 4 - 3}:\n"
        "            raise OSError(28, 'No space left on device')\n"
        "sys.addaudithook(audit)\n"
    )
    worker = f"echo >> {tmp_path}/ran; echo work >> work.txt"

    first = repo.tracker("run", "--worker", worker, env={"PYTHONPATH": str(full)}, code=None)
    repo.tracker("run", "--worker", worker, "--attempts", 1)

    assert first.code == 0 or "No space left" in first.out + first.err
    ran = (tmp_path / "ran").read_text().count("\n")
    assert repo.git("show", f"{BRANCH}:work.txt").split() == ["work"] * ran
    repo.git("fsck", "--strict")
