"""From one run of a spec to the next, and the command that each says to type."""

from sandbox import TOUCH

BRANCH = "integration/app"


def follow(repo, done):
    """Type what a run suggests."""
    return repo.run(["sh", "-c", done.out.rpartition("Next: ")[2]])


def test_the_next_command_retries_with_the_same_flags_on_the_mended_code(repo):
    repo.spec({"a": []})
    flags = ("--worker", TOUCH, "--gate", "test -e mended", "--attempts", 1, "--timeout", 60.5)
    failed = repo.tracker("run", *flags, code=1)
    repo.write("mended", "")
    repo.commit()

    landed = follow(repo, failed)

    assert landed.code == 0 and "has caught up" in landed.err, landed
    assert follow(repo, landed).code == 0 and repo.read("a.txt") == "app/a\n"
    assert "Next: git log" in repo.tracker("run", *flags).out


def test_a_ticket_whose_file_says_failed_is_not_sent_round_by_retry(repo):
    repo.ticket("app/a", status="failed")

    said = repo.tracker("run", "--worker", TOUCH, code=1).out

    assert "tracker reopen app/a" in said and "--retry" not in said


def test_catching_up_after_a_merge_commit_keeps_the_landings_on_the_branchs_own_line(repo):
    repo.spec({"01": []})
    repo.tracker("run", "--worker", TOUCH)
    landing = repo.git("rev-parse", BRANCH)
    repo.git("merge", "--no-ff", "--no-edit", BRANCH)
    repo.spec({"02": ["01"]})

    repo.tracker("run", "--worker", f"test -f tickets/app/02.md && {TOUCH}")

    assert landing in repo.git("rev-list", "--first-parent", BRANCH)
    assert repo.json("show", "01")["landed"] == landing
