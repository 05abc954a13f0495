import shutil

import pytest

from sandbox import TOUCH
from tracker import folders
from tracker.project import Project
from tracker.worktrees import prepared

# As in a virtual environment, a script and a link name the folder that they were made in.
INSTALL = """\
echo ran >> "$CALLS"; test ! -e "$CALLS.offline" || exit 1
mkdir -p deps; cat package.json > deps/installed
printf '#!/bin/sh\\necho "%s"\\n' "$PWD" > deps/where; chmod +x deps/where
ln -sfn "$PWD/README.md" deps/link
"""
GATE = """\
test "$(deps/where)" = "$PWD" && cmp deps/installed package.json && test deps/link -ef README.md"""


class App:
    def __init__(self, repo, calls):
        self.repo, self.calls, self.specs = repo, calls, 0
        self.kept = folders.prepared(Project(repo.path).repository)

    def run(self, width=1, worker=TOUCH, setup="sh install.sh", gate=GATE, code=0, copy=()):
        """Run a new spec, and say how often `setup` ran."""
        self.specs += 1
        name = f"s{self.specs}"
        self.repo.write("tracker.toml", f"[run]\nsetup = '{setup}'\ncopy = {[*copy]}\n")
        self.repo.spec({f"{name}-{n}": [] for n in range(width)}, name)
        self.calls.write_text("")
        options = "--worker", worker, "--gate", gate
        self.repo.tracker("run", name, *options, code=code)
        return len(self.calls.read_text().split())

    def go_offline(self):
        self.calls.with_suffix(".offline").touch()


@pytest.fixture
def app(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    repo.write("install.sh", INSTALL)
    repo.write("package.json", "{}\n")
    repo.write(".gitignore", "deps/\n")
    return App(repo, tmp_path / "calls")


def test_a_wider_run_of_another_spec_and_its_merge_need_no_setup(app):
    assert app.run()
    app.go_offline()
    assert app.run(width=4, worker=f"{GATE} && {TOUCH}") == 0
    app.repo.write("more.txt", "The base has moved, so the merge is gated.\n")
    app.repo.commit()
    app.repo.tracker("merge", "s2")
    assert app.calls.read_text() == ""


def test_manifests_that_a_ticket_changed_are_prepared_for_too(app):
    app.run(worker="echo '{ }' > package.json", code=None)
    app.repo.tracker("merge", "s1")
    app.go_offline()
    assert app.run() == 0


def test_nothing_that_a_worker_or_a_gate_left_is_handed_on(app):
    gate = f"{GATE} && test ! -e deps/by-worker"
    app.run(worker=f"touch deps/by-worker; {TOUCH}", gate=f"{gate} && touch deps/by-gate")
    assert app.run(gate=f"{gate} && test ! -e deps/by-gate") == 0


@pytest.mark.parametrize("path", ["package.json", "install.sh", "needs/base.txt", "Makefile"])
def test_a_change_to_what_setup_reads_runs_it_again(app, path):
    for name, text in {
        "needs/dev.txt": "-r base.txt",
        "needs/base.txt": "",
        "Makefile": "",
    }.items():
        app.repo.write(name, text)
    setup = ": make needs/dev.txt; sh install.sh"
    app.run(setup=setup)
    app.repo.write(path, app.repo.read(path) + "\n")
    assert app.run(setup=setup)


def test_a_ticket_that_changes_what_setup_reads_is_gated_on_a_new_install(app):
    app.repo.write("needs.txt", "six\n")
    setup, gate = "sh install.sh; cp needs.txt deps", "grep six deps/needs.txt"
    app.run(setup=setup, gate=gate)
    app.run(setup=setup, gate=gate, worker="date > needs.txt", code=1)


def test_a_setup_that_writes_to_a_copied_file_always_runs(app):
    app.repo.write(".gitignore", "deps/\n.env\n")
    app.repo.write(".env", "A=1\n")
    app.run(setup="sh install.sh; echo B=2 >> .env", copy=[".env"], gate="grep B= .env")
    assert not [*app.kept.glob("*")]


@pytest.mark.parametrize("harm", [lambda it: it.unlink(), lambda it: it.write_text("other")])
def test_a_harmed_copy_is_not_used(app, harm):
    app.run()
    harm(next(app.kept.glob("*/files/deps/installed")))
    assert app.run()
    assert app.run() == 0


@pytest.mark.parametrize("more", ["echo $TRACKER_SLOT", "(setsid sleep 5 >/dev/null 2>&1 &)"])
def test_a_setup_that_reaches_outside_its_worktree_always_runs(app, more):
    if "setsid" in more and not shutil.which("setsid"):
        pytest.skip("there is no setsid")
    app.run(setup=f"{more}; sleep 0.1; sh install.sh")
    assert not [*app.kept.glob("*")]


def test_the_oldest_go_and_clean_frees_the_rest(app):
    for number in range(prepared.MOST):
        (app.kept / f"old-{number}").mkdir(parents=True)
    app.run()
    assert len([*app.kept.iterdir()]) == prepared.MOST
    assert app.repo.json("clean")["prepared"] == prepared.MOST
    assert app.run()


def test_a_first_run_installs_once_however_wide_it_is(app):
    assert app.run(width=5, setup="sleep 0.2; sh install.sh") == 1


def test_a_change_to_a_copied_file_runs_setup_again(app):
    app.repo.write(".gitignore", "deps/\n.env\n")
    for value in ("1", "2"):
        app.repo.write(".env", f"A={value}\n")
        assert app.run(copy=[".env"])


def test_a_copy_never_replaces_what_git_now_tracks(app):
    app.run()
    app.repo.write("deps/ours", "")
    app.repo.git("add", "-f", "deps/ours")
    assert app.run(gate="test -e deps/ours")


def test_what_a_failed_setup_made_is_not_kept(app):
    app.run(setup="sh install.sh; exit 1", code=1)
    assert not [*app.kept.glob("*")]


def test_what_setup_made_after_a_worker_is_not_kept(app):
    app.repo.write("tracker.toml", '[run]\nsetup = "sh install.sh"\n')
    app.repo.spec({"a": [], "b": ["a"]})
    worker = "touch deps/by-worker; echo $TRACKER_TICKET > package.json"
    app.repo.tracker("run", "--worker", worker, "--gate", "", "-j", 1)
    assert len([*app.kept.glob("*/files/deps")]) == 1
