import sys

import pytest

import stored
from merging import SPEC, A
from tracker import folders
from tracker.doctor import diagnose
from tracker.git import program
from tracker.git.worktrees import Worktree
from tracker.hooks import installation
from tracker.project import Project
from tracker.system import disk


@pytest.fixture(autouse=True)
def project(repo):
    repo.write("tracker.toml", '[run]\nworker = "true"\n')
    repo.spec(SPEC)
    installation.install(project := Project(repo.path))
    return project


def faults(repo):
    checks = [check for check in diagnose(repo.path).checks if check.status != "ok"]
    assert all(check.hint for check in checks)
    return {check.name: f"{check.status}: {check.message}. {check.hint}" for check in checks}


def test_a_sound_set_up_passes_and_a_part_left_out_is_only_a_warning(repo, project):
    checks = [check for check in repo.json("doctor")["checks"] if check["name"] != "sandbox"]
    names = ["git", "settings", "hooks", "driver", "worker", "leases", "worktrees"]
    assert [(check["name"], check["status"]) for check in checks] == [(n, "ok") for n in names]
    installation.uninstall(project)
    assert repo.tracker("doctor").out.count("Run `tracker hooks install`.") == 2


def test_broken_settings_are_reported_once_and_the_rest_is_still_checked(repo, monkeypatch):
    repo.write("tracker.toml", '[run]\nwroker = "true"\n')
    (repo.path / ".git/hooks/post-merge").chmod(0o644)
    assert "Did you mean worker?" in repo.tracker("doctor", code=1).out
    monkeypatch.setattr(program, "MINIMUM", (99, 0))
    found = faults(repo)
    assert list(found) == ["git", "settings", "hooks"]
    assert "too old" in found["git"] and "post-merge" in found["hooks"]


def test_a_missing_program_and_a_new_ticket_folder(repo):
    repo.write("tracker.toml", '[run]\nworker = "no-such-agent -p"\n[tickets]\nroots = ["new"]\n')
    found = faults(repo)
    assert list(found) == ["driver", "worker"]
    assert found["worker"].startswith("error: `no-such-agent` is not on PATH")


def test_hooks_that_could_never_close_a_ticket(repo, project, monkeypatch):
    repo.git("branch", "-m", "develop")
    assert project.repository.default_branch() == "develop"
    repo.git("reflog", "expire", "--expire=all", "--all")
    assert "default branch is unknown" in faults(repo)["hooks"]
    repo.git("config", "init.defaultBranch", "develop")
    assert faults(repo) == {}
    monkeypatch.setattr(sys, "executable", "/no such/python")
    installation.install(project)
    assert faults(repo)["hooks"].startswith("error: they call /no such/python, which is gone")


def test_an_expired_lease_and_a_dead_run_s_worktree_go_with_their_remedies(repo, project):
    stored.put(project.ledger, A, expires="2000-01-01T01:00:00.000Z")
    repository = project.repository
    Worktree.add(
        repository, folders.worktrees(repository, "app") / "run-1", repo.git("rev-parse", "HEAD")
    )
    with disk.locked(repository.lock("run-app")):
        assert list(faults(repo)) == ["leases"]
    found = faults(repo)
    assert list(found) == ["leases", "worktrees"]
    for said in found.values():
        repo.tracker(*said.split("`")[1].split()[1:])
    assert faults(repo) == {}
