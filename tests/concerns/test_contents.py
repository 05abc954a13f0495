"""Scope, secrets, large files, conflict markers, and input that is odd or large."""

import random
import string
import subprocess
import sys

import pytest

from tracker.checks.diff.checks import of_change
from tracker.checks.diff.paths import kind_of
from tracker.checks.diff.reading import Reading
from tracker.git import diffs
from tracker.git.repository import Repository
from tracker.settings.schema import Settings


def noise(length, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(letters, k=length))


def private_key(body):
    return "-----BEGIN {0}-----\n{1}\n-----END {0}-----\n".format("RSA PRIVATE KEY", body)


KEYS = {
    "aws": "AKIA" + noise(16, string.ascii_uppercase),
    "aws secret": f"AWS_SECRET_ACCESS_KEY='{noise(40)}'",
    "azure": "AccountKey=" + noise(88),
    "github": "ghp_" + noise(36),
    "gitlab": "glpat-" + noise(20),
    "npm": "//packages.test/:_authToken=npm_" + noise(36),
    "openai": "sk-" + noise(20) + "T3BlbkFJ" + noise(20),
    "anthropic": "sk-ant-api03-" + noise(95),
    "google": "AIza" + noise(35),
    "pypi": "pypi-AgEIcHlwaS5vcmc" + noise(80),
    "sendgrid": f"SG.{noise(22)}.{noise(43)}",
    "slack": f"xoxb-{noise(11, string.digits)}-{noise(24)}",
    "square": "sq0csp-" + noise(43),
    "stripe": "sk_live_" + noise(24),
    "private": private_key(noise(64)),
}
CONFLICT = "{} ours\na\n{}\nb\n{} theirs\n".format(*(mark * 7 for mark in "<=>"))


@pytest.mark.parametrize("kind", KEYS)
def test_a_secret_is_found_and_never_shown(check, kind):
    [(code, path, message)] = check({}, {"app.cfg": f'\nkey = "{KEYS[kind]}"\n'})
    assert (code, path) == ("secret", "app.cfg") and message.endswith("on line 2")
    assert not any(KEYS[kind][at : at + 8] in message for at in range(len(KEYS[kind]) - 8))


def test_dummies_are_no_secrets(codes):
    dummies = ["ghp_" + "a" * 36, "AKIA" + "QWERTYUIO" + "EXAMPLE", private_key("...")]
    assert codes({}, {"tests/test_a.py": repr(dummies), "tests/a.pem": KEYS["private"]}) == []
    assert codes({}, {"tests/test_a.py": repr(KEYS["github"])}) == ["secret"]


def test_a_secret_that_was_there_is_not_added(codes):
    files = {"a.cfg": KEYS["github"]}
    assert codes(files, {"a.cfg": None, "b.cfg": f"token {KEYS['github']}\n"}) == []


def test_a_ticket_is_checked_only_for_secrets(codes):
    edits = {"tickets/a.md": CONFLICT + KEYS["github"]}
    assert codes({}, edits, skip=edits, scope=["src"]) == ["secret"]


def test_scope(check):
    paths = ["src/a/b.c", "a.txt", "docs/a.md", "lib/x/y.c", "uv.lock", "src2/c.c", "docs/a.png"]
    scope = ["./src/", "a.txt", "docs/**/*.md", "lib/*"]
    found = check({"old.c": "a"}, {"old.c": None, **dict.fromkeys(paths, "b")}, scope=scope)
    assert {concern.code for concern in found} == {"out-of-scope"}
    assert [concern.path for concern in found] == ["docs/a.png", "old.c", "src2/c.c"]


def test_a_large_file_counts_when_it_arrives(check):
    large = bytes(6_000_000)
    assert check({}, {"a.bin": large}) == [("large-file", "a.bin", "adds a file of 6.0 MB")]
    assert check({"a.bin": large}, {"a.bin": None, "b.bin": large}) == []
    assert check({}, {"a.bin": large[:4_900_000], "package-lock.json": large}) == []


def test_conflict_markers(codes):
    assert codes({}, {"a.md": CONFLICT}) == ["conflict-markers"]
    assert codes({}, {"a.md": "Heading\n=======\n"}) == []
    assert codes({"a.md": CONFLICT}, {"a.md": CONFLICT + "More.\n"}) == []


@pytest.mark.parametrize(
    ("kind", "paths"),
    [
        ("test", "conftest.py a/testdata/b.md a/__snapshots__/b.snap spec/support/a.rb a.test.tsx"),
        ("doc", "README.md docs/a.png LICENSE spec/cart.md"),
        ("code", "latest.py contest/a.go requirements.txt docs/conf.py src/main/java/TestKit.java"),
    ],
)
def test_kinds(kind, paths):
    assert {kind_of(path, Settings()) for path in paths.split()} == {kind}


def test_thousands_of_files_give_a_short_list(check):
    found = check({}, {f"a/{n}.txt": "a" for n in range(2000)}, scope=["src"])
    assert len(found) == 21 and found[-1].message == "and 1980 more like these"


def test_a_change_that_is_not_read_in_full_says_so(check):
    edits = {f"{n:02}.bin": bytes(4_000_000) for n in range(14)}
    found = check({"tracker.toml": "a = 1"}, {**edits, "tracker.toml": "a = 2"})
    assert [concern.code for concern in found] == ["gate-changed", "large-file"]
    assert found[1].message.startswith("is too large to check in full")


def test_odd_text_raises_no_error(check):
    pieces = ["/*", '"', " ", "\n", "it(", "@Test ", "#[test]", "def test_a():", "[", "AKIA", "\\"]
    paths = "test_a.py a.test.js a_test.go a.rs ATest.java a_spec.rb tests/a.sh Makefile"
    paths += " package.json pyproject.toml pom.xml conftest.py"
    for piece in pieces:
        files = dict.fromkeys(paths.split(), piece * (3_000 // len(piece)))
        edits = dict.fromkeys(files, (piece * 2, piece))
        assert {it.path for it in check(files, edits, gate="make; npm test; sh '")} <= {*files}


def test_odd_entries_raise_nothing(repo):
    before = repo.git("rev-parse", "HEAD^{tree}")
    repo.write("test_\n.py", b"\xff\xfe\x00")
    (repo.path / "tracker.toml").symlink_to("missing")
    repo.git("add", "-A")
    deep = "a/" * 1100 + "b"
    blob = repo.git("rev-parse", "HEAD:README.md")
    for entry in (f"160000,{repo.git('rev-parse', 'HEAD')},test_b.py", f"100644,{blob},{deep}"):
        repo.git("update-index", "--add", "--cacheinfo", entry)
    found = of_change(
        Reading(Repository(repo.path), before, repo.git("write-tree"), Settings()), ["x"]
    )
    assert {deep, "test_b.py"} < {concern.path for concern in found}


@pytest.mark.parametrize("by_offset", ["true", "false"])
def test_sizes_are_read_from_packs_without_git(repo, monkeypatch, by_offset):
    texts = {f"{n}.txt": noise(70_000) + "a" * n for n in range(3)}
    for path, text in texts.items():
        repo.write(path, text)
    repo.commit()
    repo.git("-c", f"repack.useDeltaBaseOffset={by_offset}", "repack", "-adq")
    monkeypatch.setattr(diffs, "git", None)
    for path, text in texts.items():
        assert diffs.size(Repository(repo.path), repo.git("rev-parse", f"HEAD:{path}")) == len(text)


def test_a_plain_change_starts_no_process_and_loads_no_rules(repository, trees):
    script = """
import pathlib, subprocess, sys
from tracker.checks.diff.checks import of_change
from tracker.checks.diff.reading import Reading
from tracker.git.repository import Repository
from tracker.settings.schema import RunSettings, Settings
repository = Repository(pathlib.Path(sys.argv[1]))
repository.database
subprocess.Popen = None
settings = Settings(run=RunSettings(gate="make test"))
assert of_change(Reading(repository, *sys.argv[2:], settings)) == []
assert not {"detect_secrets", "ast_grep_py"} & set(sys.modules)
"""
    change = trees({"Makefile": "test:\n\ttrue\n"}, {"a.txt": "Some text.\n"})
    subprocess.run([sys.executable, "-c", script, repository.top, *change], check=True)
