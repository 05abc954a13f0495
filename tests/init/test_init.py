"""`init` writes down how a project is tested, which a run finds without it too."""

import os
import shutil
import tomllib

import pytest

from sandbox import Repo


@pytest.mark.parametrize("has_init", [True, False])
def test_init_only_writes_down_what_a_run_would_find(repo, tmp_path, monkeypatch, has_init):
    agent = """#!/bin/sh
        touch ~/outside
        case $TRACKER_TICKET in
        */01) echo 'B = 2' > b.py;;
        *) echo 'def test_c(): assert False' > tests/test_c.py;; esac"""
    Repo(tmp_path).write("bin/claude", agent).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    repo.write("tests/test_a.py", "def test_a(): pass")
    repo.write(".gitignore", "__pycache__")
    repo.spec({"01": [], "02": []})
    if has_init:
        assert "python3 -m pytest" in repo.tracker("init").err
        assert [*tomllib.loads(repo.read("tracker.toml"))["run"]] == ["worker", "judge", "gate"]
    flags = ["--attempts", 1, *([] if has_init else ["--worker", "claude"])]

    planned = repo.json("run", "--dry-run", *flags)["settings"]
    report = repo.json("run", *flags, code=1)

    assert (planned["gate"], planned["timeout"]) == ("python3 -m pytest", 3600)
    assert (report["landed"], report["failed"]) == (["app/01"], ["app/02"])
    is_confined = bool(shutil.which("bwrap"))
    assert (tmp_path / "home/outside").exists() == bool(report["unchecked"]) != is_confined


def test_a_dry_run_warns_of_what_would_stop_the_run(repo):
    repo.spec({"01": []})

    planned = repo.json("run", "--dry-run", "--worker", "absent-program", "--budget", 3)

    assert planned["settings"]["budget"] == 3 and "not on PATH" in planned["warnings"][0]
