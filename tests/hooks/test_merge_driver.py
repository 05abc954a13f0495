"""The merge driver, as git calls it."""

import pytest

from merging import play
from tracker import edits
from tracker.hooks import installation
from tracker.project import Project

FILE = "my [tickets]/app/01 导出's.md"
BASE = "---\nstatus: not-started  # for now\nlabels: [api, old]\npriority: 2\n---\n\n# A\n"


@pytest.fixture(autouse=True)
def installed(repo):
    repo.write("tracker.toml", '[tickets]\nroots = ["my [tickets]"]\n')
    repo.write(FILE, BASE)
    repo.commit()
    installation.install(Project(repo.path))


def diverge(repo, ours, theirs, note=False):
    """Make one replacement on `main`, and another on `side`."""
    for branch, (old, new) in (("side", theirs), ("main", ours)):
        repo.git("checkout", "-q", *["-b"] * (branch == "side"), branch)
        repo.write(FILE, repo.read(FILE).replace(old, new))
        if note:
            edits.note(Project(repo.path), FILE, f"From {branch}")
        repo.commit()


@pytest.mark.parametrize("command", ["merge", "rebase", "cherry-pick"])
def test_a_status_a_label_and_two_notes_merge_cleanly(repo, tmp_path, command):
    diverge(repo, ("not-started", "complete"), ("old", "new"), note=True)
    repo.git("checkout", "-q", "--detach")
    linked = repo.worktree(tmp_path / "linked", "main")
    play(linked, f"cd my*; git {command} side")
    text = linked.read(FILE)
    assert text.startswith(BASE.replace("not-started", "complete").replace("old", "new"))
    assert "From main" in text and "From side" in text
    assert linked.git("status", "--porcelain") == ""


def test_a_stale_branch_does_not_reopen_and_line_ends_are_kept(repo):
    repo.write(FILE, BASE.replace("\n", "\r\n"))
    repo.commit()
    diverge(repo, ("not-started", "complete"), ("not-started", "in-progress"))
    repo.git("merge", "side")
    assert repo.read(FILE) == BASE.replace("not-started", "complete").replace("\n", "\r\n")


def test_one_field_changed_two_ways_is_an_ordinary_conflict(repo):
    diverge(repo, ("2", "1"), ("2", "3"))
    play(repo, "! git merge side")
    assert "<<<<<<< ours\npriority: 1\n=======\npriority: 3\n>>>>>>> theirs\n" in repo.read(FILE)
    assert repo.git("status", "--porcelain").startswith("UU")


@pytest.mark.parametrize("fault", ["settings", "turned off", "script deleted"])
def test_where_it_cannot_run_the_file_merges_as_text(repo, fault):
    diverge(repo, ("not-started", "complete"), ("# A", "# B"))
    before = {
        "settings": "echo [ > tracker.toml",
        "turned off": "export TRACKER_DISABLED_HOOKS=merge-driver",
        "script deleted": "rm .git/tracker-hook",
    }
    said = play(repo, f"{before[fault]}; git merge side").err
    assert repo.read(FILE) == BASE.replace("not-started", "complete").replace("# A", "# B")
    assert said.count("\n") == said.count("Merged as plain text") == (fault == "settings")
