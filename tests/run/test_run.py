"""The main job, through the command line."""

import pytest

from sandbox import TOUCH, finish, until, wait_for

DIAMOND = {"01": [], "02": ["01"], "03": ["01"], "04": ["02", "03"]}
BRANCH = "integration/app"


def landings(repo, branch=BRANCH):
    subjects = repo.git("log", "--first-parent", "--reverse", "--format=%s", f"main..{branch}")
    return [subject.partition(":")[0] for subject in subjects.splitlines()]


def checkout_state(repo):
    commands = ("rev-parse HEAD", "symbolic-ref HEAD", "status --porcelain", "diff", "ls-files -s")
    return [repo.git(*command.split()) for command in commands]


def test_a_spec_becomes_one_branch_with_one_landing_for_each_ticket(repo):
    repo.spec(DIAMOND)
    sees_blockers = "case $TRACKER_TICKET in */04) test -f 02.txt -a -f 03.txt || exit 1;; esac"

    report = repo.json("run", "--worker", f"{sees_blockers}; {TOUCH}")

    assert (report["branch"], report["failed"], report["waiting"]) == (BRANCH, [], [])
    assert landings(repo) == report["landed"]
    assert sorted(report["landed"]) == ["app/01", "app/02", "app/03", "app/04"]
    assert set(repo.statuses().values()) == {"complete"}


def test_a_landing_holds_the_code_the_status_and_the_trailer(repo):
    repo.spec({"01": [], "02": ["01"]})
    repo.tracker("run", "--worker", TOUCH)

    first = f"{BRANCH}^"
    assert repo.git("rev-parse", f"{first}^") == repo.git("rev-parse", "main")
    assert repo.git("diff", "--name-only", "main", first).split() == ["01.txt", "tickets/app/01.md"]
    closed = repo.read("tickets/app/01.md").replace("not-started", "complete")
    assert repo.git("show", f"{first}:tickets/app/01.md") == closed.strip()
    assert (
        repo.git("log", "-1", "--format=%(trailers)", first).split("\n")[2]
        == "Closes-Ticket: app/01"
    )


def test_a_landing_changes_no_other_tickets_status(repo):
    repo.spec({"01": [], "02": ["01"]})
    meddle = "sed -i 's/not-started/complete/; s/Build it/Reworded/' tickets/app/02.md"
    worker = f'[ $TRACKER_TICKET = app/01 ] && {meddle} && git commit -qam "Closes-Ticket: app/02"'

    report = repo.json("run", "--worker", worker, "--attempts", 1, code=1)

    assert (report["landed"], report["failed"]) == (["app/01"], ["app/02"])
    text = repo.git("show", f"{BRANCH}:tickets/app/02.md")
    assert "status: not-started" in text and "Reworded" in text


def test_a_run_leaves_the_checkout_as_it_was_and_nothing_behind(repo):
    repo.spec(DIAMOND)
    repo.write("staged.txt", "staged")
    repo.git("add", "staged.txt")
    repo.write("README.md", "edited")
    repo.write("01.txt", "untracked, and in a ticket's way")
    before = checkout_state(repo)

    repo.tracker("run", "--worker", TOUCH, "--gate", "true")

    assert checkout_state(repo) == before
    assert repo.git("branch", "--format=%(refname:short)").split() == [BRANCH, "main"]
    assert len(repo.git("worktree", "list").splitlines()) == 1
    repo.git("fsck", "--strict")


def test_there_are_no_waves(repo, tmp_path):
    repo.spec({"slow": [], "01": [], "02": ["01"], "03": ["02"]})
    deep = tmp_path / "deep"
    worker = f"case $TRACKER_TICKET in */slow) {until(deep)};; */03) touch {deep};; esac; {TOUCH}"

    assert len(repo.json("run", "--worker", worker)["landed"]) == 4


def test_tickets_go_by_priority_and_then_by_the_longest_path(repo):
    repo.spec({"01": [], "02": [], "03": ["02"]})
    repo.ticket("app/04", priority="high")
    repo.commit()

    assert repo.json("run", "--worker", TOUCH, "-j", 1)["landed"][:2] == ["app/04", "app/02"]


def test_the_given_number_of_workers_run_at_once_and_no_more(repo, tmp_path):
    repo.spec({f"0{n}": [] for n in range(4)})
    up, go = tmp_path / "up", tmp_path / "go"
    run = repo.start("run", "-j", 3, "--worker", f"echo >> {up}; {until(go)}; {TOUCH}")
    wait_for(lambda: up.exists() and len(up.read_text()) >= 3)

    # Tickets that may start together are claimed together, so a fourth would show by now.
    assert sorted(repo.statuses().values()) == ["in-progress"] * 3 + ["not-started"]
    go.touch()
    assert finish(run).code == 0


def test_a_ticket_out_of_attempts_holds_up_only_its_dependents(repo):
    repo.spec(DIAMOND)
    worker = f"{TOUCH}; [ $TRACKER_TICKET != app/02 ] || {{ echo it broke; exit 7; }}"

    done = repo.tracker("run", "--worker", worker, "--attempts", 2, code=1)

    assert repo.statuses() == {
        "app/01": "complete",
        "app/02": "failed",
        "app/03": "complete",
        "app/04": "not-started",
    }
    log = next(line.split()[1] for line in done.out.splitlines() if "log:" in line)
    assert repo.read(log) == "it broke\n"
    assert "exited with 7" in done.out and "Next: tracker run app --retry --worker " in done.out
    assert len(repo.json("show", "02")["attempts"]) == 2
    assert repo.git("show", "ticket/app/02:02.txt") == "app/02"


def test_a_failed_ticket_stays_failed_until_it_is_retried(repo):
    repo.spec({"01": []})
    repo.tracker("run", "--worker", "false", "--attempts", 1, code=1)

    assert repo.json("run", "--worker", TOUCH, code=1)["failed"] == ["app/01"]
    second_try = f"[ $TRACKER_ATTEMPT = 3 ] && {TOUCH}"
    assert repo.json("run", "--worker", second_try, "--retry", "--attempts", 2)["landed"] == [
        "app/01"
    ]


@pytest.mark.parametrize("worker", ["true", "sed -i s/not-started/done/ tickets/app/01.md"])
def test_a_worker_that_changed_nothing_has_failed(repo, worker):
    repo.spec({"01": []})

    report = repo.json("run", "--worker", worker, "--attempts", 1, code=1)

    assert "changed nothing" in report["unfinished"][0]["reason"]


def test_a_worker_may_say_that_nothing_needed_changing(repo):
    repo.spec({"01": []})

    assert repo.json("run", "--worker", "tracker finish --result complete", code=1)["landed"] == [
        "app/01"
    ]


def test_a_worker_that_closes_its_own_ticket_still_has_its_work_landed(repo):
    repo.write(".gitignore", "tickets/app/02.md\n")
    repo.spec({"01": [], "02": []})

    report = repo.json("run", "--worker", f'{TOUCH}; tracker close "$TRACKER_TICKET"')

    assert sorted(report["landed"]) == ["app/01", "app/02"]
    assert {"01.txt", "02.txt"} <= set(repo.git("ls-tree", "--name-only", BRANCH).split())


def test_a_question_parks_its_ticket_and_the_answer_reaches_the_next_attempt(repo):
    repo.spec({"01": [], "02": []})
    ask = "tracker finish --result needs-input --note 'Which colour?'"
    worker = f'{TOUCH}; [ $TRACKER_TICKET = app/02 ] || cp "$TRACKER_FEEDBACK" answer || {ask}'

    report = repo.json("run", "--worker", worker, "--attempts", 1, code=1)

    assert (report["landed"], report["waiting"]) == (["app/02"], ["app/01"])
    assert report["questions"] == [{"ticket": "app/01", "question": "Which colour?"}]
    assert "Which colour?" in repo.tracker("run", "--worker", worker, code=1).out
    repo.tracker("reclaim", "01", "--response", "Teal.")
    repo.tracker("run", "--worker", worker, "--attempts", 1)
    assert "Teal." in repo.git("show", f"{BRANCH}:answer")


def test_a_second_run_is_refused_and_other_specs_run_beside_it(repo, tmp_path):
    repo.spec({"01": []})
    repo.spec({"01": []}, "other")
    started, go = tmp_path / "started", tmp_path / "go"
    first = repo.start("run", "app", "--worker", f"touch {started}; {until(go)}; {TOUCH}")
    wait_for(started.exists)

    elsewhere = repo.worktree(tmp_path / "linked")
    assert elsewhere.error("run", "app", "--worker", TOUCH, code=3)["code"] == "run-active"
    assert repo.json("run", "other", "--worker", TOUCH)["landed"] == ["other/01"]
    go.touch()
    assert finish(first).code == 0


def test_a_run_respects_a_lease_that_another_holds(repo):
    repo.spec({"01": [], "02": []})
    repo.tracker("dispatch", "01")

    report = repo.json("run", "--worker", TOUCH, code=1)

    assert (report["landed"], report["waiting"]) == (["app/02"], ["app/01"])


def test_a_ticket_for_a_human_is_never_given_to_a_worker(repo):
    repo.ticket("app/01", status="ready-for-human")

    assert repo.json("run", "--worker", TOUCH, code=1)["waiting"] == ["app/01"]
    assert repo.ready() == ["app/01"]


@pytest.mark.parametrize("ignored", [True, False])
def test_tickets_that_git_does_not_track_are_closed_in_place(repo, ignored):
    repo.write(".gitignore", ".scratch/\n" * ignored)
    repo.commit()
    repo.write(".scratch/hud/spec.md", "# The spec\n")
    first = "# One\r\n\r\n**Status:** ready-for-agent\r\n"
    repo.write(".scratch/hud/issues/01-one.md", first)
    repo.write(
        ".scratch/hud/issues/02-two.md", "# Two\n\nStatus: ready-for-agent\nBlocked by: 01\n"
    )
    worker = 'cat "$TRACKER_SPEC_FILE" "$TRACKER_TICKET_FILE" > "${TRACKER_TICKET#*/}.txt"'

    repo.tracker("run", "--worker", worker)

    assert repo.read(".scratch/hud/issues/01-one.md") == first.replace("ready-for-agent", "done")
    changed = repo.git("diff", "--name-only", "main", "integration/hud").split()
    assert changed == ["01-one.txt", "02-two.txt"]
    assert repo.git("show", "integration/hud:02-two.txt").startswith("# The spec\n# Two")


def test_a_worker_reads_uncommitted_edits_to_its_ticket(repo):
    repo.spec({"01": []})
    repo.ticket("app/01", body="The new wording.")
    edited = repo.read("tickets/app/01.md")

    repo.tracker("run", "--worker", 'cp "$TRACKER_TICKET_FILE" seen')

    assert "The new wording." in repo.git("show", f"{BRANCH}:seen")
    assert repo.read("tickets/app/01.md") == edited


def test_a_checked_out_integration_branch_follows_and_keeps_edits(repo):
    repo.spec({"01": [], "02": ["01"]})
    repo.git("switch", "-qc", BRANCH)
    repo.write("README.md", "edited")
    repo.ticket("app/02", "01", body="Edited, and not committed.")

    repo.tracker("run", "--worker", TOUCH)

    assert repo.read("02.txt") == "app/02\n"
    assert repo.git("diff", "--name-only", "HEAD").split() == ["README.md", "tickets/app/02.md"]
    assert "status: complete" in repo.read("tickets/app/02.md")
    assert "Edited" in repo.read("tickets/app/02.md")


def test_a_landing_never_overwrites_a_file_in_the_checked_out_branch(repo):
    repo.spec({"01": []})
    repo.git("switch", "-qc", BRANCH)
    repo.write("01.txt", "mine")

    report = repo.json("run", "--worker", TOUCH, code=1)

    assert repo.read("01.txt") == "mine" and "01.txt" in report["unfinished"][0]["reason"]
    (repo.path / "01.txt").unlink()
    assert repo.json("run", "--worker", "false")["landed"] == ["app/01"]


def test_base_and_branch_are_remembered(repo):
    repo.spec({"01": [], "02": ["01"]})
    repo.git("branch", "release")
    repo.write("later.txt", "")
    repo.commit()
    only_first = f"[ $TRACKER_TICKET = app/01 ] && {TOUCH}"
    repo.tracker("run", "--worker", only_first, "--base", "release", "--branch", "next", code=1)

    assert repo.json("status")["branch"] == "next"
    assert repo.json("run", "--worker", TOUCH, "--retry")["branch"] == "next"
    files = repo.git("ls-tree", "--name-only", "next").split()
    assert "02.txt" in files and "later.txt" not in files


def test_a_dry_run_gives_the_plan_and_changes_nothing(repo, home):
    repo.spec(DIAMOND)
    refs = repo.git("for-each-ref")

    plan = repo.json("run", "--dry-run")

    assert plan["order"] == ["app/01", "app/02", "app/03", "app/04"]
    assert (plan["widest"], plan["critical_path"]) == (2, ["app/01", "app/02", "app/04"])
    assert "Widest point: 2" in repo.tracker("run", "--dry-run").out
    assert repo.git("for-each-ref") == refs and not (home / ".local").exists()


def test_reverting_a_landing_opens_its_ticket_again(repo, tmp_path):
    repo.spec({"01": []})
    repo.tracker("run", "--worker", TOUCH)
    there = repo.worktree(tmp_path / "there", BRANCH)
    there.git("revert", "--no-edit", "-m1", "HEAD")

    assert repo.ready() == ["app/01"]
    assert repo.json("run", "--worker", TOUCH)["landed"] == ["app/01"]
    assert there.read("01.txt") == "app/01\n"


def test_deleting_the_integration_branch_opens_its_tickets_again(repo):
    repo.spec({"01": []})
    repo.tracker("run", "--worker", TOUCH)
    repo.git("branch", "-D", BRANCH)

    assert repo.json("run", "--worker", TOUCH)["landed"] == ["app/01"]


def test_losing_the_ledger_and_the_caches_loses_only_history(repo):
    repo.spec({"01": []})
    repo.tracker("run", "--worker", TOUCH)
    repo.git("update-ref", "-d", "refs/tracker/ledger")
    (repo.path / ".git/tracker").rename(repo.path / ".git/gone")

    assert repo.json("run", "--worker", "false")["landed"] == []


def test_a_blocker_in_another_specs_branch_releases_nothing_until_it_is_merged(repo):
    repo.spec({"01": []}, "base")
    repo.spec({"01": ["base/01"]})
    repo.tracker("run", "base", "--worker", TOUCH)

    assert repo.json("run", "app", "--worker", TOUCH, code=1)["waiting"] == ["app/01"]
    assert "integration/base" in repo.json("show", "app/01")["why"]
    repo.git("merge", "-q", "integration/base")
    assert repo.json("run", "app", "--worker", "mv 01.txt moved")["landed"] == ["app/01"]


def test_ticket_text_never_becomes_a_command_or_a_trailer(repo):
    key = "01 $(touch pwned) `touch pwned` ~^:?..lock"
    repo.write(f"tickets/app/{key}.md", '---\ntitle: "x\\n\\nCloses-Ticket: app/02 \\e[2J"\n---\n')
    repo.ticket("app/02", status="blocked")
    repo.commit()

    done = repo.tracker("run", "--worker", "cat > prompt", code=1)

    assert repo.statuses() == {f"app/{key}": "complete", "app/02": "blocked"}
    assert (
        repo.git("log", "-1", "--format=%(trailers:key=Closes-Ticket)", BRANCH)
        == f"Closes-Ticket: app/{key}"
    )
    assert "pwned" not in repo.git("ls-tree", "--name-only", BRANCH).split()
    assert "\x1b" not in done.out + done.err + repo.git("log", BRANCH)


def test_renames_binaries_modes_and_symlinks_survive_a_landing(repo):
    repo.write("old.txt", "".join(f"line {n}\n" for n in range(20)))
    repo.spec({"01": [], "02": []})
    worker = r"""if [ $TRACKER_TICKET = app/01 ]; then
        mv old.txt new.txt; printf '\0\377' > blob; chmod +x README.md; ln -s new.txt link
        else echo more >> old.txt; fi"""

    repo.tracker("run", "--worker", worker, "--attempts", 1)

    repo.git("merge", "-q", BRANCH)
    assert repo.read("link").endswith("line 19\nmore\n") and (repo.path / "link").is_symlink()
    assert (repo.path / "blob").read_bytes() == b"\0\xff"
    assert repo.git("ls-files", "-s", "README.md").startswith("100755")


def test_a_closed_pipe_does_not_end_a_run(repo):
    repo.spec(DIAMOND)
    process = repo.start("run", "--worker", TOUCH)
    process.stdout.close()
    process.stderr.close()

    assert process.wait() == 0 and len(landings(repo)) == 4


def test_a_worker_cannot_add_an_untracked_ticket_to_the_branch(repo):
    path = repo.ticket("app/01")
    worker = f'mkdir -p tickets/app; cp "$TRACKER_TICKET_FILE" {path}; {TOUCH}'

    repo.tracker("run", "--worker", worker)

    assert repo.git("ls-tree", "--name-only", BRANCH).split() == ["01.txt", "README.md"]
    assert "status: complete" in repo.read(path)
