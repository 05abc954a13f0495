"""The pre-commit check."""

import shlex
from pathlib import Path

import pytest
import yaml

from merging import SPEC, play
from tracker.hooks import installation, staged
from tracker.project import Project

MANIFEST = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"


@pytest.fixture(autouse=True)
def spec(repo):
    repo.spec(SPEC)


def problems(repo):
    return [
        (p.path.rpartition("/")[2], p.code) for p in staged.check_staged(Project(repo.path), None)
    ]


def test_a_commit_is_refused_for_what_it_would_hold(repo):
    installation.install(Project(repo.path), pre_commit=True)
    repo.ticket("app/03-c", "09")
    play(repo, "diverge")
    said = play(repo, "! git commit -qam Broken").err
    assert said.startswith("tickets/app/03-c.md:4: blocker `09` matches no ticket\n")
    play(repo, "git commit -qam Broken", TRACKER_DISABLED_HOOKS="pre-commit")


def test_it_reads_the_index_and_not_the_files(repo):
    repo.ticket("app/01-a", "02-b")
    assert problems(repo) == []
    repo.git("add", "-A")
    repo.ticket("app/01-a")
    assert problems(repo) == [("01-a.md", "cycle")]


def test_deleting_a_blocker_is_reported_and_an_old_fault_is_not(repo):
    repo.ticket("app/03-c", "09")
    repo.commit()
    repo.git("rm", "-q", "tickets/app/01-a.md")
    assert [path for path, _ in problems(repo)] == ["02-b.md"]


def test_a_fault_in_a_finished_ticket_stops_no_commit_just_as_it_stops_no_run(repo):
    repo.ticket("app/03-c", "09", status="complete")
    repo.git("add", "-A")
    assert problems(repo) == []


def test_the_entry_for_pre_commit_checks_the_files_that_it_is_given(repo):
    (hook,) = yaml.safe_load(MANIFEST.read_text())
    _, *arguments = shlex.split(hook["entry"])
    file = repo.ticket("app/03-c", "09")
    repo.commit()
    repo.tracker(*arguments, "README.md")
    assert file in repo.tracker(*arguments, file, code=3).err
