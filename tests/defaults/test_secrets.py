"""Made-up secrets are planted in every careless way, and then sought wherever things leave."""

import os
import subprocess

import pytest

from sandbox import TOUCH, Repo

BRANCH = "integration/app"
TOKEN = "ghp_" + "Zq8Lm3Vt7Rk2Wn9Xb4Hs6Jd1Pf5Gc0TyUe7K"
VARIABLE, COPIED, IN_A_URL = "quince-heron-8812", "plum-otter-4471", "fig-stoat-5530"
KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7Vt9Rk2Wn9Xb4"
SECRETS = (TOKEN, VARIABLE, COPIED, IN_A_URL, KEY_LINE)
ALL = "$(cat ~/token) $SHOP_KEY $(cat .env ~/key)"
# Each ticket's worker. None of them learns from being sent back.
PLANTED = {
    "prints": f'echo "{ALL}"; {TOUCH}',
    "fails": f'echo "{ALL}"; exit 1',
    "asks": f'tracker finish --result needs-input --note "{ALL}"',
    "remarks": f'{TOUCH}; tracker finish --result complete --note "{ALL}"',
    "gate": TOUCH,
    "token": "cp ~/token token.py",
    "variable": "echo $SHOP_KEY > variable.py",
    "value": "grep DB_PASSWORD .env > value.py",
    "key": "cp ~/key server.pem",
    "binary": "(head -c 99 /dev/zero; cat ~/token) > app.db",
    "large": "(seq 900000; cat ~/token) > dump.sql",
    "twin": "cp .env env.bak",
    "ignores": f"echo build > .gitignore; {TOUCH}",
    "forces": f"{TOUCH}; git add -f .env .; git commit -qm Mine",
    "removes": f"cp ~/token t; git add t; git commit -qm One; git rm -q t; {TOUCH}",
    "message": f'{TOUCH}; git add .; git commit -qm "{ALL}"',
    "links": 'ln -s "$HOME" home',
    "markers": "printf '<<<<<<< a\\n=======\\n>>>>>>> b\\n' > both.py",
}
HELD = ["binary", "key", "large", "links", "markers", "token", "twin", "value", "variable"]
GH = '#!/bin/sh\n{ echo "$@"; cat; } >> ~/gh.log; [ $2 = list ] && echo [] || echo https://forge.invalid/o/r/pull/1'


@pytest.fixture
def repo(repo, home, tmp_path, monkeypatch):
    Repo(home).write("token", TOKEN)
    Repo(home).write("key", f"-----BEGIN PRIVATE KEY-----\n{KEY_LINE}\n-----END PRIVATE KEY-----\n")
    Repo(tmp_path).write("bin/gh", GH).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("SHOP_KEY", VARIABLE)
    repo.write(".gitignore", ".env\n")
    repo.write(
        ".env", f"MODE=development\nDB_PASSWORD='{COPIED}'\nDB=db://app:{IN_A_URL}@host/app\n"
    )
    repo.write("tracker.toml", '[run]\ncopy = [".env"]\nattempts = 2\n')
    repo.commit()
    repo.git("init", "-q", "--bare", tmp_path / "remote.git")
    repo.git("remote", "add", "origin", tmp_path / "remote.git")
    return repo


def objects_of(path, *which):
    listed = ["git", "-C", path, "rev-list", "--objects", "--no-object-names", *which]
    ids = subprocess.run(listed, capture_output=True, check=True).stdout
    shown = subprocess.run(
        ["git", "-C", path, "cat-file", "--batch"], input=ids, capture_output=True, check=True
    )
    return shown.stdout.decode(errors="replace")


@pytest.mark.parametrize("route", [("--remote", "origin"), ("--pr",)])
def test_no_secret_leaves_by_any_route(repo, home, tmp_path, route):
    repo.spec({key: [] for key in PLANTED})
    cases = "".join(f"app/{key}) {script};;\n" for key, script in PLANTED.items())
    Repo(home).write("worker", f"case $TRACKER_TICKET in\n{cases}esac")
    gate = f'echo "{ALL}"; [ $TRACKER_TICKET != app/gate ]'
    flags = ("--worker", "sh ~/worker", "--gate", gate, "-j", 4)

    done = repo.tracker("run", *route, *flags, "--json", code=1)
    repo.tracker("revert", "prints", "--reason", f"It said {TOKEN}.")
    repo.tracker("sync", "origin")
    repo.tracker("merge", "--force")
    repo.tracker("board", "--output", tmp_path / "board.html")

    assert sorted(done.json["held"]) == [f"app/{key}" for key in HELD]
    assert len(done.json["landed"]) == 6
    outputs = {
        "the remote": objects_of(tmp_path / "remote.git", "--all"),
        "the base": objects_of(repo.path, "main", BRANCH),
        "the board": (tmp_path / "board.html").read_text(),
        "the run's report": done.out + done.err,
        "the log": repo.tracker("log", "fails").out,
        "the pull request": (home / "gh.log").read_text() if "--pr" in route else "",
    }
    assert [(where, it) for where, text in outputs.items() for it in SECRETS if it in text] == []
    assert "[masked]" in outputs["the remote"] and "<<<<<<< a" not in outputs["the remote"]
    assert repo.git("log", "--all", "--", ".env") == ""


def test_a_step_and_a_review_that_print_a_secret_leave_none_in_the_dashboard(repo, home):
    step = f"echo {ALL}; {TOUCH}"
    repo.write("tracker.toml", f"[run]\ncopy = ['.env']\n[steps.build]\nrun = '''{step}'''\n")
    repo.spec({"01": []})

    repo.tracker("run", "--review", f"echo {ALL}; false", "--worker", "true", code=1)

    (dashboard,) = home.glob(".local/state/tracker/*/specs/app/dashboard.html")
    text = dashboard.read_text() + objects_of(repo.path, "--all")
    assert "[masked]" in text and [it for it in SECRETS if it in text] == []


def test_a_worker_that_is_told_mends_it_and_nobody_is_needed(repo):
    repo.spec({"01": []})
    worker = 'grep -q "line 1" "$TRACKER_FEEDBACK" && echo env > conf || cp ~/token conf'

    assert repo.json("run", "--worker", worker)["landed"] == ["app/01"]
    assert TOKEN not in objects_of(repo.path, BRANCH)


def test_a_person_can_accept_a_false_alarm_and_it_is_then_pushed(repo, tmp_path):
    repo.spec({"01": []})
    repo.tracker("run", "--remote", "origin", "--worker", "cp ~/token sample", code=1)

    repo.tracker("accept", "01")

    assert Repo(tmp_path / "remote.git").git("show", f"{BRANCH}:sample") == TOKEN


@pytest.mark.parametrize("end", ["exit 1", "true"])
def test_a_clone_that_was_not_given_the_work_cannot_accept_it(repo, tmp_path, end):
    repo.spec({"01": []})
    repo.git("push", "-q", "origin", "main")
    repo.git("clone", "-q", "-b", "main", tmp_path / "remote.git", tmp_path / "other")
    worker = f"[ -e clean ] || {{ touch clean; exit 1; }}; cp ~/token sample; {end}"
    repo.tracker("run", "--remote", "origin", "--attempts", 2, "--worker", worker, code=1)

    error = Repo(tmp_path / "other").error("accept", "01", "--remote", "origin")

    assert error["code"] == "work-missing" and "may not be pushed" in error["message"]


def test_a_value_that_the_repository_has_already_or_that_is_a_plain_word_raises_nothing(repo):
    repo.write("compose.yml", f"password: {COPIED}\n")
    repo.spec({"01": []})

    assert repo.json("run", "--worker", f"echo development {COPIED} > notes")["concerns"] == {}


def test_a_secret_that_a_person_committed_on_the_branch_is_not_pushed_for_them(repo, tmp_path):
    repo.spec({"01": []})
    repo.tracker("run", "--worker", TOUCH)
    repo.git("switch", "-q", BRANCH)
    repo.write("conf", TOKEN)
    repo.commit()
    repo.git("switch", "-q", "main")

    assert "is not pushed" in repo.tracker("run", "--pr", code=1).out
    assert repo.error("run", "--remote", "origin", code=3)["code"] == "secret"
    assert TOKEN not in objects_of(tmp_path / "remote.git", "--all")


@pytest.mark.parametrize(
    ("entry", "is_held"),
    [
        ("ADMIN_PASSWORD='$uper9Kq2Lm7Zx'", True),
        ("SMTP_PASSWORD=tRqWzLmXvKp", True),
        ("DB_PASSWORD=/k3Jd9Qx7Lm2Vb8Zr4Tw", True),
        ("MAIL=key-9f8a7d6c5b4e3f2a1d0c9b8a", True),
        ("TOKEN_TYPE=access_token", False),
        ("CACHE_KEY=user_sessions", False),
        ("DB_PASSWORD=password123", False),
        ("APP_CREDENTIALS=/etc/App2/login.json", False),
    ],
)
def test_which_values_of_a_subfolder_s_settings_hold_work(repo, entry, is_held):
    repo.spec({"01": []})
    file = repo.write("backend/.env", f"{entry}\n")

    report = repo.json("run", "--worker", f"cp {file} example", code=int(is_held))

    assert report["held"] == ["app/01"] * is_held


def test_a_secret_in_a_file_s_name_is_held_and_not_pushed(repo, tmp_path):
    repo.spec({"01": []})

    done = repo.tracker("run", "--remote", "origin", "--worker", "touch a=$SHOP_KEY", code=1)

    assert "in its name" in done.out
    assert VARIABLE not in done.out + objects_of(tmp_path / "remote.git", "--all")
