"""Exploring once, and reviewing once."""

from sandbox import TOUCH, finish, wait_for

BRANCH = "integration/app"


def test_exploring_happens_once_and_its_notes_reach_every_worker(repo, tmp_path):
    repo.spec({"01": [], "02": []})
    explore = f'echo >> {tmp_path}/explored; echo map > "$TRACKER_NOTES/map.md"; touch litter'
    worker = f'grep -q map "$TRACKER_NOTES/map.md" && {TOUCH}'

    repo.tracker("run", "--explore", explore, "--worker", "false", "--attempts", 1, code=1)
    repo.tracker("run", "--explore", explore, "--worker", worker, "--retry")

    assert (tmp_path / "explored").read_text() == "\n"
    assert "litter" not in repo.git("ls-tree", "--name-only", BRANCH)

    repo.git("branch", "-m", "integration/app", "first-round")
    repo.commit()
    repo.tracker("run", "--explore", explore, "--worker", "false", "--attempts", 1, code=1)
    assert (tmp_path / "explored").read_text() == "\n\n"


def test_the_review_waits_for_every_ticket(repo, tmp_path):
    repo.spec({"01": [], "02": []})
    review = ("--review", f"cat 01.txt 02.txt >> {tmp_path}/reviewed")
    partly = f"[ $TRACKER_TICKET = app/01 ] && {TOUCH}"

    repo.tracker("run", "--worker", partly, "--attempts", 1, *review, code=1)
    assert not (tmp_path / "reviewed").exists()

    for _ in range(2):
        assert repo.json("run", "--worker", TOUCH, "--retry", *review)["review"] == "passed"
    assert (tmp_path / "reviewed").read_text() == "app/01\napp/02\n"


def test_all_findings_go_to_one_fix_and_there_is_no_second_review_on_resume(repo, tmp_path):
    repo.spec({"01": []})
    review = ("--review", f"echo >> {tmp_path}/reviews; echo Typo; echo Leak; exit 1")
    worker = f'if [ "$TRACKER_STEP" = fix ]; then FIX; else {TOUCH}; fi'
    run = repo.start("run", *review, "--worker", worker.replace("FIX", "touch ~/up; sleep 600"))
    wait_for((tmp_path / "home/up").exists)
    run.kill()
    finish(run)
    fixer, gate = worker.replace("FIX", 'cp "$TRACKER_FEEDBACK" fixed'), f"ls > {tmp_path}/gated"

    for _ in range(2):
        assert repo.json("run", *review, "--worker", fixer, "--gate", gate)["review"] == "fixed"

    assert repo.git("show", f"{BRANCH}:fixed") == "Typo\nLeak"
    assert (tmp_path / "reviews").read_text() == "\n"
    assert "fixed" in (tmp_path / "gated").read_text()
    assert repo.git("rev-list", "--first-parent", "--count", f"main..{BRANCH}") == "2"


def test_a_fix_that_fails_the_gate_does_not_land_and_is_not_repeated(repo, tmp_path):
    repo.spec({"01": []})
    worker = f'touch "work$TRACKER_STEP"; echo $TRACKER_STEP >> {tmp_path}/calls'

    report = repo.json(
        *("run", "--worker", worker, "--gate", "! test -f workfix"),
        *("--review", "echo Leak; exit 1"),
        code=1,
    )

    assert report["review"] == "findings" and (tmp_path / "calls").read_text().split() == ["fix"]
    assert "workfix" not in repo.git("ls-tree", "--name-only", BRANCH)


def test_a_review_that_is_killed_under_its_shell_has_no_findings(repo):
    repo.spec({"01": []})

    report = repo.json("run", "--worker", TOUCH, "--review", "sh -c 'kill -9 $$'; exit $?", code=1)

    assert report["review"] == "failed"
