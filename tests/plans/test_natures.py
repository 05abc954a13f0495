"""Checkpoints, tests that must fail, and what only a person can do."""

import pytest

from sandbox import TOUCH
from tracker.tickets.natures import nature_of

PATH, BRANCH = ".kiro/specs/bug/tasks.md", "integration/bug"
GATE = 'for it in tests/*.sh; do sh "$it" || exit 1; done'
RED, FIX = "Write failing tests for the total", "Repair the total"
ADD_A_TEST = "echo 'test -e fixed' > tests/new.sh"
TOKEN = "ghp_" + "kX9vQ2mT7bLw4RzN8cYd3HfJ6sPa1UeG5oVi"


@pytest.mark.parametrize(
    ("title", "body", "nature"),
    [
        ("Checkpoint - Ensure all tests pass", "- Ask the user if questions arise.", "checkpoint"),
        ("Final checkpoint - Export is there", "Make sure that the tests pass.", "checkpoint"),
        ("Run the full test suite", "", "checkpoint"),
        ("Checkpoint - Ensure all tests pass", "- Run the linter", "change"),
        ("Checkpoint - Review the guide", "", "change"),
        ("Checkpoint: save the weights each hour", "", "change"),
        ("Checkpoint files for training", "Run the tests.", "change"),
        ("Run the tests in parallel", "", "change"),
        ("Save checkpoint", "", "change"),
        ("Checkpoint: port the tests to pytest", "", "change"),
        ("Checkpoint", "Verify the export matches the sample, and fix the tests.", "change"),
        ("Checkpoint - Confirm the new tests fail", "", "red"),
        ("Fix the failing login tests", "", "change"),
        ("Make tests first-class", "", "change"),
        ("Update the DNS records (manual)", "", "manual"),
        ("Deploy to production when QA signs off", "", "manual"),
        ("Test on iPhone and Android", "", "manual"),
        ("A person can reset their password", "", "change"),
        ("Validate the format on the phone input", "", "change"),
        ("Verify webhook signatures in production", "", "change"),
        ("Write bug condition exploration test", "", "red"),
        ("Tests First (TDD)", "", "red"),
        ("Write contract tests", "They MUST FAIL for now.", "red"),
        ("Rename the field", "Type errors are expected until Task 4.", "red"),
        ("Write a failing test, then fix the total", "", "change"),
        ("Write tests for the parser", "", "change"),
        ("T014 [P] Manual QA: walk through the form", "", "manual"),
        ("**Step 3: Manually verify the page**", "", "manual"),
        ("Test the camera on a real iPhone", "", "manual"),
        ("Deploy to production", "", "manual"),
        ("Apply the migration to staging", "", "manual"),
        ("Deploy Firestore rules", "", "manual"),
        ("[INFRA — MANUAL] Grant the role", "", "manual"),
        ("Deploy the docs with GitHub Actions", "", "change"),
        ("Deploy button", "", "change"),
        ("Get sign-off from legal", "", "manual"),
        ("Order the cards (manual)", "", "manual"),
        ("Add a manual refresh button", "", "change"),
        ("Add a sync mode (manual)", "", "change"),
        ("Manual review queue", "", "change"),
        ("Manual check-in form", "", "change"),
        ("Write the script that deploys to production", "", "change"),
        ("Deploy to production on every tag", "", "change"),
        ("Publish events to the queue", "", "change"),
        ("Verify that the banner hides in production mode", "", "change"),
    ],
)
def test_by_their_words(title, body, nature):
    assert nature_of(title, body) == nature


@pytest.fixture
def calls(tmp_path):
    return tmp_path / "calls"


@pytest.fixture
def run(repo, calls):
    """Runs a plan. Each task is its title, or its title and what its worker does."""
    repo.write("tests/old.sh", "true\n")

    def run(*tasks, code=0, gate=GATE, flags=(), is_tracked=True):
        tasks = [(it, TOUCH) if isinstance(it, str) else it for it in tasks]
        if not (repo.path / PATH).exists():
            repo.commit()
            repo.write(PATH, "".join(f"- [ ] {at}. {it[0]}\n" for at, it in enumerate(tasks, 1)))
            is_tracked and repo.commit()
        cases = "".join(f"{at}) {it[1]};;\n" for at, it in enumerate(tasks, 1))
        worker = (
            f"n=$(sed -n '1s/.*] \\([0-9]*\\).*/\\1/p' $TRACKER_TICKET_FILE); echo $n >> {calls}\n"
            f"case $n in {cases} esac"
        )
        return repo.json("run", "bug", "--worker", worker, "--gate", gate, *flags, code=code)

    return run


def called(calls):
    return "".join(calls.read_text().split())


def landed(repo):
    """What each landing changes, but for the plan."""
    commits = repo.git("rev-list", "--reverse", f"main..{BRANCH}").split()
    changes = (repo.git("diff", "--name-only", f"{it}^", it, "--", ":!.kiro") for it in commits)
    return [it.split() for it in changes]


def test_a_checkpoint_closes_on_a_green_gate(run, calls):
    report = run("Parse", ("Checkpoint - Ensure all tests pass", "false"), "Print")

    assert (len(report["landed"]), report["concerns"], called(calls)) == (3, {}, "13")


@pytest.mark.parametrize("gate", ["test -e mended", ""])
def test_a_checkpoint_gets_a_worker_where_the_gate_fails_or_there_is_none(run, calls, gate):
    report = run(("Checkpoint - Ensure all tests pass", "touch mended"), gate=gate)

    assert report["done"] and called(calls) == "1"


def test_a_command_may_change_nothing_for_a_check_and_must_say_so_for_a_change(run, calls):
    says = 'grep -q "result complete" "$TRACKER_FEEDBACK" && tracker finish --result complete; true'

    report = run(("Run the linter and the type checks", "true"), ("Add a parser", says), code=1)

    assert report["done"] and [*report["concerns"]] == ["bug/add-a-parser"]
    assert called(calls).startswith("122")


@pytest.mark.parametrize("is_tracked", [True, False])
def test_red_work_lands_with_the_task_that_makes_it_green(repo, run, calls, is_tracked):
    keeps = ("Write preservation tests", "echo true > tests/keep.sh")
    fixes = (FIX, "touch fixed; echo '# Now green.' >> tests/new.sh")
    check = ("Checkpoint - Ensure all tests pass", "false")

    report = run((RED, ADD_A_TEST), keeps, fixes, check, is_tracked=is_tracked)

    assert (len(report["landed"]), report["concerns"], called(calls)) == (4, {}, "123")
    assert landed(repo) == [["tests/new.sh"], ["tests/keep.sh"], ["fixed", "tests/new.sh"], []]
    repo.tracker("merge")
    assert "[ ]" not in repo.read(PATH) and not repo.git("branch", "--list", "ticket/*")


def test_a_worker_can_say_that_its_work_is_red(repo, run, calls):
    report = run(
        ("Describe the total", f"{ADD_A_TEST}; tracker finish --red"), (FIX, "touch fixed")
    )

    assert len(report["landed"]) == 2 and called(calls) == "12"


def test_with_no_later_task_red_work_does_not_land(repo, run):
    report = run((RED, ADD_A_TEST), code=1)

    assert report["failed"] and not report["landed"]


def test_a_fix_that_fails_goes_back_and_nothing_lands_red(repo, run, calls):
    tasks = (RED, ADD_A_TEST), (FIX, "date +%N > wrong")

    report = run(*tasks, code=1)

    assert (report["landed"], report["failed"], called(calls)) == (
        [],
        ["bug/repair-the-total"],
        "1222",
    )
    assert "leaves tests failing until bug/repair-the-total" in report["unfinished"][0]["reason"]
    assert len(run(tasks[0], (FIX, "touch fixed"), flags=["--retry"])["landed"]) == 2
    assert called(calls) == "12222"


def test_a_fix_may_take_several_tasks_and_results_show_that_each_helps(repo, run, calls):
    cases = "".join(f"    def test_{it}(self): assert os.path.exists('{it}.py')\\n" for it in "ab")
    tests = f'printf "import os, unittest\\nclass T(unittest.TestCase):\\n{cases}" > test_it.py'
    fixes = [(f"Repair {it}", f"echo x=1 > {it}.py") for it in "ab"]

    report = run((RED, tests), *fixes, gate="python -B -m unittest")

    assert len(report["landed"]) == 3 and called(calls) == "123"


def test_a_fix_that_bends_the_red_test_is_flagged(run):
    report = run((RED, ADD_A_TEST), (FIX, "echo true > tests/new.sh; echo x=1 > a.py"), code=1)

    assert [*report["concerns"]] == ["bug/repair-the-total"]


def test_red_work_is_held_and_accepted_with_its_fix(repo, run):
    run((RED, ADD_A_TEST), (FIX, "touch fixed"), code=1, flags=["--hold", "all"])
    assert landed(repo) == []

    repo.tracker("accept", "bug/2")

    assert landed(repo) == [["tests/new.sh"], ["fixed"]]
    assert {*repo.statuses().values()} == {"complete"}


def test_a_secret_in_red_work_does_not_land_with_its_fix(repo, run):
    leaks = f"{ADD_A_TEST}; echo 'KEY = \"{TOKEN}\"' > keys.py"

    report = run((RED, leaks), (FIX, "touch fixed"), code=1)

    assert report["held"] and landed(repo) == []


def test_red_work_that_conflicts_with_the_tip_is_resolved_by_its_fix(repo, run):
    red = (RED, f"{ADD_A_TEST}; echo red > README.md")
    run(red, (FIX, "tracker finish --result needs-input --note Why"), code=1)
    repo.write("README.md", "base\n")
    repo.commit()
    repo.tracker("reclaim", "bug/2", "--response", "Because.")

    report = run(red, (FIX, "echo both > README.md; touch fixed"), flags=["--update"])

    assert report["done"] and repo.git("show", f"{BRANCH}:README.md") == "both"


def test_ticket_files_land_together_too_and_siblings_take_turns(repo):
    repo.write("tests/old.sh", "true\n")
    repo.ticket("bug/01", title=RED)
    repo.ticket("bug/02", "01")
    repo.ticket("bug/03", "01")
    repo.commit()
    worker = (
        f"case $TRACKER_TICKET in *1) echo 'ls 02.txt 03.txt' > tests/new.sh;; *) {TOUCH};; esac"
    )

    assert len(repo.json("run", "bug", "--worker", worker, "--gate", GATE)["landed"]) == 3
    assert landed(repo)[0] == ["tests/new.sh", "tickets/bug/01.md"]


def test_a_manual_task_stops_no_other_and_is_listed_until_it_is_closed(repo, run, calls):
    report = run("Parse", "Deploy to production", "Print", code=1)

    assert report["done"] and called(calls) == "13"
    assert [it["ticket"] for it in report["for_a_person"]] == ["bug/deploy-to-production"]
    repo.tracker("merge")
    assert "- [ ] 2. Deploy" in repo.read(PATH)
    (need,) = repo.json("status")["needs"]
    repo.tracker(*need["command"].split()[1:])
    assert repo.json("status")["needs"] == []


def test_a_task_that_its_worker_leaves_whole_stops_no_other(repo, run):
    report = run(("Order the cards", "tracker finish --left all"), "Print", code=1)

    assert report["landed"] == ["bug/print"] and repo.statuses()["bug/order-the-cards"] == "blocked"
    assert [it["ticket"] for it in report["for_a_person"]] == ["bug/order-the-cards"]


@pytest.mark.parametrize("is_tracked", [True, False])
@pytest.mark.parametrize(
    ("box", "worker"),
    [
        ("Try it on a real phone", "true"),
        ("Try it on a real phone", f"sed -i 's/\\[ ]/[x]/' {PATH}; true"),
        ("Ring the bank", "tracker finish --left 1.2"),
        ("Ring the bank", "tracker finish --result complete --left 'ring the bank'"),
    ],
)
def test_a_box_for_a_person_stays_open(repo, run, calls, box, worker, is_tracked):
    parse = (f"Parse\n  - [ ] 1.1 Write it\n  - [ ] 1.2 {box}", f"{TOUCH}; {worker}")

    report = run(parse, "Print", code=1, is_tracked=is_tracked)

    assert (len(report["landed"]), report["concerns"]) == (2, {})
    assert [it["text"] for it in report["for_a_person"]] == [f"1.2 {box}"]
    repo.tracker("merge")
    assert repo.read(PATH).count("[ ]") == 1 and f"[ ] 1.2 {box}" in repo.read(PATH)
    assert {*repo.statuses().values()} == {"complete"} and repo.json("status")["needs"]
    repo.write(PATH, repo.read(PATH).replace("[ ]", "[x]"))
    assert run(parse, "Print")["for_a_person"] == [] and called(calls) == "12"


def test_a_box_that_a_worker_passes_over_as_it_ticks_is_flagged_and_stays_open(repo):
    path = "openspec/changes/bug/tasks.md"
    repo.write(path, "## 1. Pay\n- [ ] 1.1 Write it\n- [ ] 1.2 Ring the bank\n- [ ] 1.3 Commit\n")
    repo.commit()

    report = repo.json("run", "--worker", f"{TOUCH}; sed -i '2s/ ]/x]/' {path}", code=1)
    repo.tracker("merge", "--force")

    assert [it["code"] for it in report["concerns"]["bug/pay"]] == ["unmet"]
    assert "[ ] 1.2 Ring the bank (left for a person)\n- [x] 1.3" in repo.read(path)
    assert repo.statuses() == {"bug/pay": "complete"}


@pytest.mark.parametrize("said", ["1", "'bank ring'"])
def test_code_lands_though_its_only_box_is_left(repo, run, said):
    leaves = f"{TOUCH}; tracker finish --left nothing || tracker finish --left {said}"

    report = run(("Add the payment\n  - [ ] Ring the bank", leaves), code=1)

    assert report["landed"] and [it["text"] for it in report["for_a_person"]] == ["Ring the bank"]


def test_a_box_that_asks_for_code_outweighs_a_title(run, calls):
    run("Deploy to production\n  - [ ] Write the Dockerfile")

    assert called(calls) == "1"


@pytest.mark.parametrize("title", ["Implement checkpoint", "Ensure the parser checks bounds"])
def test_a_command_that_does_nothing_closes_no_real_work(run, title):
    assert run((title, "true"), code=1)["failed"]


def test_red_work_that_is_skipped_does_not_land_unseen(repo):
    repo.write("tests/old.sh", "true\n")
    repo.ticket("bug/01", title=RED)
    repo.ticket("bug/02", "01")
    repo.commit()
    asks = "tracker finish --result needs-input --note Why"
    worker = f"case $TRACKER_TICKET in *1) {ADD_A_TEST};; *) {asks};; esac"
    repo.tracker("run", "--worker", worker, "--gate", GATE, code=1)
    repo.tracker("set", "01", "status=skipped")
    repo.tracker("reclaim", "02", "--response", "Because.")

    report = repo.json("run", "--worker", "touch fixed", "--gate", GATE, code=1)

    assert "bug/01" in report["concerns"]["bug/02"][0]["message"]


def test_the_same_holds_for_ticket_files(repo):
    path = repo.ticket("bug/01", body="- [ ] It parses\n- [ ] Check it on a real phone")
    repo.ticket("bug/02", "01", title="Checkpoint - Ensure all tests pass", body="")
    repo.ticket("bug/03", "02", title="Deploy to production")
    repo.ticket("bug/04", title="Deploy to staging", agent="robot")
    repo.commit()
    worker = f"{TOUCH}; [ $TRACKER_TICKET != bug/01 ] || sed -i 's/\\[ ]/[x]/' {path}"

    report = repo.json("run", "--worker", worker, "--gate", "true", code=1)

    assert sorted(report["landed"]) == ["bug/01", "bug/02", "bug/04"]
    assert [it["ticket"] for it in report["for_a_person"]] == ["bug/01", "bug/03"]
    assert "- [ ] Check it" in repo.git("show", f"{BRANCH}:{path}")


def test_a_worker_gets_the_constraints_and_not_what_another_executor_is_told(repo, tmp_path):
    repo.write(
        "docs/plans/bug.md",
        "# Plan\n\n> **For agentic workers:** REQUIRED SUB-SKILL: start a subagent for each.\n\n"
        "## Global Constraints\n\n- No new dependency.\n\n### Task 1: Parse\n\nBuild it.\n",
    )
    repo.commit()
    keep = f"cp $TRACKER_TICKET_FILE {tmp_path}/task; cp $TRACKER_SPEC_FILE {tmp_path}/plan"

    repo.tracker("run", "bug", "--worker", f"{TOUCH}; {keep}; cat > {tmp_path}/prompt")

    task, plan, prompt = ((tmp_path / it).read_text() for it in ("task", "plan", "prompt"))
    assert task.startswith("### Task 1") and "No new dependency." in task
    assert "SUB-SKILL" not in task + plan and plan.split("\n")[8] == "### Task 1: Parse"
    assert all(it in prompt for it in ("--result complete", "--red", "--left"))
