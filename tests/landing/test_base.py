"""The base moves: `behind`, `--update`, and `merge`."""

import pytest

from sandbox import TOUCH, finish, until, wait_for

BRANCH = "integration/app"
# Each side passes alone.
GATE = "! ls a.txt || ! ls clash"


@pytest.fixture
def repo(repo):
    repo.spec({"a": []})
    repo.tracker("run", "--worker", TOUCH, "--gate", GATE)
    return repo


def follow(repo, command):
    done = repo.run(["sh", "-c", command])
    assert done.code == 0, done


def commit(repo, path, text=""):
    repo.write(path, text)
    return repo.commit()


def state(repo):
    return (
        repo.git("rev-parse", "main", BRANCH),
        repo.git("status", "--porcelain"),
        repo.git("diff"),
    )


@pytest.mark.parametrize("flag", ["--update", "--base=main"])
def test_an_update_brings_the_base_in_through_the_gate_with_no_worker(repo, tmp_path, flag):
    repo.ticket("app/old", status="complete")
    commit(repo, "one")
    main = commit(repo, "two")
    assert repo.json("status")["behind"] == repo.json("run")["behind"] == 2
    repo.ticket("app/b")

    worker = f"ls two && {TOUCH}"
    report = repo.json("run", flag, "--worker", worker, "--gate", f"ls >> {tmp_path}/gated")

    assert (report["behind"], report["landed"]) == (0, ["app/b"])
    assert repo.git("rev-parse", f"{BRANCH}~^2") == main
    assert (tmp_path / "gated").read_text().count("two") == 2
    assert "status: complete" in repo.git("show", f"{BRANCH}:tickets/app/old.md")
    assert repo.git("branch", "--list", "ticket/*") == "" and repo.json("run", flag)["done"]


@pytest.mark.parametrize(
    ("path", "mend", "step"),
    [("a.txt", "echo both > a.txt", "resolve"), ("clash", "rm clash", "update")],
)
def test_a_worker_gets_an_update_that_conflicts_or_fails_the_gate(repo, path, mend, step):
    commit(repo, path, "Ours.\n")
    before = state(repo)
    code = repo.error("merge", "--gate", GATE)["code"]
    assert (code, state(repo)) == ("conflict" if step == "resolve" else "gate-failed", before)
    worker = f'[ "$TRACKER_STEP" = {step} ] && {mend}'

    done = repo.tracker("run", "--update", "--worker", worker, "--gate", GATE)

    follow(repo, done.out.rpartition("Next: ")[2])
    assert repo.git("rev-parse", "main") == repo.git("rev-parse", BRANCH)


def test_an_update_that_nobody_mends_is_no_finished_run(repo):
    commit(repo, "clash")
    before = state(repo)

    report = repo.json("run", "--update", "--worker", "true", "--gate", GATE, code=1)

    assert report["failed"] == ["app/.update"] and state(repo) == before


def test_merge_gates_the_merged_tree_and_only_then_moves_the_base(repo, tmp_path):
    old = commit(repo, "one")

    merged = repo.json("merge", "--gate", f"ls one a.txt && git rev-parse main > {tmp_path}/main")

    assert (merged["branch"], merged["base"]) == (BRANCH, "main")
    assert merged["commit"] == repo.git("rev-parse", "HEAD") != old
    assert (tmp_path / "main").read_text().strip() == old and repo.read("a.txt") == "app/a\n"
    assert repo.json("merge")["result"] == "already-merged"
    assert len(repo.git("worktree", "list").splitlines()) == 1


def test_a_commit_during_the_gate_is_merged_and_gated_too(repo, tmp_path):
    meanwhile = f"(git -C {repo.path} mv README.md MORE.md; git -C {repo.path} commit -qm More)"

    repo.tracker("merge", "--gate", f"! mkdir {tmp_path}/once || {meanwhile}; echo >> {tmp_path}/n")

    assert (tmp_path / "n").read_text() == "\n\n" and "More" in repo.git("log", "main")


def test_merge_moves_a_base_that_is_not_checked_out(repo):
    repo.git("switch", "-qc", "elsewhere")

    repo.tracker("merge")

    assert repo.git("rev-parse", "main") == repo.git("rev-parse", BRANCH)
    assert not (repo.path / "a.txt").exists()


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_late_ticket_and_notes_never_conflict(repo, is_committed):
    late = repo.ticket("app/late")
    repo.commit()
    repo.tracker("run", "--worker", TOUCH)
    for key in ("a", "late"):
        repo.tracker("note", key, "Seen by a person.")
        repo.tracker("set", key, "priority=1")
    if is_committed:
        repo.commit()

    repo.tracker("merge")

    for path in ("tickets/app/a.md", late):
        assert all(it in repo.read(path) for it in ("status: complete", "Seen by", "priority: 1"))
        assert ("Seen by" in repo.git("show", f"HEAD:{path}")) == is_committed


def test_uncommitted_edits_are_kept_or_stop_it_before_anything_changes(repo):
    commit(repo, "long", "\n".join("abcdefghi"))
    repo.ticket("app/b")
    repo.tracker("run", "--update", "--worker", "sed -i s/a/A/ long")
    repo.write("long", "\n".join("xbcdefghi"))
    repo.write("README.md", "Mine.\n")
    before = state(repo)
    assert repo.error("merge")["code"] == "checkout-in-the-way" and state(repo) == before

    repo.write("long", "\n".join("abcdefghI"))
    repo.tracker("merge")

    assert (repo.read("long"), repo.read("README.md")) == ("\n".join("AbcdefghI"), "Mine.\n")
    assert repo.git("show", "HEAD:long") == "\n".join("Abcdefghi")


def test_an_unfinished_spec_needs_force(repo):
    repo.ticket("app/b")

    error = repo.error("merge", code=3)

    assert error["code"] == "unfinished" and not (repo.path / "a.txt").exists()
    follow(repo, error["hint"].split("`")[-2])
    assert (repo.path / "a.txt").exists()


def test_the_hint_of_a_refused_merge_finishes_a_ticket_that_failed(repo, tmp_path):
    repo.ticket("app/b")
    worker = f"test -e {tmp_path}/mended && touch b.txt"
    repo.tracker("run", "--worker", worker, "--attempts", "1", code=1)
    (tmp_path / "mended").touch()

    follow(repo, repo.error("merge", code=3)["hint"].split("`")[1])

    assert repo.statuses()["app/b"] == "complete"


def test_merge_uses_the_gate_of_the_last_run(repo):
    commit(repo, "clash")

    assert repo.error("merge")["code"] == "gate-failed"


def test_what_an_update_s_worker_did_is_checked_for_concerns(repo):
    commit(repo, "clash")
    commit(repo, ".github/workflows/ci.yml", "on: push\n")

    worker = "rm clash; echo '[run]\ngate = \"true\"' > tracker.toml"
    report = repo.json("run", "--update", "--worker", worker, "--gate", GATE, code=1)

    assert [it["path"] for it in report["concerns"]["app/.update"]] == ["tracker.toml"]
    assert "tracker.toml" in repo.tracker("diff", "app/.update").out
    assert repo.error("merge", code=3)["code"] == "concerns"
    repo.tracker("accept", "app/.update")
    repo.tracker("merge")


def test_work_that_is_reverted_during_the_gate_is_not_merged(repo, tmp_path):
    main = repo.git("rev-parse", "main")
    merging = repo.start("merge", "--gate", f"touch {tmp_path}/began; {until(tmp_path / 'go')}")
    wait_for((tmp_path / "began").exists)

    repo.tracker("reopen", "a")
    (tmp_path / "go").touch()

    assert finish(merging).code == 3 and repo.git("rev-parse", "main") == main


def test_a_version_that_only_the_index_has_is_not_lost(repo):
    repo.tracker("note", "a", "Staged.")
    repo.git("add", "-A")
    repo.tracker("note", "a", "Not staged.")
    before = state(repo)

    assert repo.error("merge")["code"] == "checkout-in-the-way" and state(repo) == before


def test_a_ticket_that_lands_again_after_a_revert_leaves_no_edit_behind(repo):
    repo.tracker("merge")
    repo.tracker("revert", "a", "--reason", "Again.")
    repo.tracker("run", "--worker", TOUCH)

    repo.tracker("merge")

    assert repo.git("status", "--porcelain") == ""
