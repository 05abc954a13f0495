"""A run gets to its end in each kind of repository, and respects what is special about it."""

import os
import shutil

import pytest

import kinds
from sandbox import TOUCH, Repo

BRANCH = "integration/app"
CHAIN = {"01": [], "02": ["01"]}


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not on PATH")


@pytest.fixture
def reftable(monkeypatch):
    if not (folder := kinds.newer_git()):
        pytest.skip("no git with reftable is on PATH or in NEWER_GIT")
    monkeypatch.setenv("PATH", folder, prepend=os.pathsep)


def changed(repo):
    return repo.git("diff", "--name-only", "main", BRANCH, "--", ":!tickets").split()


@pytest.mark.parametrize("kind", ["sha256", "reftable", "partial", "filtered"])
def test_a_spec_with_a_conflict_runs_to_its_end_and_is_merged(repo, request, kind):
    if kind == "reftable":
        request.getfixturevalue("reftable")
    repo.spec({"01": [], "02": [], "03": ["01", "02"]})
    getattr(kinds, kind)(repo)
    worker = f"{TOUCH}; echo $TRACKER_TICKET > shared"

    assert len(repo.json("run", "--worker", worker, "--gate", "test -f shared")["landed"]) == 3

    repo.git("merge", "-q", BRANCH)
    assert "status: complete" in repo.read("tickets/app/03.md")
    assert repo.git("status", "--porcelain") == repo.git("branch", "--list", "ticket/*") == ""
    assert "tracker: app: start" in repo.git("reflog", BRANCH)
    repo.git("fsck", "--strict")
    repo.tracker("doctor")


def test_in_a_reftable_the_checked_out_integration_branch_brings_its_files(repo, reftable):
    repo.spec(CHAIN)
    kinds.reftable(repo).git("switch", "-qc", BRANCH)

    repo.tracker("run", "--worker", TOUCH)

    assert repo.read("02.txt") == "app/02\n" and repo.git("status", "--porcelain") == ""


def test_settings_with_units_are_no_obstacle(repo):
    repo.spec({"01": []})
    repo.git("config", "pack.windowMemory", "100m")

    assert repo.json("run", "--worker", TOUCH)["landed"] == ["app/01"]


def test_in_a_sparse_checkout_the_gate_sees_every_file_and_every_file_lands(repo):
    repo.spec({"01": [], "02": []})
    kinds.sparse(repo)
    worker = "if [ $TRACKER_TICKET = app/01 ]; then mkdir new; touch new/a; else touch far/bad; fi"

    report = repo.json("run", "--worker", worker, "--gate", "! ls far/bad", "--attempts", 1, code=1)

    assert (report["failed"], changed(repo)) == (["app/02"], ["new/a"])
    assert not (repo.path / "far").exists()


def test_the_gate_of_a_ticket_in_a_sparse_checkout_sees_every_file_too(repo):
    repo.ticket("app/01", worktree="false")
    kinds.sparse(repo)

    repo.tracker("run", "--in-checkout", "--worker", TOUCH, "--gate", "test -f far/away.txt")


@pytest.mark.parametrize("worker", ["true", "touch *.*", "touch *.*; git commit -qam Nothing"])
def test_line_ends_that_are_older_than_their_attributes_are_no_work(repo, worker):
    repo.spec({"01": []})
    kinds.old_line_ends(repo)

    report = repo.json("run", "--worker", worker, "--attempts", 1, code=1)

    assert "changed nothing" in report["unfinished"][0]["reason"]


def test_such_a_file_lands_only_if_it_was_edited(repo):
    repo.spec({"01": []})
    kinds.old_line_ends(repo)

    repo.tracker("run", "--worker", "touch *.*; echo three >> dos.txt")

    assert changed(repo) == ["dos.txt"]


def test_a_filtered_ticket_is_never_stored_in_the_clear(repo):
    repo.spec(CHAIN)
    kinds.filtered(repo)
    worker = f"{TOUCH}; echo A note. >> tickets/app/02.md; sed -i s/not-started/done/ tickets/*/02*"

    repo.tracker("run", "--worker", worker)
    repo.tracker("reopen", "02")

    assert "fgnghf: pbzcyrgr" in repo.git("show", f"{BRANCH}:tickets/app/01.md")
    plain = repo.git("cat-file", "--filters", f"{BRANCH}:tickets/app/02.md")
    assert "status: not-started" in plain and plain.count("A note.") == 2


def test_the_hooks_close_a_filtered_ticket(repo):
    repo.spec(CHAIN)
    kinds.filtered(repo).tracker("hooks", "install")

    repo.commit("Build it\n\nCloses app/01")

    assert "fgnghf: pbzcyrgr" in repo.git("show", "HEAD:tickets/app/01.md")
    assert "tickets" not in repo.git("status", "--porcelain")


@needs("git-crypt")
def test_tickets_under_git_crypt(repo):
    repo.git("crypt", "init")
    repo.write(".gitattributes", "tickets/** filter=git-crypt diff=git-crypt\n")
    repo.spec(CHAIN)

    repo.tracker("run", "--worker", f"grep -q Build tickets/app/01.md && {TOUCH}")

    assert "GITCRYPT" in repo.git("cat-file", "blob", f"{BRANCH}:tickets/app/02.md")
    assert "status: complete" in repo.git("cat-file", "--filters", f"{BRANCH}:tickets/app/02.md")


def test_workers_and_gates_have_the_checkout_s_submodules_with_no_origin(repo, tmp_path):
    repo.spec(CHAIN)
    kinds.submodules(repo)
    has = "test -f lib/README.md -a -f lib/inner/README.md"

    repo.tracker("run", "--worker", f"{has} && {TOUCH}; pwd >> {tmp_path}/places", "--gate", has)

    assert changed(repo) == ["01.txt", "02.txt"] and repo.git("status", "--porcelain") == ""
    assert len(set((tmp_path / "places").read_text().split())) == 1


def test_a_worker_may_move_a_submodule_to_a_commit_that_the_checkout_has(repo):
    repo.spec({**CHAIN, "03": ["02"]})
    kinds.submodules(repo)
    older = repo.git("-C", "lib/inner", "rev-parse", "HEAD")
    library = Repo(repo.path / "lib")
    library.git("switch", "-qc", "next")
    library.write("new", older)
    newer = library.commit()
    library.git("switch", "-q", "--detach", "HEAD^")
    move = f"if [ $TRACKER_TICKET = app/01 ]; then git -C lib checkout -q {newer}; fi"

    repo.tracker("run", "--worker", f"{move}; ls lib/new && {TOUCH}", "--gate", "ls lib/new")

    assert repo.git("rev-parse", f"{BRANCH}:lib") == newer


@pytest.mark.parametrize("folder", ["absent", "lib", "lib/inner"])
def test_what_is_written_inside_a_submodule_is_kept_and_named(repo, folder):
    repo.spec({"01": []})
    kinds.submodules(repo)

    report = repo.json("run", "--worker", f"{TOUCH}; touch {folder}/x", "--attempts", 1, code=1)

    assert os.path.exists(f"{report['kept'][0]}/{folder}/x")


@pytest.fixture
def gpg(repo, tmp_path_factory, monkeypatch):
    # The path of its agent's socket must be short.
    monkeypatch.setenv("GNUPGHOME", str(tmp_path_factory.mktemp("gpg")))
    key = ("--quick-generate-key", "Test <test@example.invalid>", "ed25519")
    assert repo.run(["gpg", "--batch", "--passphrase", "", *key]).code == 0
    repo.git("config", "commit.gpgSign", "yes")
    yield
    repo.run(["gpgconf", "--kill", "all"])


@pytest.mark.parametrize("signer", [pytest.param(s, marks=needs(s)) for s in ("gpg", "ssh-keygen")])
def test_every_commit_that_reaches_a_branch_is_signed(repo, request, signer):
    repo.spec({"01": [], "02": [], "03": ["01", "02"]})
    request.getfixturevalue("gpg") if signer == "gpg" else kinds.signed(repo)

    repo.tracker("run", "--worker", "echo $TRACKER_TICKET > shared")
    repo.tracker("reopen", "03")

    verdicts = repo.git("log", "--format=%G?", f"main..{BRANCH}").split()
    assert verdicts == ["G"] * 4


def test_a_signer_that_cannot_work_is_found_before_any_worker(repo, tmp_path):
    repo.spec({"01": []})
    repo.git("config", "commit.gpgSign", "true")
    repo.git("config", "gpg.program", "false")

    error = repo.error("run", "--worker", f"touch {tmp_path}/ran")

    assert error["code"] == "cannot-sign" and not (tmp_path / "ran").exists()
    assert repo.git("branch", "--list", BRANCH) == ""
    assert "cannot sign" in repo.tracker("doctor", code=1).out


def test_the_gate_sees_a_submodule_s_commit_that_only_the_worker_fetched(repo, tmp_path):
    repo.spec({"01": []})
    kinds.submodules(repo)
    repo.git("clone", "-q", "lib", tmp_path / "upstream")
    Repo(tmp_path / "upstream").write("new", "")
    Repo(tmp_path / "upstream").commit()
    pull = f"cd lib; git fetch -q {tmp_path}/upstream HEAD:refs/remotes/up; git checkout -q up"

    repo.tracker("run", "--worker", pull, "--gate", "ls lib/new", "--attempts", 1)


def test_in_a_submodule_a_tagged_commit_is_work_and_ignored_litter_is_not(repo):
    repo.write(".gitignore", "*.pyc\n")
    repo.spec({"01": [], "02": []})
    kinds.submodules(repo)
    tag = "cd lib; git commit -q --allow-empty -m Mine; git tag v2"
    worker = f"{TOUCH}; touch lib/a.pyc absent/b.pyc; [ $TRACKER_TICKET = app/01 ] || {{ {tag}; }}"

    report = repo.json("run", "--worker", worker, "--attempts", 1, code=1)

    assert (report["landed"], len(report["kept"])) == (["app/01"], 1)
