"""`mv`, `rm`, `archive`, and files that are renamed by hand."""

import pytest

from sandbox import TOUCH

ONLY_FIRST = f"[ $TRACKER_TICKET = app/01-a ] && {TOUCH}"


@pytest.fixture
def repo(repo):
    repo.spec({"01-a": [], "02-b": ["01"], "03-c": ["01-a", "02-b"]})
    return repo


def land_the_first(repo):
    repo.tracker(
        "run", "--worker", f"echo x > $TRACKER_ATTEMPT; {ONLY_FIRST}", "--attempts", 1, code=1
    )


@pytest.mark.parametrize("new", ["app/07-z", "other/01-z"])
def test_mv_keeps_edges_landings_and_attempts(repo, new):
    land_the_first(repo)

    repo.tracker("mv", "01", new)
    repo.tracker("mv", "02-b", "09-y")

    shown = repo.json("show", new)
    assert (shown["status"], len(shown["attempts"])) == ("complete", 1) and shown["landed"]
    assert repo.json("show", "app/03")["blocked_by"] == [new, "app/09-y"]
    assert ("other/01-z" in repo.read("tickets/app/09-y.md")) == new.startswith("other")
    assert repo.json("log", "app/09-y")["attempts"][0]["logs"]
    repo.ticket("app/01-a", body="Something else.")
    repo.commit()
    report = repo.json("run", "app", "--retry", "--worker", f"{TOUCH}; date +%N >> $$")
    assert sorted(report["landed"]) == ["app/01-a", "app/03-c", "app/09-y"]


def test_mv_rewrites_each_way_of_naming_and_keeps_the_reasons(repo):
    said = "[First](01-a.md) — the schema; 02 (its reader)"
    repo.write("tickets/app/04-d.md", f"# D\n\nParent: 01\n\nBlocked by: {said}\n")
    repo.write("tickets/app/05-e.md", "# E\n\nBlocked by: 01-03\n")

    repo.tracker("mv", "01", "10-a")

    assert repo.read("tickets/app/04-d.md") == f"# D\n\nParent: 10-a\n\nBlocked by: {said}\n"
    assert repo.json("show", "05")["blocked_by"] == ["app/10-a", "app/02-b", "app/03-c"]


def test_mv_leaves_no_blocker_with_the_old_key(repo):
    repo.ticket("new/01-parse", title="Parse")
    dependent = repo.ticket("new/02-store", "01-parse")
    repo.tracker("mv", "new/01", "01-read")
    assert "blocked_by: [01-read]" in repo.read(dependent)


def test_mv_refuses_a_name_that_is_taken_and_a_ticket_that_is_leased(repo):
    repo.tracker("dispatch", "01")

    assert repo.error("mv", "02", "03-c", code=3)["code"] == "id-taken"
    assert repo.error("mv", "01", "x", code=3)["code"] == "leased"
    assert repo.error("mv", "02", "README")["code"] == "unwritable"
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("how", ["git mv", "by hand", "reworded"])
def test_a_file_that_is_renamed_keeps_its_landing(repo, how):
    text = "Read each line of the file, and split it at its commas."
    for key, blockers in (("01-a", ()), ("02-b", ("01",)), ("03-c", ("01",))):
        repo.ticket(f"app/{key}", *blockers, body=text)
    repo.commit()
    land_the_first(repo)
    old, new = repo.path / "tickets/app/01-a.md", repo.path / "tickets/app/01-read.md"
    old.rename(new)
    new.write_text(new.read_text() + "Please.\n" * (how == "reworded"))
    if how != "by hand":
        repo.commit()

    assert repo.statuses()["app/01-read"] == "complete"

    assert "app/01-read" not in repo.json("run", "--retry", "--worker", TOUCH)["landed"]
    repo.commit()
    repo.tracker("merge")
    assert not old.exists() and "status: complete" in new.read_text()


def test_another_ticket_in_its_place_gets_no_landing(repo):
    land_the_first(repo)
    (repo.path / "tickets/app/01-a.md").unlink()
    repo.ticket("app/01-other")

    assert repo.statuses()["app/01-other"] == "not-started"


def test_rm_refuses_under_dependents_and_keeps_text_that_git_lacks(repo):
    assert repo.error("rm", "02", code=3)["code"] == "has-dependents"
    repo.tracker("note", "03", "Only here.")

    removed = repo.json("rm", "03")

    assert "Only here." in repo.read(removed["copy"]) and "app/03-c" not in repo.statuses()
    assert repo.json("new", "Next")["id"] == "app/04-next"


def test_an_archived_spec_is_out_of_the_way_and_still_a_finished_blocker(repo):
    repo.ticket("next/01", "app/03-c", "tickets/app/01-a.md")
    assert repo.error("archive", "app", code=3)["code"] == "unfinished"
    repo.tracker("run", "app", "--worker", TOUCH)

    assert "is not merged" in repo.tracker("archive", "app").err

    assert repo.statuses() == {"next/01": "not-started"} and repo.ready() == []
    repo.commit()
    repo.tracker("merge")
    repo.git("branch", "-d", "integration/app")
    assert repo.ready() == ["next/01"] and repo.json("check")["problems"] == []
    assert [it["spec"] for it in repo.json("specs")["specs"]] == ["next"]
    assert repo.json("show", "app/01")["status"] == "complete"


def test_clean_finds_the_logs_of_a_spec_that_has_nothing_else_left(repo):
    repo.spec({"01": []}, "done")
    repo.tracker("run", "done", "--worker", TOUCH)
    repo.tracker("merge", "done")
    repo.tracker("clean")
    repo.write(".git/tracker/logs/done/01/1-worker.log", "Late.\n")
    assert repo.json("clean")["freed"] == ["done"]
