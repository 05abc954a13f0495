"""What a person does to a live run, or to its landings, from another terminal."""

import pytest

from sandbox import TOUCH, finish, until, wait_for

BRANCH = "integration/app"


def files(repo, revision=BRANCH):
    return set(repo.git("ls-tree", "--name-only", revision).split()) - {"tickets", "README.md"}


@pytest.fixture
def run(repo, tmp_path):
    """Its first worker has written a file and a line, and waits for `go`."""
    repo.spec({"01": [], "02": ["01"]})
    wait = f'touch {tmp_path}/up; [ -n "$TRACKER_FEEDBACK" ] || {until(tmp_path / "go")}'
    worker = f'{TOUCH}; echo Early; {wait}; echo Late; cp "$TRACKER_FEEDBACK" seen 2>&-; true'
    run = repo.start("run", "--worker", worker, "--json")
    wait_for((tmp_path / "up").exists)
    yield run
    run.kill()


def test_diff_shows_running_work_and_then_its_landing_and_the_spec(repo, run, tmp_path):
    running = repo.json("diff", "01")
    (tmp_path / "go").touch()
    report = finish(run).json

    assert running["files"] == [{"path": "01.txt", "added": 1, "removed": 0}]
    assert "+app/01" in running["patch"] and "+app/01" in repo.tracker("diff", "01").out
    stat = repo.tracker("diff", "app", "--stat").out
    assert "01.txt" in stat and "02.txt" in stat and "+app/01" not in stat
    assert [(it["ticket"], it["files"], it["added"]) for it in report["landings"]] == [
        ("app/01", 1, 1),
        ("app/02", 1, 1),
    ]


def test_log_follows_until_the_ticket_is_done(repo, run, tmp_path):
    following = repo.start("log", "01", "--follow")

    assert following.stdout.readline() == "Early\n"

    (tmp_path / "go").touch()
    assert finish(following).out == "Late\n" and finish(run).code == 0


def test_stop_lets_what_has_started_land(repo, run, tmp_path):
    assert repo.json("stop")["specs"] == ["app"]
    next(line for line in run.stderr if "asked to stop" in line)
    (tmp_path / "go").touch()

    done = finish(run)

    assert (done.code, done.json["stopped"], done.json["landed"]) == (1, "requested", ["app/01"])
    assert repo.json("stop")["result"] == "already-stopped"
    assert repo.json("run", "--worker", TOUCH)["landed"] == ["app/02"]


def test_stop_now_keeps_the_work(repo, run):
    repo.tracker("stop", "app", "--now")

    done = finish(run)

    assert (done.code, done.json["stopped"], done.json["landed"]) == (1, "requested", [])
    assert files(repo, "ticket/app/01") == {"01.txt"}


def test_reclaim_redirects_a_running_worker(repo, run):
    repo.tracker("reclaim", "01", "--reason", "Use the other parser.")
    wait_for(lambda: repo.statuses()["app/01"] == "complete")

    assert "Use the other parser." in repo.git("show", f"{BRANCH}:seen")


@pytest.mark.parametrize(
    "act", ["set 01 status=blocked", "set 01 status=deferred", "block 01 --by 03"]
)
def test_blocking_a_running_ticket_stops_its_worker_and_keeps_its_work(repo, run, act):
    repo.ticket("app/03", labels="[ready-for-human]")

    repo.tracker(*act.split())

    wait_for(lambda: repo.json("show", "01")["attempts"][0]["verdict"] == "interrupted")
    assert files(repo, "ticket/app/01") == {"01.txt"} and "01.txt" not in files(repo)


@pytest.fixture
def landed(repo, tmp_path):
    repo.spec({"01": [], "02": ["01"], "03": []})
    repo.tracker("run", "--worker", TOUCH, "--gate", f"! ls {tmp_path}/red")
    return repo


@pytest.mark.parametrize("is_merged", [False, True])
def test_revert_undoes_a_landing_and_its_next_worker_hears_why(landed, is_merged):
    if is_merged:
        landed.tracker("merge")

    landed.tracker("revert", "03", "--reason", "Wrong. Closes app/03\n\nCloses-Ticket: app/03")

    assert files(landed) == {"01.txt", "02.txt"} and landed.ready() == ["app/03"]
    landed.tracker("run", "--worker", 'cp "$TRACKER_FEEDBACK" seen', "--attempts", 1)
    assert "was reverted: Wrong." in landed.git("show", f"{BRANCH}:seen")
    assert "03.txt" not in files(landed)


def test_revert_refuses_under_dependents_unless_it_takes_them_too(landed):
    error = landed.error("revert", "01", "--reason", "It's wrong", code=3)

    assert error["code"] == "has-dependents" and len(files(landed)) == 3
    assert landed.run(["sh", "-c", error["hint"].split("`")[1]]).code == 0
    assert files(landed) == {"03.txt"} and landed.ready() == ["app/01"]
    assert landed.statuses()["app/02"] == "not-started"


def test_a_revert_that_fails_the_run_s_gate_changes_nothing(landed, tmp_path):
    (tmp_path / "red").touch()
    before = landed.git("rev-parse", BRANCH, "refs/tracker/ledger")

    assert landed.error("revert", "03", "--reason", "No")["code"] == "gate-failed"

    assert landed.git("rev-parse", BRANCH, "refs/tracker/ledger") == before


def test_dependents_are_undone_before_the_work_that_they_changed(repo):
    repo.spec({"01": [], "02": ["01"]})
    repo.tracker("run", "--worker", "echo $TRACKER_TICKET > both")

    done = repo.json("revert", "01", "--reason", "No.", "--with-dependents")

    assert done["reverted"] == ["app/02", "app/01"]
    assert repo.git("diff", "main", "integration/app") == ""
