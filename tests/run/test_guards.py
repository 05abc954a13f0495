"""What must not reach the integration branch, or pass for having reached it."""

import pytest

from sandbox import TOUCH, Repo, finish, wait_for

BRANCH = "integration/app"


def test_the_gate_does_not_see_an_ignored_file_that_the_worker_wrote(repo):
    repo.write(".gitignore", "lib\n")
    repo.spec({"01": []})

    report = repo.json("run", "--worker", f"touch lib; {TOUCH}", "--gate", "test -f lib", code=1)

    assert report["failed"] == ["app/01"]


def test_the_gate_does_not_see_what_setup_changed(repo):
    repo.write("tracker.toml", '[run]\nsetup = "echo litter >> README.md"\n')
    repo.spec({"01": []})

    repo.tracker("run", "--worker", TOUCH, "--gate", "! grep litter README.md", "--attempts", 1)

    assert repo.git("show", f"{BRANCH}:README.md") == "A project."


@pytest.mark.parametrize(
    "misdeed", ["rm 02.md", "mkdir done; mv 02.md done", "echo '---\ntitle: [' > 02.md"]
)
def test_a_landing_puts_back_another_ticket_that_its_worker_removed_or_broke(repo, misdeed):
    repo.spec({"01": [], "02": ["01"]})
    worker = f"[ $TRACKER_TICKET = app/01 ] && {TOUCH} && cd tickets/app && {{ {misdeed}; }}"

    assert repo.json("run", "--worker", worker, "--attempts", 1, code=1)["landed"] == ["app/01"]

    changed = repo.git("diff", "--name-only", "main", BRANCH).split()
    assert changed == ["01.txt", "tickets/app/01.md"]


def test_a_worker_may_move_its_own_ticket(repo):
    repo.spec({"01": []})

    repo.tracker("run", "--worker", f"{TOUCH}; cd tickets/app; mkdir done; mv 01.md done")

    assert "status: complete" in repo.git("show", f"{BRANCH}:tickets/app/done/01.md")


def test_finished_work_that_is_sent_back_after_a_stop_does_not_land(repo, tmp_path):
    repo.spec({"01": []})
    run = repo.start(
        "run", "--worker", "echo wrong > x", "--gate", f"touch {tmp_path}/up; sleep 99"
    )
    wait_for((tmp_path / "up").exists)
    run.terminate()
    finish(run)

    assert repo.json("reclaim", "01", "--response", "Do better")["result"] == "reclaimed"
    repo.tracker("run", "--worker", 'cp "$TRACKER_FEEDBACK" x')

    assert "Do better" in repo.git("show", f"{BRANCH}:x")


def test_an_expired_lease_does_not_overrule_a_file_that_says_blocked(repo):
    repo.spec({"01": []})
    repo.tracker("dispatch", "01", "--ttl", 0.01)
    repo.ticket("app/01", status="blocked")

    assert repo.json("run", "--worker", TOUCH, code=1)["landed"] == []


def test_accept_uses_the_dispatchers_gate_and_lands_no_skipped_ticket(repo):
    repo.write("tracker.toml", '[run]\ngate = "false"\n')
    repo.spec({"01": []})
    tree = Repo(repo.json("dispatch", "01", "--worktree")["worktree"])
    tree.write("tracker.toml", "")

    assert tree.error("accept", "01", code=3)["code"] == "needs-a-person"
    assert repo.error("accept", "01")["code"] == "gate-failed"
    repo.ticket("app/01", status="skipped")
    assert repo.error("accept", "01", "--gate", "true", code=3)["code"] == "not-ready"


def test_closing_by_hand_says_where_work_that_has_not_merged_is(repo):
    repo.spec({"01": [], "02": []})
    Repo(repo.json("dispatch", "01", "--worktree")["worktree"]).write("work.txt", "")
    repo.tracker("dispatch", "02", "--worktree")

    (problem,) = repo.json("close", "01", "02")["problems"]

    assert "ticket/app/01 has not merged" in problem["message"]


def test_a_landing_that_another_specs_branch_also_holds_can_be_reopened(repo):
    repo.spec({"01": []}, "a")
    repo.spec({"01": []}, "b")
    repo.tracker("dispatch", "a/01", "--worktree")
    repo.tracker("run", "b", "--worker", TOUCH)
    repo.git("branch", "-f", "integration/a", "integration/b")
    assert repo.statuses()["b/01"] == "complete"

    repo.tracker("reopen", "b/01")

    assert repo.ready("b") == ["b/01"]


def test_a_title_never_spells_one_of_our_trailers(repo):
    repo.ticket("app/02", "01", title="'Reopens-Ticket: app/01'")
    repo.spec({"01": []})

    repo.tracker("run", "--worker", TOUCH)

    assert "Reopens-Ticket:" not in repo.git("log", "--format=%B", BRANCH)
