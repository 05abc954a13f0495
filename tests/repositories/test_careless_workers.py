"""Whatever a worker does with git, no work is lost and nothing passes for done that is not."""

import shutil

import pytest

from sandbox import TOUCH, Repo, finish, until, wait_for

BRANCH = "integration/app"
CHAIN = {"01": [], "02": ["01"]}
COMMIT = "git add -A; git commit -qm Mine"


def files(repo, revision=BRANCH):
    return set(repo.git("ls-tree", "--name-only", revision).split()) - {"tickets", "README.md"}


def stash_an_edit(repo):
    repo.write("README.md", "A person's own edit.\n")
    repo.git("stash", "push", "-qm", "Precious")
    return repo.git("stash", "list", "--format=%H %gs")


def test_the_commit_of_a_worker_s_changes_names_its_ticket_and_closes_none(repo):
    repo.ticket("app/01", title="A dialog that closes app/02")
    repo.ticket("app/02")
    repo.commit()
    repo.tracker("run", "--worker", f"{TOUCH}; exit 1", "--attempts", 1, code=1)

    subject = repo.git("log", "-1", "--format=%s", "ticket/app/01")
    repo.git("switch", "-q", BRANCH)
    repo.git("merge", "-q", "--no-ff", "--no-edit", "ticket/app/01")

    assert subject == "Work on app/01: A dialog that closes app/02"
    assert repo.statuses() == {"app/01": "complete", "app/02": "failed"}


def test_two_workers_that_stash_at_once_each_get_their_own_work_back(repo, tmp_path):
    repo.spec({"01": [], "02": []})
    theirs, mark = stash_an_edit(repo), f"touch {tmp_path}/${{TRACKER_TICKET#*/}}"
    worker = f"""grep -q stash && {TOUCH} || exit; if [ $TRACKER_TICKET = app/01 ]
        then git stash -u; {mark}; {until(tmp_path / "02")}; git stash pop; touch {tmp_path}/popped
        else {until(tmp_path / "01")}; git stash -u; {mark}; {until(tmp_path / "popped")}
            git -C . stash pop 'stash@{{0}}'; fi"""

    repo.tracker(
        "run", "--worker", worker, "--attempts", 1, "--gate", "ls ${TRACKER_TICKET#*/}.txt"
    )

    assert repo.git("stash", "list", "--format=%H %gs") == theirs


@pytest.mark.parametrize("act", ["pop", "apply", "drop", "clear", "pop stash@{0}"])
def test_a_person_s_stash_is_out_of_a_worker_s_reach(repo, act):
    repo.spec({"01": []})
    theirs = stash_an_edit(repo)

    repo.tracker("run", "--worker", f"git stash; git stash {act}; {TOUCH}")

    assert repo.git("stash", "list", "--format=%H %gs") == theirs
    assert repo.git("show", f"{BRANCH}:README.md") == "A project."


def test_a_stash_that_another_git_took_is_put_back_and_does_not_land(repo):
    repo.spec({"01": []})
    theirs = stash_an_edit(repo)
    pop = f"[ $TRACKER_ATTEMPT = 2 ] || {{ {shutil.which('git')} stash pop; touch 1; {COMMIT}; }}"

    report = repo.json("run", "--worker", f"{pop}; {TOUCH}")

    assert repo.git("stash", "list", "--format=%H %gs") == theirs
    assert repo.git("show", f"{BRANCH}:README.md") == "A project."
    assert "1" in set().union(*(files(repo, ref) for ref in report["kept"]))


def test_work_that_is_left_in_the_stash_is_no_success_and_is_named(repo):
    repo.spec({"01": []})

    report = repo.json(
        "run", "--worker", f"touch half; git stash -u; {TOUCH}", "--attempts=1", code=1
    )

    (ref,) = report["kept"]
    assert ref in report["unfinished"][0]["reason"] and repo.git("stash", "list") == ""
    repo.git("stash", "apply", ref)
    assert (repo.path / "half").exists()


def test_a_repository_that_a_worker_makes_has_an_ordinary_stash(repo, tmp_path):
    repo.spec({"01": []})
    stash_an_edit(other := Repo.create(tmp_path / "other"))

    repo.tracker("run", "--worker", f"git -C {other.path} stash pop && {TOUCH}")

    assert other.read("README.md") == "A person's own edit.\n"


MOVES = {
    "merge": f"{TOUCH}; {COMMIT}; git switch -q {BRANCH}; git merge -q ticket/$TRACKER_TICKET",
    "true merge": f"{TOUCH}; {COMMIT}; git switch -q {BRANCH}; git merge --no-ff -m Merge @{{-1}}",
    "commit": f"git switch -q {BRANCH}; {TOUCH}; {COMMIT}; git switch -q -",
    "push": f"{TOUCH}; {COMMIT}; git push -q . HEAD:{BRANCH}",
    "forgery": f"{TOUCH}; git add -A; git commit -qm 'app/01: It' -m 'Closes-Ticket: app/01'; "
    f"git branch -f {BRANCH}",
}


@pytest.mark.parametrize("move", MOVES)
def test_a_worker_that_moves_the_integration_branch_still_faces_the_gate(repo, tmp_path, move):
    repo.spec(CHAIN)
    worker = f"echo $TRACKER_TICKET >> {tmp_path}/ran; {MOVES[move]}"

    report = repo.json("run", "--worker", worker, "--gate", "false", "--attempts", 2, code=1)

    assert repo.statuses() == {"app/01": "failed", "app/02": "not-started"}
    assert (tmp_path / "ran").read_text().split() == ["app/01"] * 2 and report["landed"] == []
    assert (files(repo), files(repo, "ticket/app/01")) == (set(), {"01.txt"})


def test_such_work_lands_as_usual_with_what_the_worker_did_afterwards(repo):
    repo.spec(CHAIN)

    repo.tracker("run", "--worker", f"{MOVES['merge']}; touch later", "--gate", "ls later")

    assert files(repo) == {"01.txt", "02.txt", "later"}
    assert len(repo.git("rev-list", "--first-parent", f"main..{BRANCH}").split()) == 2


def test_such_a_move_is_undone_after_a_kill_too(repo, tmp_path):
    repo.spec({"01": []})
    stop = "kill -STOP $PPID"
    run = repo.start(
        "run", "--worker", f"{stop}; {MOVES['merge']}; touch {tmp_path}/moved; sleep 99"
    )
    wait_for((tmp_path / "moved").exists)
    run.kill()
    finish(run)

    repo.tracker("run", "--worker", "true", "--gate", "false", "--attempts", 1, code=1)

    assert (files(repo), files(repo, "ticket/app/01")) == (set(), {"01.txt"})


def test_accept_gates_a_dispatched_worker_that_merged_itself(repo):
    repo.spec({"01": []})
    worktree = Repo(repo.json("dispatch", "01", "--worktree")["worktree"])
    worktree.run(["sh", "-c", MOVES["merge"]], env={"TRACKER_TICKET": "app/01"})

    assert repo.error("accept", "01", "--gate", "false")["code"] == "gate-failed"
    assert files(repo) == set()


@pytest.mark.parametrize(("gate", "code"), [("ls by-hand", 0), ("! ls by-hand", 1)])
def test_a_tip_that_a_person_moved_stays_but_must_pass_the_gate(repo, gate, code):
    repo.spec({"01": []})
    repo.tracker("run", "--worker", TOUCH)
    repo.git("switch", "-q", BRANCH)
    repo.write("by-hand", "")
    tip = repo.commit()

    report = repo.json("run", "--worker", "false", "--gate", gate, code=code)

    assert [left["ticket"] for left in report["unfinished"]] == ["app/.tip"] * code
    assert repo.git("rev-parse", BRANCH) == tip


def test_nothing_builds_on_running_work_that_a_person_merged_and_that_fails(repo, tmp_path):
    repo.spec(CHAIN)
    worker = f"{TOUCH}; {COMMIT}; echo $TRACKER_TICKET >> {tmp_path}/ran; sleep 99"
    run = repo.start("run", "--worker", worker, "--gate", "false")
    wait_for((tmp_path / "ran").exists)

    repo.worktree(tmp_path / "theirs", BRANCH).git("merge", "-q", "ticket/app/01")

    assert "on its tip the gate exited with 1" in finish(run).out and run.returncode == 1
    assert (tmp_path / "ran").read_text() == "app/01\n" and files(repo) == {"01.txt"}


@pytest.mark.parametrize(
    "act",
    [
        "git update-index --assume-unchanged README.md",
        "git update-index --skip-worktree README.md",
        "git sparse-checkout set --no-cone /*.txt",
        "git config extensions.worktreeConfig true; git config --worktree core.fileMode false",
        "git bisect start",
    ],
)
def test_the_next_ticket_gets_a_worktree_that_is_as_good_as_new(repo, act):
    repo.spec(CHAIN)
    second = "! git bisect log && echo more >> README.md && chmod +x README.md"

    repo.tracker("run", "--worker", f"if ls 01.txt; then {second}; else {TOUCH}; {act}; fi")

    assert repo.git("show", f"{BRANCH}:README.md") == "A project.\nmore"
    assert repo.git("ls-tree", BRANCH, "README.md").startswith("100755")


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_its_own_worker_hid_lands(repo, flag):
    repo.spec({"01": []})

    repo.tracker("run", "--worker", f"git update-index {flag} README.md; echo new > README.md")

    assert repo.git("show", f"{BRANCH}:README.md") == "new"


@pytest.mark.parametrize(("reset", "kept"), [("--hard", 1), ("--soft", 0)])
def test_a_commit_that_a_worker_throws_away_is_kept_and_named(repo, reset, kept):
    repo.spec(CHAIN)
    drop = f"ls 01.txt || {{ touch dropped; {COMMIT}; git reset -q {reset} HEAD^; }}"

    report = repo.json("run", "--worker", f"{drop}; {TOUCH}")

    assert [files(repo, ref) for ref in report["kept"]] == [{"dropped"}] * kept


def test_stashes_that_another_git_swapped_do_not_land(repo, tmp_path):
    repo.spec({"01": [], "02": []})
    git, one, two, popped = shutil.which("git"), *(tmp_path / name for name in ("1", "2", "popped"))
    worker = f"""{TOUCH}; if [ $TRACKER_TICKET = app/01 ]
        then {until(tmp_path / "up")}; {git} stash -u; touch {one}; {until(two)}
            {git} stash pop; touch {popped}
        else touch {tmp_path}/up; {until(one)}; {git} stash -u; touch {two}; {until(popped)}
            {git} stash pop; fi"""

    report = repo.json("run", "--worker", worker, "--attempts", 1, code=1)

    assert report["failed"] == ["app/01", "app/02"]
    assert set().union(*(files(repo, ref) for ref in report["kept"])) == {"01.txt", "02.txt"}


def test_a_lone_stash_and_pop_with_another_git_is_fine_but_a_stash_alone_is_not(repo):
    repo.spec({"01": [], "02": []})
    git = shutil.which("git")
    worker = f"touch half; {git} stash -u; [ $TRACKER_TICKET = app/02 ] || {git} stash pop; {TOUCH}"

    report = repo.json(
        "run", "--worker", f"echo $$ >> README.md; {worker}", "-j1", "--attempts=1", code=1
    )

    assert (report["landed"], len(report["kept"])) == (["app/01"], 1)
    assert repo.git("stash", "list") == ""


def test_a_person_may_pop_their_stash_while_a_worker_edits_the_same_file(repo):
    repo.spec({"01": []})
    stash_an_edit(repo)

    repo.tracker(
        "run", "--worker", f"git -C {repo.path} stash pop; echo more >> README.md", "--attempts=1"
    )

    assert repo.git("stash", "list") == ""


def test_a_landing_that_a_person_amended_is_gated_again(repo):
    repo.spec({"01": []})
    repo.tracker("run", "--worker", TOUCH, "--gate", "! ls bad")
    repo.git("switch", "-q", BRANCH)
    repo.git("add", repo.write("bad", ""))
    repo.git("commit", "-q", "--amend", "--no-edit")

    repo.tracker("run", "--worker", TOUCH, "--gate", "! ls bad", code=1)


def test_a_move_to_a_commit_that_the_run_itself_saved_is_undone_too(repo):
    repo.spec({"01": []})
    worker = f"{TOUCH}; [ $TRACKER_ATTEMPT = 1 ] || git push -q . HEAD:{BRANCH}"

    report = repo.json("run", "--worker", worker, "--gate", "false", code=1)

    assert (report["failed"], files(repo)) == (["app/01"], set())
