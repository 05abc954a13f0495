"""What `parent` makes a ticket wait for."""

import pytest

from sandbox import TOUCH


@pytest.fixture
def repo(repo):
    repo.ticket("app/1", type="epic")
    repo.ticket("app/2", parent=1)
    repo.ticket("app/3", parent=2)
    repo.ticket("app/4", "1")
    return repo


def test_a_parent_waits_for_its_children_and_an_epic_then_closes_with_no_worker(repo):
    repo.commit()
    assert repo.ready() == ["app/3"] and repo.json("show", "1")["blocked_by"] == []

    report = repo.json("run", "--worker", TOUCH, "--hold", "concerns", "--gate", "true")

    assert sorted(report["landed"]) == ["app/1", "app/2", "app/3", "app/4"]
    assert "1.txt" not in repo.git("ls-tree", "integration/app")
    assert "status: complete" in repo.git("show", "integration/app:tickets/app/1.md")
    assert repo.json("run")["landed"] == []


def test_an_epic_needs_no_run_to_release_its_dependents(repo):
    repo.tracker("close", "2", "3")

    assert repo.statuses()["app/1"] == "complete" and repo.ready() == ["app/4"]


@pytest.mark.parametrize("said", ["status=blocked", "status=deferred", "blocked_by=0"])
def test_all_under_a_parent_that_cannot_start_wait(repo, said):
    repo.ticket("app/0")
    repo.tracker("set", "1", said)

    assert repo.json("show", "3")["waiting_on"] == ["app/0" if "=0" in said else "app/1"]
    assert "app/3" not in repo.ready()


@pytest.mark.parametrize("child", ["2", "3"])
def test_an_edge_from_child_to_parent_wins_and_makes_no_cycle(repo, child):
    repo.tracker("block", child, "--by", "1")

    assert repo.ready() == ["app/1"] and repo.json("check")["problems"] == []


def test_a_parent_that_lists_its_children_does_not_put_them_in_order(repo):
    repo.ticket("app/5", parent=1)
    repo.tracker("block", "1", "--by", "2", "--by", "5")

    assert repo.ready() == ["app/3", "app/5"]


def test_a_forge_s_issue_is_not_the_ticket_of_that_number(repo):
    for key in "123":
        repo.ticket(f"app/{key}", parent='"#1"')

    assert repo.ready() == ["app/1", "app/2", "app/3"]


def test_an_epic_is_not_complete_while_a_file_that_may_be_its_child_is_broken(repo):
    repo.ticket("app/01", type="epic")
    repo.ticket("app/02", parent="01", status="complete")
    repo.ticket("app/03", parent="01", body="<<<<<<< a\nx\n=======\ny\n>>>>>>> b")
    repo.ticket("app/04", "01")

    assert repo.statuses()["app/01"] == "not-started" and "app/04" not in repo.ready()
