"""Steps, tiers and the completion contract, through the command line."""

import json
from pathlib import Path

import pytest

from sandbox import TOUCH, Repo, finish, wait_for

BRANCH = "integration/app"
SETTINGS = """\
[steps.patch]
skill = "skills/patch"
[steps.scope]
skill = "skills/scope"
[steps.brief]
skill = "skills/brief"
needs = ["scope"]
[steps.build]
skill = "skills/build"
needs = ["scope"]
after = ["brief"]
[steps.check]
run = "echo checked | tee report.txt"
after = ["build"]
produces = ["report.txt"]

[tiers]
quick = ["patch"]
standard = ["check", "build", "scope"]
full = ["scope", "build", "brief", "check"]
"""
FULL = ["scope", "brief", "build", "check"]


def report(**more):
    text = json.dumps({"summary": "Did it.", "artifacts": [], **more})
    return f"echo '{text}' > \"$TRACKER_CONTEXT/$TRACKER_STEP.json\""


@pytest.fixture
def repo(repo):
    repo.write("tracker.toml", SETTINGS)
    for name in ("patch", "scope", "brief", "build"):
        repo.write(f"skills/{name}/SKILL.md", f"---\nname: {name}\n---\nHow to {name}.\n")
    for path in ("app/a.py", "app/routes.py", "other/b.py"):
        repo.write(path, "")
    repo.spec({"01": []})
    return repo


@pytest.fixture
def calls(tmp_path):
    """A file for the name of each step that a worker is called for."""
    return tmp_path / "calls"


def last(repo, ticket="01"):
    return repo.json("show", ticket)["attempts"][-1]


def test_each_step_is_a_fresh_process_with_only_its_own_pointers(repo, tmp_path):
    repo.ticket("app/02", "01", tier="quick")
    worker = f'cat > "{tmp_path}/$TRACKER_STEP"; {TOUCH}; {report()}'
    assert repo.json("next", "01")["step"] == "scope"

    out = repo.tracker("run", "--worker", worker).out

    attempt, build = last(repo), (tmp_path / "build").read_text()
    assert (attempt["tier"], attempt["steps"]) == ("standard", ["scope", "build", "check"])
    assert "skills/build/SKILL.md" in build and "scope.json" in build
    assert "skills/scope" not in build and "How to" not in build
    handoff = (tmp_path / "patch").read_text().partition("Handoff from app/01: ")[2].split()[0]
    assert "01.txt" in Path(handoff).read_text()
    assert "checked" in attempt["handoffs"]["check"]
    page = Path(out.partition("Dashboard: ")[2].split()[0])
    assert '"scope"' in page.read_text() and not page.is_relative_to(repo.path)


@pytest.mark.parametrize(
    ("does", "said"),
    [
        ("true", "was not written"),
        ('echo "{" > "$TRACKER_CONTEXT/patch.json"', "not valid JSON"),
        (report(summary=""), "summary"),
        (report(artifacts=["01.txt", "absent.md"]), "do not exist: absent.md"),
        (report(version=2), "format version 2"),
    ],
    ids=["unwritten", "unparsed", "empty", "artifact", "newer"],
)
def test_exit_0_without_the_contract_is_not_complete(repo, does, said):
    again = f'cp "$TRACKER_FEEDBACK" seen; {report()}'
    worker = f"{TOUCH}; if [ $TRACKER_ATTEMPT = 1 ]; then {does}; else {again}; fi"

    repo.tracker("run", "--quick", "--worker", worker)

    first, second = repo.json("show", "01")["attempts"]
    assert (first["steps"], first["handoffs"], second["steps"]) == ([], {}, ["patch"])
    assert said in repo.git("show", f"{BRANCH}:seen")


def test_what_a_step_produces_must_exist(repo):
    repo.write("tracker.toml", SETTINGS.replace("| tee report.txt", ""))

    ended = repo.json("run", "--worker", f"{TOUCH}; {report()}", "--attempts", 1, code=1)

    assert "report.txt" in ended["unfinished"][0]["reason"]


def test_a_handoff_is_short_however_much_was_done(repo):
    worker = f"touch $(seq -f 'a-long-name-%g' 300); {report(summary='word ' * 2000)}"

    repo.tracker("run", "--worker", worker)

    for handoff in last(repo)["handoffs"].values():
        labels = [line.partition(":")[0] for line in handoff.splitlines()]
        assert labels[:5] == ["Status", "Context", "Changed files", "Verification", "Next step"]
        assert len(handoff) <= 1200


def test_a_run_killed_between_two_steps_repeats_neither(repo, tmp_path, calls):
    waiting = tmp_path / "waiting"
    wait = f"[ $TRACKER_STEP != build ] || {{ touch {waiting}; sleep 600; }}"
    worker = f"echo $TRACKER_STEP >> {calls}; touch $TRACKER_STEP; {report()}"
    run = repo.start("run", "--full", "--worker", f"{wait}; {worker}")
    wait_for(waiting.exists)
    run.kill()
    finish(run)

    assert repo.json("next", "01")["step"] == "build"
    repo.tracker("run", "--worker", worker, "--attempts", 1)

    assert calls.read_text().split() == FULL[:3] and last(repo)["steps"] == FULL
    assert set(FULL[:3]) <= set(repo.git("ls-tree", "--name-only", BRANCH).split())


def test_a_failed_gate_goes_back_to_the_last_step_that_a_worker_did(repo, calls):
    worker = f"echo $TRACKER_STEP >> {calls}; touch attempt$TRACKER_ATTEMPT; {report()}"

    repo.tracker("run", "--worker", worker, "--gate", "test -f attempt2")

    assert calls.read_text().split() == ["scope", "build", "build"]


def test_tiers_are_chosen_from_little_evidence_and_say_why(repo):
    six = [repo.write(f"app/{n}.py", "").name for n in range(6)]
    cases = [
        ({"files": "[app/a.py]"}, "quick", "one existing file"),
        ({"files": "[app/a.py, tests/test_a.py]"}, "standard", "tests/test_a.py"),
        ({"files": f"[app/{', app/'.join(six)}]"}, "standard", "more than 5"),
        ({}, "standard", "no `files`"),
        ({"files": "[app/routes.py]"}, "full", "risky"),
        ({"files": "[package.json]"}, "full", "risky"),
        ({"files": "[app/a.py, other/b.py]"}, "full", "several modules"),
        ({"files": "[fresh/c.py]"}, "full", "new module"),
        ({"files": "[app/a.py]", "complexity": "High"}, "full", "complexity"),
        ({"accuracy-risk": "high"}, "full", "accuracy-risk"),
        ({"complexity": "high", "tier": "quick"}, "quick", "`tier`"),
    ]
    for n, (fields, _, _) in enumerate(cases, 1):
        repo.ticket(f"app/{n:02}", **fields)

    planned = sorted(repo.json("run", "--dry-run")["tickets"], key=lambda ticket: ticket["id"])

    for ticket, (_, tier, why) in zip(planned, cases, strict=True):
        assert ticket["tier"] == tier and why in ticket["tier_reason"], ticket
    assert "risky" in repo.tracker("show", "05").out
    assert {t["tier"] for t in repo.json("run", "--dry-run", "--full")["tickets"]} == {"full"}
    repo.write("tracker.toml", f'{SETTINGS}risky = ["app/a.*"]\n')
    assert [repo.json("show", key)["tier"] for key in ("01", "05")] == ["full", "quick"]


@pytest.mark.parametrize(
    ("flag", "does", "tier", "steps"),
    [
        ("--quick", f"{TOUCH}; {report(escalate='full')}", "full", ["patch", *FULL]),
        ("--quick", f"echo x > app/routes.py; {report()}", "full", ["patch", *FULL]),
        ("--quick", f"touch a b c d e f; {report()}", "standard", ["patch", "scope", *FULL[2:]]),
        ("--full", f"{TOUCH}; {report(escalate='quick')}", "full", FULL),
    ],
    ids=["asked", "risky diff", "wide diff", "never drops"],
)
def test_a_tier_only_rises(repo, flag, does, tier, steps):
    repo.tracker("run", flag, "--worker", does, "--attempts", 1)

    attempt = last(repo)
    assert (attempt["tier"], attempt["steps"]) == (tier, steps)


def test_a_run_says_why_it_escalated(repo):
    done = repo.tracker("run", "--quick", "--worker", f"echo x > app/routes.py; {report()}")

    assert "escalated to full: it changed app/routes.py, which is risky" in done.out + done.err


def test_an_orchestrator_outside_meets_the_same_contract(repo):
    claim = repo.json("dispatch", "01", "--worktree")
    tree, context = Repo(claim["worktree"]), Repo(claim["context"])
    own = ("finish", "01", "--attempt", 1)

    assert repo.error(*own, "--step", "scope")["code"] == "step-incomplete"
    assert repo.error(*own, "--step", "build")["code"] == "step-out-of-order"
    assert repo.error(*own, "--result", "complete")["code"] == "steps-pending"
    assert repo.error("accept", "01")["code"] == "steps-pending"

    tree.write("report.txt", "")
    for step in claim["steps"]:
        assert repo.json("next", "01")["step"] == step
        context.write(f"{step}.json", '{"summary": "Did it.", "artifacts": ["report.txt"]}')
        assert f"Status: {step} is complete" in repo.tracker(*own, "--step", step).out
    assert repo.json("accept", "01")["landed"]


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ('skill = "skills/patch"\n', "", "step-handler"),
        ("skills/patch", "skills/absent", "step-handler"),
        ("skills/patch", "skills/scope", "skill-name"),
        ('after = ["brief"]', 'after = ["breif"]', "unknown-step"),
        ('"skills/scope"', '"skills/scope"\nneeds = ["build"]', "step-cycle"),
        ('quick = ["patch"]', 'quick = ["build"]', "tier-gap"),
    ],
)
def test_steps_that_cannot_be_walked_are_found_by_check_and_stop_a_run(repo, old, new, code):
    repo.write("tracker.toml", SETTINGS.replace(old, new))

    assert code in [problem["code"] for problem in repo.json("check", code=1)["problems"]]
    assert repo.error("run", "--worker", TOUCH)["code"] == code
    assert not repo.git("branch", "--list", BRANCH)


def test_a_skill_that_no_step_uses_is_drift(repo):
    repo.write("skills/stray/SKILL.md", "---\nname: stray\n---\nUnused.\n")

    (problem,) = repo.json("check")["problems"]

    assert (problem["code"], problem["path"]) == ("skill-drift", "skills/stray/SKILL.md")


def test_a_worker_may_finish_its_step_itself(repo):
    worker = f'{TOUCH}; {report()}; tracker finish --step "$TRACKER_STEP"'

    repo.tracker("run", "--worker", worker, "--attempts", 1)

    assert last(repo)["steps"] == ["scope", "build", "check"]
