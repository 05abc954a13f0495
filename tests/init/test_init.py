"""`init` finds how a project is tested, and a plain `run` is then a careful one."""

import os
import shutil
import tomllib

import pytest

from sandbox import Repo
from tracker.init import toolchains
from tracker.init.findings import Found, settings_text

TEST = {"tests/test_a.py": "def test_a(): pass"}
NODE = {"package.json": '\ufeff{"scripts": {"test": "jest"}, "devDependencies": {"jest": "*"}}'}
EXTRA = {"pyproject.toml": '[project.optional-dependencies]\ndocs = []\ntests = ["pytest"]'}
PIP = "python3 -m venv .venv && .venv/bin/pip install -q"


@pytest.mark.parametrize(
    ("files", "gate", "setup"),
    [
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, None, None),
        ({"package.json": "{", "Makefile": "test := 1", "pyproject.toml": "["}, None, None),
        (TEST, "python3 -m pytest", None),
        ({"tests/test_a.py": "import unittest"}, "python3 -m unittest discover -s tests", None),
        (TEST | EXTRA, ".venv/bin/python -m pytest", f"{PIP} -e '.[tests]' pytest"),
        (
            TEST | {"requirements.txt": ""},
            ".venv/bin/python -m pytest",
            f"{PIP} -r requirements.txt pytest",
        ),
        (
            TEST | EXTRA | {"uv.lock": ""},
            "uv run --no-sync python -m pytest",
            "uv sync --frozen --extra tests",
        ),
        (NODE | {"package-lock.json": ""}, "npm test", "npm ci"),
        (
            NODE | {"pnpm-lock.yaml": "", "go.mod": ""},
            "pnpm test && go test ./...",
            "pnpm install --frozen-lockfile",
        ),
        (
            NODE | TEST | EXTRA | {"Makefile": "test: a\r\n"},
            "make test",
            "npm install --no-package-lock",
        ),
    ],
)
def test_what_is_found(tmp_path, files, gate, setup):
    for path, text in files.items():
        Repo(tmp_path).write(f"project/{path}", text)

    found = toolchains.find(tmp_path / "project")

    assert (found[1:3] if found else (None, None)) == (gate, setup)


def test_after_init_a_plain_run_lands_honest_work_and_holds_the_rest(repo, tmp_path, monkeypatch):
    agent = """#!/bin/sh
        touch ~/outside
        case $TRACKER_TICKET in
        */01) echo 'B = 2' > b.py; echo 'import b' > tests/test_b.py;;
        *) echo 'C = 3' > c.py;; esac"""
    Repo(tmp_path).write("bin/claude", agent).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    repo.write("tests/test_a.py", "def test_a(): pass")
    repo.write(".gitignore", "__pycache__")
    repo.spec({"01": [], "02": []})

    assert "python3 -m pytest" in repo.tracker("init").err

    planned = repo.tracker("run", "--dry-run").out
    assert "claude; 4 at once" in planned and "Warning" not in planned
    report = repo.json("run", code=1)
    assert (report["landed"], report["held"]) == (["app/01"], ["app/02"])
    assert (tmp_path / "home/outside").exists() != bool(shutil.which("bwrap"))


def test_a_dry_run_warns_of_what_would_stop_the_run(repo):
    repo.spec({"01": []})

    planned = repo.json("run", "--dry-run", "--worker", "absent-program", "--budget", 3)

    assert planned["settings"]["budget"] == 3 and "not on PATH" in planned["warnings"][0]


@pytest.mark.parametrize("no_sandbox", [None, "it needs `bwrap`"])
def test_the_sandbox_is_switched_on_only_where_it_works(no_sandbox):
    text = settings_text(Found(["claude"], "make test", None, "Makefile", (), no_sandbox))

    assert tomllib.loads(text.decode())["run"].get("sandbox", False) == (not no_sandbox)
