"""Settings, the ledger and the journal against their declared types."""

import json
import sys

import pytest

import stored
from sandbox import TOUCH
from tracker.errors import FileError
from tracker.project import Project
from tracker.settings.reading import parse

OPENING = '# jobs, hold\n[agents]\nfast = """\njobs = 0\n"""\n'


@pytest.mark.parametrize(
    ("text", "line", "says", "hint"),
    [
        ("[run]\njobs = 0", 2, "`run.jobs` must be a whole number above 0", "Mend"),
        ("[run]\njobs = true", 2, "`run.jobs` must be a whole number above 0", "Mend"),
        ("[run]\n\ntimeout = nan", 3, "must be a number of seconds above 0", "Mend"),
        ("[run]\nhold = 'some'", 2, "must be one of", "Mend"),
        ("[run]\nprove = 'yes'", 2, "must be true or false", "Mend"),
        ('[run]\ngate = "a\\u0000"', 2, "`run.gate` must be a string", "Mend"),
        ("[run]\njobs = 2\ncopy = [\n  '../x',\n]", 3, "paths inside the repository", "Mend"),
        ("[run]\ncopy = ['./.git/config']", 2, "paths inside the repository", "Mend"),
        ("[tickets]\nroots = ['/']", 2, "paths inside the repository", "Mend"),
        ("[run]\ngaet = 'x'", 2, "unknown key `run.gaet`", "Did you mean gate?"),
        ("[sandbox]\nworker = 'x'", 2, "unknown key `sandbox.worker`", "Move it under [run]."),
        ("[steps.a]\nrun = 'x'\n[steps.b]\nrun = 1", 4, "`steps.b.run` must be a string", "Mend"),
        ("slow = 3", 1, "`agents.slow` must be a string or a table", "Mend"),
        ("[agents.x]\nmodel = 'm'\nargs = 'y'", 3, "`agents.x.args` must be a list", "Mend"),
        ("[statuses]\nshipped = 'done'", 2, "`statuses.shipped` must be one of", "Mend"),
        ("[concerns]\nignore = ['secrets']", 2, "must be a list of tests-removed", "Mend"),
        ("[run]\njobs = = 2", 2, "not valid TOML", "Mend"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_wrong_setting_is_named_with_its_line(text, line, says, hint, ending):
    with pytest.raises(FileError) as raised:
        parse(f"{OPENING}{text}\n".replace("\n", ending).encode("utf-8-sig"))

    error = raised.value
    assert error.message.startswith(f"tracker.toml:{line + 5}: ") and says in error.message
    assert error.hint.startswith(hint)


def test_paths_inside_the_repository_are_taken():
    paths = (".env", "./.github/x", "a..b/c", "..x", ".gitignore", "docs/tickets/")

    assert parse(f"[run]\ncopy = {json.dumps(paths)}".encode()).run.copy == paths


def test_settings_are_checked_again_once_they_change(repo):
    for text, code in (("[run]\njobs = 2", 0), ("[run]\njobs = 0", 1), ("#" * (1 << 21), 1)):
        repo.write("tracker.toml", text)
        for _ in range(2):
            assert ("error" in repo.json("ready", code=code)) == bool(code)


@pytest.mark.parametrize(
    "wrong", [{"verdict": "banana"}, {"number": "1"}, {"cost": "free"}, {"denied": [1]}]
)
def test_a_ledger_with_a_field_of_the_wrong_type_is_damaged_and_can_be_mended(repo, wrong):
    repo.spec({"01": []})
    repo.tracker("dispatch", "01")
    stored.put(Project(repo.path).ledger, "app/01", **wrong)

    assert repo.error("list")["code"] == "bad-ledger"
    repo.tracker("clean")
    assert repo.statuses() == {"app/01": "in-progress"}


def test_a_journal_of_a_later_release_is_refused_by_name(repo):
    repo.spec({"01": []})
    repo.tracker("run", "--worker", TOUCH)
    journal = ".git/tracker/logs/app/journal.jsonl"
    repo.write(journal, repo.read(journal).replace('"format": 2', '"format": 3'))

    error = repo.error("status")

    assert error["code"] == "newer-format" and "version 3" in error["message"]


def test_ready_loads_no_checker_for_what_has_been_checked(repo):
    repo.write("tracker.toml", "[run]\njobs = 2\n")
    repo.spec({"01": [], "02": []})
    repo.tracker("dispatch", "01")
    repo.tracker("ready")

    imports = repo.run([sys.executable, "-X", "importtime", "-m", "tracker_cli", "ready"]).err

    assert "tracker.listing" in imports and "msgspec" not in imports and "tomllib" not in imports
