"""`accept` gates a `worktree: false` ticket in the user's checkout, and gives that back."""

import signal

import pytest

from sandbox import TOUCH, finish, until, wait_for

BRANCH = "integration/app"


def in_the_checkout(repo):
    """Do a `worktree: false` ticket on its branch, beside a file that only the checkout has."""
    repo.write(".gitignore", "device\n")
    repo.write("device", "")
    repo.ticket("app/01", worktree="false")
    repo.commit()
    repo.tracker("dispatch", "01")
    repo.git("switch", "-qc", "ticket/app/01")
    repo.write("01.txt", "")
    repo.commit()


@pytest.mark.parametrize("branch", ["main", "ticket/app/01"])
def test_accept_gates_a_ticket_in_the_checkout_if_a_run_would(repo, branch):
    in_the_checkout(repo)
    repo.git("switch", "-q", branch)

    assert repo.error("accept", "01", "--gate", "test ! -f device")["code"] == "gate-failed"
    gate = "test -f device -a -f 01.txt && grep -q complete tickets/app/01.md"
    repo.tracker("accept", "01", "--gate", gate)

    assert repo.git("diff", "--name-only", "main", BRANCH, ":!tickets") == "01.txt"
    assert repo.git("status", "--short", "--branch") == f"## {branch}"


def test_accept_does_not_gate_in_a_checkout_that_has_changes(repo):
    in_the_checkout(repo)
    repo.write("README.md", "Mine.")

    assert repo.error("accept", "01", "--gate", "true")["code"] == "dirty-checkout"
    assert repo.read("README.md") == "Mine." and repo.statuses() == {"app/01": "in-progress"}


def at_its_gate(repo, tmp_path, then):
    in_the_checkout(repo)
    repo.git("switch", "-q", "main")
    gate = f"touch {tmp_path}/up; {until(tmp_path / 'go')}; {then}"
    accept = repo.start("accept", "01", "--gate", gate, "--json")
    wait_for((tmp_path / "up").exists)
    return accept


def test_a_ticket_is_not_complete_while_its_landing_is_only_being_gated(repo, tmp_path):
    repo.spec({"02": []})
    hold = f"touch {tmp_path}/working; {until(tmp_path / 'up')}; {TOUCH}"
    in_the_checkout(repo)
    repo.git("switch", "-q", "main")
    run = repo.start("run", "--worker", hold, "--json")
    wait_for((tmp_path / "working").exists)

    gate = f"touch {tmp_path}/up; {until(tmp_path / 'go')}; false"
    accept = repo.start("accept", "01", "--gate", gate)

    report = finish(run)
    assert report.code == 1 and report.json["waiting"] == ["app/01"]
    assert repo.statuses()["app/01"] == "in-progress"
    (tmp_path / "go").touch()
    assert finish(accept).code == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_accept_that_is_stopped_closes_nothing_and_can_be_repeated(repo, tmp_path, number):
    accept = at_its_gate(repo, tmp_path, "true")

    accept.send_signal(number)
    finish(accept)

    assert repo.git("branch", "--show-current") == ("" if number == signal.SIGKILL else "main")
    assert repo.statuses() == {"app/01": "in-progress"}
    assert repo.json("accept", "01", "--gate", "test -f 01.txt")["landed"]
    assert repo.git("status", "--short", "--branch") == "## main"


@pytest.mark.parametrize(
    ("change", "file"),
    [
        ("echo mine > new; git add new; git commit -qm Mine", "new"),
        ("echo mine > 01.txt", "01.txt"),
        ("echo mine >> tickets/app/01.md", "tickets/app/01.md"),
    ],
)
def test_what_is_changed_during_the_gate_is_kept_and_named(repo, change, file):
    in_the_checkout(repo)
    repo.git("switch", "-q", "main")

    error = repo.error("accept", "01", "--gate", change)

    assert error["code"] == "checkout-changed" and repo.statuses() == {"app/01": "in-progress"}
    assert repo.git("show", f"{error['message'].split()[-1]}:{file}").endswith("mine")
    assert repo.git("status", "--short", "--branch") == "## main"


def test_a_gate_does_not_count_if_the_checkout_was_taken_from_it(repo, tmp_path):
    accept = at_its_gate(repo, tmp_path, "true")

    repo.git("switch", "-qc", "mine", "main")
    repo.write("README.md", "Mine.")
    (tmp_path / "go").touch()

    assert finish(accept).json["error"]["code"] == "checkout-changed"
    assert repo.git("status", "--short", "--branch") == "## mine\n M README.md"


def test_a_run_whose_gate_rewrites_the_checkout_does_not_succeed(repo):
    repo.ticket("app/01", worktree="false")
    repo.commit()

    run = ("run", "--in-checkout", "--worker", TOUCH, "--gate", "echo tidy >> 01.txt")

    assert "changed during the gate" in repo.json(*run, code=1)["unfinished"][0]["reason"]
    assert repo.git("status", "--short", "--branch") == "## main"
