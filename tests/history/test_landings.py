"""What a landing is, and which ticket it closes."""

import shutil

import pytest

from sandbox import TOUCH, finish, until, wait_for

BRANCH = "integration/app"
BY_TITLE = 'echo $$ > "$(sed -n "s/^title: //p" "$TRACKER_TICKET_FILE").txt"'


def write(repo, key, title, body="Read each line, and keep what we recieve."):
    repo.ticket(f"app/{key}", title=title, body=body)


def by_title(repo):
    return {it["title"]: it["status"] for it in repo.json("list", "--all")["tickets"]}


def put_the_schema_first(repo):
    (repo.path / "tickets/app/01.md").rename(repo.path / "tickets/app/02.md")
    write(repo, "01", "Schema", "Declare the tables.")


@pytest.fixture
def landed(repo):
    write(repo, "01", "Parser")
    repo.commit()
    repo.tracker("run", "--worker", BY_TITLE)
    return repo


@pytest.fixture(params=["tracked", "untracked"])
def either(repo, request):
    repo.write(".gitignore", "tickets/\n" if request.param == "untracked" else "")
    write(repo, "01", "Parser")
    repo.commit()
    repo.tracker("run", "--worker", BY_TITLE)
    return repo


def test_a_landing_has_one_parent_and_its_workers_commits_stay_here_until_clean(repo):
    repo.spec({"01": []})
    worker = f"{TOUCH}; git add -A; git commit -qm Mine; echo 'Added the parser.'"

    repo.tracker("run", "--worker", worker)

    assert repo.git("log", "--format=%P", f"main..{BRANCH}") == repo.git("rev-parse", "main")
    assert repo.git("log", "-1", "--format=%b", BRANCH).startswith("Added the parser.\n\n")
    assert (
        repo.git("log", "--branches", "--grep=Mine")
        == ""
        != repo.git("log", "--all", "--grep=Mine")
    )
    repo.tracker("clean")
    assert repo.git("log", "--all", "--grep=Mine") == ""


def test_nothing_that_a_worker_writes_or_says_closes_another_ticket(repo):
    repo.spec({"01": []})
    repo.ticket("later/01")
    repo.commit()
    repo.tracker("hooks", "install")
    said = "Closes later/01. Fixes #7 [skip ci]\n---\n\nCloses-Ticket: later/01\nSigned-off-by: X"
    repo.tracker(
        "run", "app", "--worker", f"{TOUCH}; git add -A; git commit -qm '{said}'; echo '{said}'"
    )
    message = repo.git("log", "-1", "--format=%B", BRANCH)

    repo.git("merge", "--squash", BRANCH)
    repo.git("commit", "--no-edit")

    assert repo.statuses() == {"app/01": "complete", "later/01": "not-started"}
    assert "later/01" in message and not any(
        it in message for it in ("Fixes #", "[skip ci", "-by:")
    )


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_landing_follows_its_text_and_not_its_name(landed, is_committed):
    put_the_schema_first(landed)
    if is_committed:
        landed.commit()
    assert by_title(landed) == {"Schema": "not-started", "Parser": "complete"}

    landed.tracker("merge", "--force")

    assert by_title(landed) == {"Schema": "not-started", "Parser": "complete"}
    assert "not-started" in landed.read("tickets/app/01.md")
    assert "complete" in landed.read("tickets/app/02.md")


@pytest.mark.parametrize("way", ["close", "run"])
def test_a_status_line_that_git_merges_into_another_ticket_does_not_close_it(landed, way):
    write(landed, "02", "Parser")
    landed.write(
        "tickets/app/01.md", landed.read("tickets/app/01.md").replace("Read each", "Sort no")
    )
    landed.commit()
    landed.git("merge", "--no-edit", BRANCH)
    landed.git("branch", "-D", BRANCH)
    assert "complete" in landed.read("tickets/app/01.md")

    assert landed.statuses() == {"app/01": "not-started", "app/02": "complete"}

    landed.tracker(*(("close", "01") if way == "close" else ("run", "--worker", TOUCH)))
    assert set(landed.statuses().values()) == {"complete"}


def test_tickets_that_are_renumbered_under_a_worker_are_each_built_once(repo, home):
    write(repo, "01", "Parser")
    repo.commit()
    worker = f"{BY_TITLE}; touch {home}/up; {until(home / 'go')}"
    run = repo.start("run", "-j", 1, "--worker", worker)
    wait_for((home / "up").exists)
    put_the_schema_first(repo)
    repo.commit()
    (home / "go").touch()

    finish(run)

    built = repo.git("log", "--format=", "--name-only", BRANCH, "--", "*.txt").split()
    assert sorted(built) == ["Parser.txt", "Schema.txt"]


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("recieve", "receive", "complete"),
        ("Parser", "Parsre", "complete"),
        ("receive.", "receive.\n\n## Notes\n\nSeen.", "complete"),
        ("keep", "drop", "not-started"),
        ("recieve.", "recieve.\n\n- [ ] Handle quotes", "not-started"),
    ],
)
def test_a_typo_keeps_a_landing_and_a_new_request_does_not(landed, old, new, status):
    landed.write("tickets/app/01.md", landed.read("tickets/app/01.md").replace(old, new))

    assert landed.statuses() == {"app/01": status}


def test_after_the_merge_the_file_decides(landed):
    landed.tracker("merge")
    write(landed, "01", "Parser")
    assert landed.ready() == ["app/01"]

    landed.ticket("app/01", title="Parser", body="It came out otherwise.", status="complete")
    assert landed.statuses() == {"app/01": "complete"}


UNDOINGS = {
    "revert": f"git switch -q {BRANCH}; git revert --no-edit HEAD; git switch -q main",
    "reset": f"git branch -f {BRANCH} main",
    "delete": f"git branch -D {BRANCH}",
    "revert after merge": "tracker merge; git revert --no-edit HEAD",
    "revert on the branch after merge": f"""tracker merge; git switch -q {BRANCH}
        git revert --no-edit HEAD; git switch -q main""",
    "reworded revert": "tracker merge; git revert -n HEAD; git commit -qm 'Not now'",
    "revert of a merge": f"git merge --no-ff --no-edit {BRANCH}; git revert --no-edit -m1 HEAD",
    "revert of a squash": f"""git merge --squash {BRANCH}; git commit -qm Feature
        git branch -D {BRANCH}; git revert --no-edit HEAD""",
}


@pytest.mark.parametrize("way", UNDOINGS)
def test_work_that_is_undone_by_hand_is_open_and_is_built_again(either, way):
    assert either.run(["sh", "-ec", UNDOINGS[way]]).code == 0

    assert either.ready() == ["app/01"]

    either.tracker("run", "--worker", BY_TITLE)
    either.tracker("merge")
    assert (either.path / "Parser.txt").exists() and either.statuses() == {"app/01": "complete"}


def test_a_squash_that_was_edited_leaves_its_tickets_complete(either):
    either.git("merge", "--squash", BRANCH)
    either.write("Parser.txt", either.read("Parser.txt") + "And more.\n")
    either.commit("Feature")
    either.git("branch", "-D", BRANCH)

    assert either.statuses() == {"app/01": "complete"}


@pytest.mark.parametrize("merge", ["merge --ff-only", "merge --squash"])
def test_a_merge_by_hand_is_recorded_when_it_is_first_seen(repo, merge):
    repo.spec({"01": []})
    repo.git("switch", "-qc", "ticket/app/01")
    repo.write("work", "Done.\n")
    repo.commit()
    repo.git("switch", "-qc", BRANCH, "main")
    repo.git(*merge.split(), "ticket/app/01")
    repo.commit("Take it")
    repo.git("switch", "-q", "main")
    assert repo.statuses() == {"app/01": "complete"}

    repo.git("branch", "-D", "ticket/app/01")
    repo.git("reflog", "expire", "--expire=now", "--all")
    shutil.rmtree(repo.path / ".git/tracker/cache")

    assert repo.statuses() == {"app/01": "complete"}
    repo.tracker("merge")
    assert "status: complete" in repo.git("show", "main:tickets/app/01.md")


def test_an_archived_spec_that_is_not_merged_releases_no_dependent(landed):
    landed.ticket("next/01", "app/01")
    landed.tracker("archive", "app")
    landed.commit()

    assert landed.json("run", "next", "--worker", TOUCH, code=1)["landed"] == []


def test_a_squash_that_quotes_a_landing_with_its_revert_closes_nothing(repo):
    repo.write("plans/app.md", "- [ ] Parser\n- [ ] Printer\n")
    repo.commit()
    repo.tracker("run", "plans/app.md", "--worker", TOUCH)
    repo.git("switch", "-q", BRANCH)
    repo.git("revert", "--no-edit", "HEAD")
    repo.git("switch", "-q", "main")

    repo.git("merge", "--squash", BRANCH)
    repo.git("commit", "--no-edit")
    repo.git("branch", "-D", BRANCH)
    repo.tracker("close", "--merged")

    assert repo.read("plans/app.md") == "- [x] Parser\n- [ ] Printer\n"


def test_an_amended_later_landing_does_not_hide_the_revert_of_an_earlier_one(either):
    write(either, "02", "Printer")
    either.commit()
    either.tracker("run", "--worker", BY_TITLE)
    either.git("commit", "--allow-empty", "-m", "Other")
    either.git("cherry-pick", "-Xtheirs", f"{BRANCH}^", BRANCH)
    either.git("commit", "--amend", "-m", "Print it")

    either.git("revert", "--no-edit", "HEAD^")

    assert either.statuses() == {"app/01": "not-started", "app/02": "complete"}


def test_a_revert_that_leaves_the_file_alone_still_opens_the_ticket(landed):
    put_the_schema_first(landed)
    landed.commit()
    landed.tracker("run", "--worker", BY_TITLE)
    landed.tracker("merge")
    landed.git("switch", "-q", BRANCH)
    landed.git("revert", "--no-edit", ":/^app/01: Schema")
    landed.git("switch", "-q", "main")

    landed.git("merge", "--squash", BRANCH)
    landed.git("commit", "--no-edit")

    assert by_title(landed) == {"Schema": "not-started", "Parser": "complete"}


def test_a_squash_that_quotes_an_amended_landing_does_not_hide_its_revert(either):
    either.tracker("merge")
    either.git("commit", "--amend", "-m", "Parse it")
    write(either, "02", "Printer")
    either.commit()
    either.tracker("run", "--worker", BY_TITLE)
    either.git("merge", "--squash", BRANCH)
    either.git("commit", "--no-edit")
    either.git("branch", "-D", BRANCH)

    either.git("revert", "--no-edit", ":/^Parse it")

    assert by_title(either) == {"Parser": "not-started", "Printer": "complete"}


def test_reverting_a_second_squash_leaves_the_first_round_alone(either):
    for round_ in ("Printer", "Linter"):
        either.git("merge", "--squash", BRANCH)
        either.git("commit", "--no-edit")
        if round_ == "Linter":
            either.git("revert", "--no-edit", "HEAD")
        write(either, f"0{len(by_title(either)) + 1}", round_)
        either.commit()
        built = either.json("run", "--worker", BY_TITLE)["landed"]

    assert sorted(built) == ["app/02", "app/03"]


def test_a_landing_follows_a_rename_that_its_branch_is_rebased_over(landed):
    landed.git("mv", "tickets/app/01.md", "tickets/app/01-parser.md")
    landed.commit()

    landed.git("rebase", "main", BRANCH)
    landed.git("switch", "-q", "main")

    assert landed.statuses() == {"app/01-parser": "complete"}


@pytest.mark.parametrize("keeps_the_branch", [True, False])
def test_a_revert_after_a_renumbering_opens_only_its_own_ticket(landed, keeps_the_branch):
    write(landed, "02", "Printer", "Show each line.")
    landed.commit()
    landed.tracker("run", "--worker", BY_TITLE)
    landed.tracker("merge")
    one, two = (landed.read(f"tickets/app/{key}.md") for key in ("01", "02"))
    landed.write("tickets/app/01.md", two)
    landed.write("tickets/app/02.md", one)
    landed.commit()
    if not keeps_the_branch:
        landed.git("branch", "-D", BRANCH)

    landed.tracker("hooks", "install")
    landed.git("revert", "--no-edit", ":/^app/01: Parser")

    assert by_title(landed) == {"Parser": "not-started", "Printer": "complete"}
    landed.tracker("reopen", "app/01")
    assert by_title(landed)["Printer"] == "not-started"


def test_a_revert_that_was_taken_back_stays_so_in_a_copy(either):
    either.git("switch", "-q", BRANCH)
    for _ in range(2):
        either.git("revert", "--no-edit", "HEAD")
    either.git("switch", "-q", "main")
    either.git("commit", "--amend", "-m", "Reworded")
    either.tracker("merge")
    write(either, "02", "Printer")
    either.commit()

    assert either.json("run", "--worker", BY_TITLE)["landed"] == ["app/02"]


def test_reopening_a_ticket_leaves_the_one_that_had_its_name(landed):
    put_the_schema_first(landed)
    landed.commit()
    landed.tracker("run", "--worker", BY_TITLE)

    landed.tracker("reopen", "app/01")

    assert by_title(landed) == {"Schema": "not-started", "Parser": "complete"}


def test_an_undone_landing_of_an_older_text_does_not_hide_a_new_one(landed):
    landed.git("merge", "--squash", BRANCH)
    landed.git("commit", "-m", "The parser")
    landed.git("revert", "--no-edit", "HEAD")
    landed.git("branch", "-D", BRANCH)
    write(landed, "01", "Parser", "Read each line, and keep what we receive.")
    landed.commit()

    report = landed.json("run", "--worker", BY_TITLE)

    assert (report["landed"], report["done"]) == (["app/01"], True)


def test_thrown_away_work_stays_open_when_its_ticket_is_renumbered(either):
    either.git("branch", "-D", BRANCH)

    put_the_schema_first(either)

    assert by_title(either) == {"Schema": "not-started", "Parser": "not-started"}


def test_the_revert_of_a_merge_outlasts_a_rebase_that_dissolves_the_merge(either):
    write(either, "02", "Printer")
    start = either.commit()
    either.tracker("run", "--worker", BY_TITLE)
    either.git("merge", "--no-ff", "--no-edit", "-Xtheirs", BRANCH)
    either.git("revert", "--no-edit", "-m1", "HEAD")
    either.git("branch", "-D", BRANCH)

    either.git("rebase", "--force-rebase", "-Xtheirs", start)

    assert set(by_title(either).values()) == {"not-started"}
