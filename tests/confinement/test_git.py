"""Git and `tracker finish` work in the sandbox, and no work is lost there."""

import os
import shutil

import pytest

import kinds
from sandbox import TOUCH, Repo
from tracker.git.repository import Repository
from tracker.git.worktrees import Worktree
from tracker.sandbox import worker_commits

BRANCH = "integration/app"
COMMIT = "git add .; git commit -qm Mine"


def run(repo, worker, *args, code=0):
    return repo.json("run", "--sandbox", "--worker", worker, "--attempts", 1, *args, code=code)


@pytest.mark.parametrize("kind", kinds.KINDS, ids=lambda kind: kind.__name__)
def test_a_workers_commits_land_in_every_kind_of_repository(repo, monkeypatch, kind):
    if kind is kinds.reftable:
        newer = kinds.newer_git() or pytest.skip("this needs git 2.45")
        monkeypatch.setenv("PATH", f"{newer}:{os.environ['PATH']}")
    kind(repo).spec({"01": []})
    worker = f"""set -e; {TOUCH}; git add 01.txt; git diff --cached | grep app/01
        git commit -qm Mine; git log --oneline main | grep Start
        echo more >> README.md; git stash; git stash pop
        tracker finish --result complete --note Done."""

    run(repo, worker, "--gate", "git log -1 && grep more README.md")

    assert repo.git("diff", "--name-only", "main", BRANCH, ":!tickets") == "01.txt\nREADME.md"
    assert repo.git("log", "--format=%G?", "--grep=^Mine", "--all") == "NG"[kind is kinds.signed]
    assert repo.json("log", "01")["attempts"][0]["note"] == "Done."


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="this needs git-lfs")
def test_large_files_are_read_and_committed_there(repo):
    repo.git("lfs", "install")
    repo.git("lfs", "track", "*.bin")
    repo.write("old.bin", "old\n")
    repo.spec({"01": []})
    worker = "rm old.bin; git checkout old.bin && (cat old.bin; echo new) > new.bin"

    run(repo, f"{worker} && git add . && git commit -qm Mine")

    repo.tracker("merge")
    assert repo.read("new.bin") == "old\nnew\n" and "oid" in repo.git("show", "main:new.bin")


def test_a_conflict_is_resolved_and_committed_there(repo):
    repo.spec({"01": [], "02": []})
    worker = """echo $TRACKER_TICKET > shared
        [ "$TRACKER_STEP" != resolve ] || { echo both > shared; git commit -qam Resolved; }"""

    run(repo, worker, "--attempts", 2)

    assert repo.git("show", f"{BRANCH}:shared") == "both"
    assert repo.git("log", "--merges", "--format=%s", "--grep=Resolved", "--all") == "Resolved"


@pytest.mark.parametrize(
    ("act", "lands"),
    [
        ("git switch -qc other; git commit -qm Mine", True),
        (f"git switch -q {BRANCH}; git commit -qm Mine", True),
        ("git commit -qm Mine; git gc -q", True),
        ("git commit -qm Mine; git sparse-checkout set --no-cone /nothing", True),
        ("git switch -qc other; git commit -qm Mine; git switch -q -", False),
        ("git commit -qm Mine; git reset -q --hard HEAD~", False),
        ("git stash -q", False),
        (f"git rm -qf 01.txt; git worktree add -d /tmp/w; cd /tmp/w; {TOUCH}; {COMMIT}", False),
    ],
)
def test_careless_git_loses_nothing(repo, act, lands):
    repo.spec({"01": []})

    report = run(repo, f"{TOUCH}; git add .; {act}", code=0 if lands else 1)

    (place,) = [BRANCH] if lands else report["kept"]
    assert repo.git("show", f"{place}:01.txt") == "app/01"
    assert repo.git("show", f"{place}:README.md") and not repo.git("stash", "list")


def test_a_link_to_a_secret_is_not_read_for_the_worker(repo, home):
    (home / ".netrc").write_text('{"cost": 7}')
    repo.spec({"01": []})

    report = run(repo, f"ln -s ~/.netrc $TRACKER_USAGE; {TOUCH}")

    assert report["usage"]["cost"] is None


def test_hooks_run_there_and_those_installed_there_stay_there(repo):
    repo.write("check", "#!/bin/sh\necho yours >> hooks\n").chmod(0o755)
    repo.spec({"01": []})
    (repo.path / ".git/hooks/pre-commit").symlink_to("../../check")
    worker = """set -e; hook=$(git rev-parse --git-path hooks/post-commit)
        echo 'echo mine >> hooks' > $hook; chmod +x $hook; git commit --allow-empty -m Mine"""

    run(repo, worker)

    assert repo.git("show", f"{BRANCH}:hooks").split() == ["yours", "mine"]
    assert not (repo.path / ".git/hooks/post-commit").exists()


def test_a_worktree_inside_the_worktree_does_not_land_as_files(repo):
    repo.spec({"01": []})

    report = run(repo, f"git worktree add -d inner; cd inner; {TOUCH}", code=1)

    (kept,) = report["kept"]
    assert Repo(kept).read("inner/01.txt") == "app/01\n"


def test_a_clone_that_setup_made_keeps_its_submodules(repo, home):
    Repo.create(home / "part")
    library, allowed = Repo.create(home / "library"), "protocol.file.allow=always"
    library.git("-c", allowed, "submodule", "add", "../part")
    library.commit()
    repo.write(".gitignore", "library\n")
    repo.write("tracker.toml", f'[run]\nsetup = "git -c {allowed} clone --recursive ~/library"')
    repo.spec({"01": []})

    run(repo, "git -C library/part log --format=%s > seen")

    assert repo.git("show", f"{BRANCH}:seen") == "Start"


@pytest.mark.parametrize(
    ("act", "flags"),
    [
        ("git rebase --exec false HEAD~2", []),
        ("git rebase --exec false HEAD~2", ["--sandbox"]),
        (f"git switch -d HEAD~; echo x > b; {COMMIT}; git switch -; git merge HEAD@{{1}}", []),
    ],
)
def test_half_a_rebase_or_merge_does_not_pass_for_the_work(repo, act, flags):
    repo.spec({"01": []})
    worker = f"touch a; {COMMIT}; echo b > b; {COMMIT}; {act}; touch c"

    report = repo.json("run", "--worker", worker, "--attempts", 1, *flags, code=1)

    assert "half-done" in report["unfinished"][0]["reason"]
    assert repo.git("diff", "--name-only", "main", "ticket/app/01") == "a\nb"


@pytest.mark.parametrize(("path", "is_taken"), [("BB/x", True), ("../x", False)])
def test_an_index_is_taken_unless_it_names_a_path_outside(repo, tmp_path, path, is_taken):
    repo.write("AA/x", "")
    repo.commit()
    index = tmp_path / "index"
    index.write_bytes((repo.path / ".git/index").read_bytes().replace(b"AA/x", path.encode()))

    worker_commits._take_index(
        Repository(repo.path), Worktree(repo.path, repo.path / ".git"), index
    )

    assert (path in repo.git("ls-files").split()) == is_taken


def test_a_repository_that_a_worker_left_has_no_hooks_and_names_no_program(repo):
    repo.spec({"01": []})
    worker = f"""git init -q inner; cd inner; {TOUCH}; git config core.fsmonitor ./watch
        mkdir -p .git/hooks; touch .git/hooks/post-index-change"""

    inner = Repo(run(repo, worker, code=1)["kept"][0]).path / "inner/.git"

    assert not (inner / "hooks").exists() and "watch" not in (inner / "config").read_text()
