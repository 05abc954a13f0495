"""Folders that vanish, move or are copied, a clock that jumps, and objects that are lost."""

import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

import kinds
import tracker
from sandbox import TOUCH, Repo, finish, until, wait_for

BRANCH = "integration/app"
STATE = '"$HOME/.local/state/tracker"'


def files(repo, revision=BRANCH):
    return set(repo.git("ls-tree", "--name-only", revision).split())


def faults(repo):
    checks = repo.json("doctor", code=None)["checks"]
    return [c for c in checks if c["name"] in ("state", "ledger", "worktrees") and c["hint"]]


def follow(repo, hint):
    """Run the last command that a hint quotes."""
    done = repo.run(shlex.split(hint.split("`")[-2]))
    assert done.code == 0, done


@pytest.mark.parametrize("failing", ["a.dat", "z.dat"])
def test_a_move_of_the_checked_out_branch_that_fails_half_way_is_undone(repo, tmp_path, failing):
    online = tmp_path / "online"
    repo.git("config", "filter.far.smudge", f'test "$PWD" != {repo.path} -o -e {online} && cat')
    repo.git("config", "filter.far.clean", "cat")
    repo.git("config", "filter.far.required", "true")
    repo.write(".gitattributes", "*.dat filter=far\n")
    repo.spec({"01": []})
    repo.git("switch", "-qc", BRANCH)
    command = ("run", "--worker", f"{TOUCH}; echo new > README.md; echo data > {failing}")

    for _ in range(2):
        assert repo.json(*command, code=1)["landed"] == []
        assert repo.git("status", "--porcelain") == ""
    online.touch()

    assert repo.json(*command)["landed"] == ["app/01"] and repo.read(failing) == "data\n"


def test_a_file_that_cannot_be_put_back_is_named_until_it_can(repo, tmp_path):
    offline = tmp_path / "offline"
    repo.git("config", "filter.far.smudge", f'test "$PWD" != {repo.path} -o ! -e {offline} && cat')
    repo.git("config", "filter.far.clean", "cat")
    repo.git("config", "filter.far.required", "true")
    repo.write(".gitattributes", "README.md filter=far\n")
    repo.spec({"01": []})
    repo.git("switch", "-qc", BRANCH)

    repo.tracker("run", "--worker", f"echo new > README.md; touch {offline}", code=1)

    assert repo.error("run", "--worker", TOUCH)["code"] == "half-moved"
    offline.unlink()
    follow(repo, faults(repo)[0]["hint"])
    assert repo.json("run", "--worker", "false")["landed"] == ["app/01"]


def test_nothing_lands_from_a_worktree_that_was_deleted_under_its_worker(repo):
    repo.spec({"01": []})
    lose = f'here=$PWD; rm -rf {STATE}; mkdir -p "$here"; echo late > "$here/late"; exit'

    report = repo.json("run", "--worker", f"[ $TRACKER_ATTEMPT = 2 ] || {{ {lose}; }}; {TOUCH}")

    assert files(repo) == {"README.md", "tickets", "01.txt"}
    assert [repo.git("show", f"{ref}:late") for ref in report["kept"]] == ["late"]


def test_the_part_that_such_a_worker_had_committed_does_not_pass_for_the_whole(repo):
    repo.spec({"01": []})
    worker = f"{TOUCH}; git add -A; git commit -qm Half; rm -rf {STATE}"

    report = repo.json("run", "--worker", worker, "--attempts", 1, code=1)

    assert "deleted" in report["unfinished"][0]["reason"]
    assert "01.txt" in files(repo, "ticket/app/01") - files(repo)


def test_a_gate_whose_worktree_was_deleted_has_not_passed(repo, tmp_path):
    repo.spec({"01": []})
    gate = f"mkdir {tmp_path}/once && rm -rf {STATE}; ! ls 01.txt"

    assert repo.json("run", "--worker", TOUCH, "--gate", gate, "--attempts", 1, code=1)["failed"]


def test_accept_refuses_such_a_worktree_and_doctor_gives_the_way_on(repo):
    repo.spec({"01": []})
    worktree = Repo(repo.json("dispatch", "01", "--worktree")["worktree"])
    shutil.rmtree(worktree.path)
    worktree.write("late", "")

    assert "kept as" in repo.error("accept", "01")["message"]

    follow(repo, faults(repo)[-1]["hint"])
    repo.tracker("run", "--worker", TOUCH)
    assert files(repo) == {"README.md", "tickets", "01.txt"}


def started(repo, tmp_path):
    """A run whose worker has written a file and a note, and waits for `go`."""
    repo.spec({"01": []})
    notes = 'touch "$TRACKER_NOTES/learnt"'
    worker = f"touch early; {notes}; touch {tmp_path}/up; {until(tmp_path / 'go')}; {TOUCH}"
    run = repo.start("run", "--worker", worker, "--attempts", 1)
    wait_for((tmp_path / "up").exists)
    return run


@pytest.mark.parametrize("has_identity", [True, False], ids=["today", "as 0.1.0 left it"])
def test_a_copy_and_its_original_each_touch_only_their_own(repo, tmp_path, has_identity):
    run = started(repo, tmp_path)
    subprocess.run(["cp", "-a", repo.path, tmp_path / "copy"], check=True)
    copy = Repo(tmp_path / "copy")
    if not has_identity:
        (copy.path / ".git/tracker/identity").unlink()
    assert "copy" in faults(copy)[0]["message"]

    copy.tracker("run", "--worker", 'test ! -e "$TRACKER_NOTES/learnt" && touch other')
    copy.tracker("clean")
    (tmp_path / "go").touch()

    assert finish(run).code == 0 and not faults(copy)
    assert (files(repo) - files(copy), files(copy) - files(repo)) == (
        {"early", "01.txt"},
        {"other"},
    )


@pytest.mark.parametrize("harm", ["rm .git", ": > .git"])
@pytest.mark.parametrize("is_linked", [False, True])
def test_work_beside_a_broken_link_stays_with_the_original(repo, tmp_path, harm, is_linked):
    repo.spec({"01": []})
    home = repo.worktree(tmp_path / "linked", "-b", "side") if is_linked else repo
    run = home.start("run", "--worker", f"touch early; {harm}; touch {tmp_path}/harmed; sleep 600")
    wait_for((tmp_path / "harmed").exists)
    run.kill()
    finish(run)
    subprocess.run(["cp", "-a", repo.path, tmp_path / "copy"], check=True)

    Repo(tmp_path / "copy").tracker("clean")

    assert home.json("run", "--worker", TOUCH)["kept"] == []
    assert {"early", "01.txt"} <= files(repo)


@pytest.mark.parametrize("has_identity", [True, False], ids=["today", "as 0.1.0 left it"])
def test_a_moved_repository_carries_on_at_once_with_its_work(repo, tmp_path, has_identity):
    kinds.submodules(repo)
    run = started(repo, tmp_path)
    run.kill()
    finish(run)
    if not has_identity:
        (repo.path / ".git/tracker/identity").unlink()
    moved = Repo(repo.path.rename(tmp_path / "moved"))

    moved.tracker("run", "--worker", f'ls early "$TRACKER_NOTES/learnt" && {TOUCH}')

    assert {"early", "01.txt"} <= files(moved)
    Repo.create(repo.path).spec({"01": []})
    repo.tracker("run", "--worker", f'test ! -e "$TRACKER_NOTES/learnt" && {TOUCH}')


def test_a_dispatched_worktree_follows_its_repository(repo, tmp_path):
    repo.spec({"01": []})
    worktree = Repo(repo.json("dispatch", "01", "--worktree")["worktree"])
    worktree.write("work", "")
    moved = Repo(repo.path.rename(tmp_path / "moved"))

    follow(moved, faults(moved)[0]["hint"])

    worktree.tracker("finish", "01", "--attempt", 1, "--result", "complete")
    moved.tracker("accept", "01")
    assert "work" in files(moved)


def test_time_in_which_the_run_was_stopped_is_not_a_worker_s(repo, tmp_path):
    repo.spec({"01": [], "02": []})
    wait = f"[ $TRACKER_TICKET = app/01 ] || {until(tmp_path / 'later')}"
    worker = f"{TOUCH}; touch {tmp_path}/$$.up; {until(tmp_path / 'go')}; {wait}"
    run = repo.start("run", "--worker", worker, "--timeout", 4, "--attempts", 1, "--ttl", 2)
    wait_for(lambda: len([*tmp_path.glob("*.up")]) == 2)

    run.send_signal(signal.SIGSTOP)
    (tmp_path / "go").touch()
    time.sleep(4.5)
    run.send_signal(signal.SIGCONT)
    wait_for(lambda: "01.txt" in files(repo))
    (tmp_path / "later").touch()

    assert finish(run).code == 0


def test_landings_that_wait_for_their_gate_survive_a_prune(repo, tmp_path):
    repo.write("tracker.toml", "[run]\nserial_gate = true\n")
    repo.spec({"01": []})
    repo.spec({"01": []}, "other")
    gate = f"touch {tmp_path}/gating; {until(tmp_path / 'go')}"
    first = repo.start("run", "other", "--worker", TOUCH, "--gate", gate)
    wait_for((tmp_path / "gating").exists)
    second = repo.start("run", "app", "--worker", TOUCH, "--gate", "ls 01.txt")
    wait_for(lambda: repo.git("for-each-ref", "refs/tracker/queued/app"))

    repo.git("gc", "-q", "--prune=now")
    (tmp_path / "go").touch()

    assert (finish(first).code, finish(second).code) == (0, 0)
    assert repo.git("for-each-ref", "refs/tracker/queued") == ""
    repo.git("fsck", "--strict")


def test_a_lock_that_stays_is_named_with_the_command_that_removes_it(repo):
    repo.spec({"01": []})
    repo.write(f".git/refs/heads/{BRANCH}.lock", repo.git("rev-parse", "HEAD"))

    follow(repo, faults(repo)[0]["hint"])

    repo.tracker("run", "--worker", TOUCH)


def test_a_worktree_that_is_deleted_while_it_is_committed_is_no_result(repo, tmp_path):
    repo.write(".gitattributes", "*.txt filter=doomed\n")
    repo.spec({"01": []})
    delete = f"! mkdir {tmp_path}/once || rm .git README.md; cat"
    repo.git("config", "filter.doomed.clean", delete)

    done = repo.tracker("run", "--worker", "echo $TRACKER_ATTEMPT >> 01.txt", "--json")

    assert "its worktree was deleted" in done.err
    assert {repo.git("show", f"{ref}:01.txt") for ref in done.json["kept"]} == {"1"}
    assert repo.git("show", "integration/app:01.txt") == "2"
    assert repo.git("show", "integration/app:README.md") == "A project."


def test_an_empty_lock_that_a_full_disk_left_stops_nothing(repo):
    repo.spec({"01": []})
    repo.write(".git/refs/tracker/ledger.lock", "")

    repo.tracker("run", "--worker", TOUCH)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        *((name, "lost") for name in ("", "^{tree}", ":specs/app.json", ":format", "~2")),
        *((name, "emptied") for name in ("", ":specs/app.json")),
    ],
)
def test_a_damaged_ledger_is_named_and_rebuilt_with_its_landings(repo, name, damage):
    repo.spec({"01": []})
    repo.tracker("run", "--worker", TOUCH, "--branch", "mine")
    repo.ticket("app/02", "01")
    sha = repo.git("rev-parse", f"refs/tracker/ledger{name}")
    (file := repo.path / ".git/objects" / sha[:2] / sha[2:]).unlink()
    if damage == "emptied":
        file.touch()
    shutil.rmtree(repo.path / ".git/tracker/cache")

    (fault,) = faults(repo)
    follow(repo, fault["hint"])

    assert (fault["name"], fault["status"]) == ("ledger", "error") and not faults(repo)
    assert len(repo.json("show", "01")["attempts"]) == (name != "")
    report = repo.json("run", "--worker", TOUCH)
    assert (report["branch"], report["landed"]) == ("mine", ["app/02"])
    repo.git("fsck")


def test_the_ledger_s_loose_objects_stay_bounded(repo, monkeypatch):
    monkeypatch.setattr("tracker.ledger.store._PACK_EVERY", 20)
    repo.spec({"01": []})
    project = tracker.Project(repo.path)
    tracker.dispatch(project, "01")

    for seconds in range(100, 170):
        tracker.renew(project, "01", 1, ttl=seconds)

    assert int(repo.git("count-objects").split()[0]) < 20 * 5
    repo.git("fsck", "--strict")


def test_clean_frees_what_finished_specs_left_and_caps_the_rest(repo, home):
    repo.spec({"01": []}, "done")
    repo.spec({"01": []}, "open")
    repo.tracker("run", "done", "--worker", TOUCH)
    repo.tracker("run", "open", "--worker", "false", "--attempts", 1, code=1)
    log = Path(repo.json("log", "open/01")["attempts"][0]["logs"][0])
    with log.open("wb") as old:
        old.truncate(1 << 30)

    assert repo.json("clean")["freed"] == ["done"]

    assert [path.name for path in home.glob(".local/state/tracker/*/specs/*")] == ["open"]
    assert [path.name for path in log.parents[2].iterdir()] == ["open"]
    assert log.stat().st_size < 10_000_000 and repo.statuses()["done/01"] == "complete"


def test_files_in_a_worktree_that_git_has_forgotten_are_left_and_named(repo):
    repo.spec({"01": []})
    prune = f"git -C {repo.path} worktree prune"
    worker = f'here=$PWD; cd /; rm -rf {STATE}; {prune}; mkdir -p "$here"; touch "$here/late"'

    (folder,) = repo.json("run", "--worker", worker, "--attempts", 1, code=1)["kept"]

    assert Path(folder, "late").exists()
