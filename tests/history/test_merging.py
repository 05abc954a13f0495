"""`merge` adds the spec's work to its base and nothing else, whatever became of that base."""

import pytest

from sandbox import Repo
from tracker.merges.arrivals import Arrival
from tracker.merges.in_base import still_holds
from tracker.project import Project

BRANCH = "integration/app"
APPEND = "echo $TRACKER_TICKET >> feature.txt"


@pytest.fixture
def repo(repo):
    repo.spec({"01": [], "02": ["01"]})
    repo.write("private.txt", "Not for main.\n")
    repo.commit("Add a file")
    repo.tracker("run", "--worker", APPEND)
    return repo


def sh(repo, script):
    done = repo.run(["sh", "-ec", script])
    assert done.code == 0, done


@pytest.mark.parametrize(
    "then",
    [
        "",
        "git reflog expire --expire=now --all",
        "tracker run --update --worker false",
        f"git rebase main {BRANCH}; git switch main",
    ],
)
def test_what_was_amended_out_of_the_base_stays_out_of_it_and_of_its_history(repo, then):
    sh(repo, f"git rm -q private.txt; git commit -q --amend --allow-empty -m Amended\n{then}")
    assert "private" not in repo.tracker("diff", "app").out

    repo.tracker("merge")

    assert repo.read("feature.txt") == "app/01\napp/02\n"
    assert repo.git("log", "main", "--", "private.txt") == repo.git("log", "--merges", "main") == ""
    assert repo.json("merge")["result"] == "already-merged"


def test_a_conflict_with_a_rewritten_base_is_resolved_by_an_update(repo):
    sh(repo, "git mv private.txt feature.txt; git commit -q --amend -m Amended")
    assert repo.error("merge")["code"] == "conflict"

    repo.tracker("run", "--update", "--worker", "echo both > feature.txt")
    repo.tracker("merge")

    assert (
        repo.read("feature.txt") == "both\n" and repo.git("log", "main", "--", "private.txt") == ""
    )
    assert set(repo.statuses().values()) == {"complete"}


TAKEN = {
    "squash": f"git merge --squash {BRANCH}; git commit -qm 'Feature (#1)'",
    "squash with git's message": f"git merge --squash {BRANCH}; git commit -q --no-edit",
    "rebase": f"git commit -q --allow-empty -m Other; git cherry-pick ..{BRANCH}",
}


@pytest.mark.parametrize("way", TAKEN)
def test_a_later_round_starts_from_a_base_that_took_the_first_as_a_forge_does(repo, way):
    sh(repo, f"{TAKEN[way]}; sed -i s/01/one/ feature.txt")
    repo.commit()
    assert repo.json("merge")["result"] == "already-merged"
    repo.ticket("app/03")
    base = repo.commit()

    repo.tracker("run", "--worker", f"grep one feature.txt && {APPEND}")
    repo.tracker("merge")

    assert repo.git("log", "--format=%s", f"{base}..main") == "app/03: Ticket 03"
    assert repo.read("feature.txt") == "app/one\napp/02\napp/03\n"


def test_the_rest_of_a_branch_follows_a_squash_of_its_start(repo):
    sh(repo, f"git merge --squash {BRANCH}~; git commit -qm 'First half'")

    repo.tracker("merge")

    assert repo.read("feature.txt") == "app/01\napp/02\n"


def test_a_later_round_on_a_shared_branch_moves_it_only_forward(repo, tmp_path):
    repo.git("clone", "-q", "--bare", ".", tmp_path / "remote.git")
    repo.git("remote", "add", "origin", tmp_path / "remote.git")
    sh(repo, TAKEN["squash"])
    repo.ticket("app/03")
    base = repo.commit()

    repo.tracker("run", "--remote", "origin", "--worker", APPEND)

    assert base in Repo(tmp_path / "remote.git").git("rev-list", BRANCH)


def test_a_base_that_was_renamed_is_followed_and_one_that_is_gone_is_named(repo):
    sh(repo, "git branch master; git branch -m main trunk-2; git branch copy")
    master = repo.git("rev-parse", "master")

    assert repo.json("merge")["base"] == "trunk-2"

    sh(repo, "git switch -q copy; git branch -D trunk-2")
    error = repo.error("merge")
    assert "began on main" in error["message"] and repo.git("rev-parse", "master") == master
    sh(repo, error["hint"].split("`")[1] + "; tracker merge")
    assert repo.git("show", "master:feature.txt")


def test_a_pull_with_rebase_after_the_merge_changes_no_status(repo):
    sh(repo, "git switch -qc theirs; git commit -q --allow-empty -m Theirs; git switch -q main")
    repo.tracker("merge")

    repo.git("rebase", "theirs")

    assert set(repo.statuses().values()) == {"complete"}
    assert repo.json("merge")["result"] == "already-merged"


@pytest.mark.parametrize("command", [("rm", "02"), ("mv", "02", "09")])
@pytest.mark.parametrize("is_committed", [True, False])
def test_a_landed_ticket_that_was_removed_or_moved_does_not_come_back(repo, command, is_committed):
    repo.tracker(*command)
    if is_committed:
        repo.commit()

    repo.tracker("merge")

    assert not (repo.path / "tickets/app/02.md").exists() and "app/02" in repo.read("feature.txt")
    assert set(repo.statuses().values()) == {"complete"}


@pytest.mark.parametrize("way", ["tracker merge", TAKEN["squash"]])
def test_work_that_repeats_an_earlier_change_is_merged_too(repo, way):
    for key, value in (("03", "on"), ("04", "off"), ("05", "on")):
        sh(repo, way if key != "03" else "tracker merge")
        repo.ticket(f"app/{key}")
        repo.commit()
        repo.tracker("run", "--worker", f"echo {value} > flag")

    repo.tracker("merge")

    assert repo.read("flag") == "on\n"


def test_a_landing_that_was_dropped_from_the_base_does_not_come_back_unasked(repo):
    repo.tracker("merge")
    repo.ticket("app/03")
    repo.commit()
    repo.tracker("run", "--worker", "touch more")
    repo.git("rebase", "--onto", "main~2", "main~1")

    error = repo.error("merge", code=3)

    assert error["code"] == "base-rewritten"
    sh(repo, error["hint"].split("`")[1] + "; tracker merge --force")
    assert repo.read("feature.txt") == "app/01\n" and (repo.path / "more").exists()


def test_a_base_that_is_behind_its_remote_gets_no_second_copy_of_a_round(repo):
    sh(repo, f"git switch -qc forge; {TAKEN['squash']}; git switch -q main")
    repo.git("update-ref", "refs/remotes/origin/main", "forge")
    repo.ticket("app/03")
    repo.tracker("run", "--base", "origin/main", "--worker", APPEND)

    repo.tracker("merge")

    assert repo.git("log", "--format=%s", "origin/main..main") == "app/03: Ticket 03"


def test_only_another_specs_landing_leaves_what_is_known_of_the_base_standing(repo):
    repository, old = Project(repo.path).repository, repo.commit()
    arrival = Arrival("app/01", "app/01", "landing", old, old, 0, in_base=old)
    for closed, holds in (("web/01", True), ("app/01", False)):
        new = repo.commit(f"Work\n\nCloses-Ticket: {closed}")
        assert still_holds(repository, [arrival], old, new, None) == holds
