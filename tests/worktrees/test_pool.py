"""Worktrees: where they lie, what they carry from one ticket to the next, `setup` and `copy`."""

from pathlib import Path

from sandbox import TOUCH, Repo
from tracker import folders
from tracker.project import Project
from tracker.worktrees import shared_files

BRANCH = "integration/app"
CHAIN = {"01": [], "02": ["01"], "03": ["02"]}


def test_a_reused_worktree_carries_nothing_but_ignored_files(repo, tmp_path, home):
    repo.write(".gitignore", "cache\n")
    repo.spec({"01": [], "02": []})
    worker = f"""pwd >> {tmp_path}/folders
        if [ $TRACKER_TICKET = app/01 ]; then touch cache litter; echo x > README.md; exit 1; fi
        test -f cache && test -z "$(git status --porcelain)" && test ! -f litter && {TOUCH}"""

    report = repo.json("run", "--worker", worker, "-j", 1, "--attempts", 1, code=1)

    (folder,) = set((tmp_path / "folders").read_text().split())
    assert report["landed"] == ["app/02"] and Path(folder).is_relative_to(home / ".local/state")


def test_setup_runs_again_only_when_a_manifest_changed(repo, tmp_path):
    repo.write("package.json", "one\n")
    repo.write(
        "tracker.toml", f'[run]\nsetup = "cat package.json | tee -a {tmp_path}/setups > built"'
    )
    repo.spec(CHAIN)
    worker = f"""cmp built package.json && {TOUCH} &&
        [ $TRACKER_TICKET != app/02 ] || echo two > package.json"""

    repo.tracker("run", "--worker", worker, "--gate", "cmp built package.json")

    assert (tmp_path / "setups").read_text().split() == ["one", "two"]
    assert "built" not in repo.git("ls-tree", "--name-only", BRANCH)


def test_a_failing_setup_uses_no_attempt_and_starts_no_worker(repo, tmp_path):
    repo.write("tracker.toml", f'[run]\nsetup = "test -f {tmp_path}/mended"')
    repo.spec({"01": []})

    report = repo.json("run", "--worker", TOUCH, "--attempts", 1, code=1)

    assert "`setup` exited with 1" in report["unfinished"][0]["reason"]
    (tmp_path / "mended").touch()
    assert repo.json("run", "--worker", TOUCH, "--attempts", 1)["landed"] == ["app/01"]


def test_copied_files_reach_workers_and_gates_afresh_and_never_land(repo):
    repo.write(".gitignore", ".env\nfixtures/*.db\n")
    repo.write("fixtures/tracked.txt", "committed")
    repo.write("tracker.toml", '[run]\ncopy = [".env", "fixtures", "local.cfg", "absent"]')
    repo.spec(CHAIN)
    for path in (".env", "fixtures/big.db", "local.cfg", "fixtures/tracked.txt"):
        repo.write(path, "private")
    sees = "grep -q private .env && test -f fixtures/big.db -a -f local.cfg"

    repo.tracker("run", "--worker", f"{sees} && echo > .env && {TOUCH}", "--gate", sees)

    changed = repo.git("diff", "--name-only", "main", BRANCH, ":!tickets").split()
    assert changed == ["01.txt", "02.txt", "03.txt"] and repo.read(".env") == "private"


def test_submodules_keep_their_commits_through_landings(repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    old, new = library.git("rev-parse", "HEAD"), library.commit("Newer")
    repo.git("config", "--global", "protocol.file.allow", "always")
    repo.git("submodule", "-q", "add", library.path, "lib")
    repo.git("-C", "lib", "checkout", "-q", old)
    repo.write("tracker.toml", '[run]\nsetup = "git submodule -q update --init"')
    repo.spec(CHAIN)
    worker = f"""test -f lib/README.md && {TOUCH} &&
        [ $TRACKER_TICKET != app/02 ] || git -C lib checkout -q {new}"""

    repo.tracker("run", "--worker", worker, "--gate", "test -f lib/README.md")

    assert repo.git("rev-parse", f"{BRANCH}~2:lib", f"{BRANCH}:lib").split() == [old, new]
    assert len(repo.git("worktree", "list").splitlines()) == 1


def test_a_shallow_clone_works(repo, tmp_path):
    repo.spec({"01": [], "02": [], "03": ["01", "02"]})
    repo.git("clone", "-q", "--depth=1", f"file://{repo.path}", tmp_path / "shallow")
    shallow = Repo(tmp_path / "shallow")

    assert len(shallow.json("run", "--worker", TOUCH)["landed"]) == 3
    shallow.git("fsck", "--strict")


def test_a_run_works_from_a_subfolder_of_a_linked_worktree(repo, tmp_path):
    repo.spec(CHAIN)
    linked = repo.worktree(tmp_path / "linked")

    assert len(linked.json("run", "--worker", TOUCH, cwd="tickets/app")["landed"]) == 3
    assert set(repo.statuses().values()) == {"complete"}


def test_idle_slots_set_up_ahead_of_need_and_no_more_than_is_needed(repo, tmp_path):
    (setups := tmp_path / "setups").touch()
    repo.write("tracker.toml", f'[run]\nsetup = "echo >> {setups}"')
    repo.spec({"01": [], **{key: ["01"] for key in ("02", "03", "04", "05", "06", "07")}})
    # Three for workers and one for the gate, while only the first ticket is under way.
    worker = f"until [ $(wc -l < {setups}) -ge 4 ]; do sleep 0.02; done; {TOUCH}"
    gate = "sleep 0.2; ! ls 03.txt"

    done = repo.tracker("run", "--worker", worker, "--gate", gate, "-j", 3, "--attempts", 1, code=1)

    assert len(setups.read_text()) == done.err.count("setup took") <= 7


def test_a_shared_hook_that_is_caught_half_written_is_still_put_back(repo):
    repository = Project(repo.path).repository
    hook = repo.write(".git/hooks/pre-commit", "#!/bin/sh\nexec ./lint\n")
    shared_files.mend(repository)
    for text in ("", f"exec {folders.worktrees(repository)}/app/run-1/lint"):
        hook.write_text(text)
        shared_files.mend(repository)
    assert hook.read_text() == "#!/bin/sh\nexec ./lint\n"
