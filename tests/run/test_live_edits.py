"""Tickets that are edited while a run is under way."""

import pytest

from sandbox import TOUCH, finish, until, wait_for

BRANCH = "integration/app"


@pytest.fixture
def start(repo, tmp_path):
    """Starts a run in which the ticket `slow` lasts until the file `go` exists."""

    def start():
        worker = f"""key=${{TRACKER_TICKET#*/}}; touch {tmp_path}/$key
            [ $key != slow ] || {until(tmp_path / "go")}; cp "$TRACKER_TICKET_FILE" $key.txt"""
        run = repo.start("run", "--worker", worker, "--json")
        wait_for((tmp_path / "slow").exists)
        return run

    return start


def test_adding_rewording_unblocking_and_skipping_take_effect_at_once(repo, tmp_path, start):
    repo.spec({"slow": [], "freed": ["slow"], "reworded": ["slow"], "dropped": ["slow"]})
    run = start()

    repo.ticket("app/reworded", "slow", body="New words.")
    repo.ticket("app/dropped", "slow", status="skipped")
    repo.ticket("app/freed")
    repo.ticket("app/added")
    wait_for(lambda: (tmp_path / "added").exists() and (tmp_path / "freed").exists())
    (tmp_path / "go").touch()

    report = finish(run).json
    assert sorted(report["landed"]) == ["app/added", "app/freed", "app/reworded", "app/slow"]
    assert report["done"] and "New words." in repo.git("show", f"{BRANCH}:reworded.txt")


def test_skipping_a_ticket_that_is_being_worked_on_stops_its_worker(repo, start):
    repo.spec({"slow": [], "next": ["slow"]})
    run = start()

    repo.ticket("app/slow", status="skipped")

    assert finish(run).json["landed"] == ["app/next"]


def test_a_half_saved_file_and_a_new_cycle_hold_only_their_tickets(repo, tmp_path, start):
    repo.spec({"slow": [], "torn": ["slow"], "a": ["slow"], "b": ["a"], "sound": ["slow"]})
    run = start()

    repo.write("tickets/app/torn.md", "---\ntitle: Half")
    repo.ticket("app/a", "b")
    repo.ticket("app/witness")
    wait_for((tmp_path / "witness").exists)
    (tmp_path / "go").touch()
    wait_for(lambda: repo.statuses()["app/sound"] == "complete")

    assert not any((tmp_path / key).exists() for key in ("torn", "a", "b"))
    repo.git("checkout", "tickets")
    done = finish(run)
    assert done.code == 0 and len(done.json["landed"]) == 6


def test_a_file_that_is_empty_in_the_middle_of_a_save_does_not_lose_its_blockers(
    repo, tmp_path, start
):
    repo.spec({"slow": [], "later": ["slow"]})
    run = start()

    repo.write("tickets/app/later.md", "")
    repo.ticket("app/witness")
    wait_for(lambda: repo.statuses()["app/witness"] == "complete")
    repo.git("checkout", "tickets")

    assert not (tmp_path / "later").exists()
    (tmp_path / "go").touch()
    assert finish(run).code == 0


@pytest.mark.parametrize("loss", ["rm", ": >"])
def test_work_lands_with_its_tick_when_its_plan_has_gone_and_the_run_says_so(repo, tmp_path, loss):
    plan = repo.write("app.md", "- [ ] First\n- [ ] Second\n")
    repo.commit()
    worker = f"{loss} {plan}; sed -i 's/\\[ ]/[x]/' app.md; sleep 0.6; {TOUCH}"

    report = repo.json("run", "app.md", "--worker", worker, code=1)

    assert (report["landed"], report["done"], report["branch"]) == (["app/first"], False, BRANCH)
    assert "its files went missing" in report["unfinished"][0]["reason"]
    assert repo.git("show", f"{BRANCH}:app.md") == "- [x] First\n- [ ] Second"


def test_a_ticket_that_a_person_closes_is_not_started(repo, tmp_path, start):
    repo.spec({"slow": [], "later": ["slow"]})
    run = start()

    repo.tracker("close", "later")
    (tmp_path / "go").touch()

    assert finish(run).json["landed"] == ["app/slow"]
    assert repo.json("run", "--worker", TOUCH)["landed"] == []


def test_switching_to_a_branch_that_lacks_tickets_loses_none_of_them(repo, tmp_path, start):
    repo.spec({"slow": []})
    repo.git("branch", "older")
    repo.spec({"later": ["slow"]})
    run = start()

    repo.git("switch", "-q", "older")
    (tmp_path / "go").touch()

    report = finish(run).json
    assert report["landed"] == ["app/slow", "app/later"] and report["done"]
    assert repo.git("status", "--porcelain", "--branch") == "## older"


def test_a_worker_cannot_set_the_status_of_an_untracked_ticket(repo):
    path = repo.ticket("app/a")
    repo.ticket("app/b", "a")
    worker = f'tracker set "$TRACKER_TICKET" Status=done priority=1; {TOUCH}'

    report = repo.json("run", "--worker", worker, "--gate", "false", "--attempts", 1, code=1)

    assert (report["failed"], report["waiting"]) == (["app/a"], ["app/b"])
    assert "status: not-started" in repo.read(path) and "priority: 1" in repo.read(path)


def test_a_ticket_closed_from_outside_whose_work_fails_the_gate_is_pointed_out(repo):
    repo.ticket("app/a")
    worker = f'sed -i s/not-started/complete/ "{repo.path}/tickets/app/a.md"; {TOUCH}'

    done = repo.tracker("run", "--worker", worker, "--gate", "false", code=1)

    assert "its work is only on ticket/app/a" in done.err
