"""Plans through the command: found, run, edited and merged where they lie."""

import json

import pytest

from plan_files import CHECKLIST, IDS, PLANS, RALPH, SPEC_KIT
from sandbox import TOUCH

BRANCH = "integration/export"
every_format = pytest.mark.parametrize("path", PLANS)


def tasks(repo, *args):
    return {it["id"]: it for it in repo.json("list", "--all", *args)["tickets"]}


def commit(repo, path, text):
    repo.write(path, text)
    repo.commit()


@every_format
def test_it_runs_to_the_end_and_the_file_alone_then_says_so(repo, tmp_path, path):
    commit(repo, path, PLANS[path])
    listed = tasks(repo, path)
    assert [it["blocked_by"] for it in listed.values()] == [[], IDS[:1], IDS[1:2]]
    assert [*listed] == IDS and all(it["line"] for it in listed.values())

    assert repo.json("run", path, "--worker", TOUCH)["landed"] == IDS[1:]

    assert repo.git("diff", "--name-only", f"{BRANCH}~", BRANCH).split() == sorted(
        [path, "polish.txt"]
    )
    repo.tracker("merge")
    assert repo.git("status", "--porcelain") == ""
    repo.git("clone", "-q", "--single-branch", ".", tmp_path / "clone")
    assert type(repo)(tmp_path / "clone").json("list", path)["tickets"] == []


@every_format
def test_tasks_that_are_unblocked_land_at_once_though_their_workers_tick(repo, path):
    repo.write(path, PLANS[path])
    repo.tracker("list", path)
    repo.tracker("unblock", "export/polish", "--by", "export/write-rows")
    repo.commit()
    assert repo.ready("export") == IDS[1:]
    tick = f"""sed -i 's/\\[ \\]/[x]/; s/false/true/; s/pending/done/' {path}; echo " " >> {path}"""

    report = repo.json("run", "export", "--worker", f"{TOUCH}; {tick}", "--attempts", 1)

    first = repo.git("show", f"{BRANCH}~:{path}")
    assert sorted(report["landed"]) == sorted(IDS[1:]) and report["concerns"] == {}
    repo.write(path, first)
    repo.git("branch", "-D", BRANCH)
    assert repo.ready("export") == report["landed"][1:]


@every_format
def test_editing_commands_work_or_are_refused_by_name(repo, path):
    commit(repo, path, PLANS[path])
    repo.tracker("show", path)

    repo.tracker("close", *IDS[1:])
    assert repo.json("list", path)["tickets"] == []
    repo.tracker("reopen", *IDS)
    repo.tracker("block", "export/polish", "--by", "export/setup")
    assert sorted(tasks(repo, path)[IDS[2]]["blocked_by"]) == sorted(IDS[:2])
    assert repo.error("block", IDS[0], "--by", IDS[2], code=3)["code"] == "cycle"
    before = repo.read(path)
    refused = [("note", IDS[0], "x"), ("set", IDS[0], "labels=a"), ("mv", IDS[0], "x")]
    for command in [*refused, ("rm", IDS[2]), ("archive", path), ("new", "X", "--spec", "export")]:
        assert repo.error(*command, code=3)["code"] == "not-in-format"
    assert repo.read(path) == before and repo.ready("export") == IDS[:1]


def test_a_worker_that_only_ticks_has_done_nothing(repo):
    commit(repo, "export.md", CHECKLIST)

    report = repo.json("run", "export.md", "--worker", "sed -i 's/\\[ /[x/' export.md", code=1)

    assert report["landed"] == [] and report["failed"] == IDS[1:2]


def test_a_task_waits_for_every_earlier_open_one(repo):
    repo.write("TODO.md", "- [ ] A\n- [x] B\n- [ ] C\n  Blocked by: none\n- [x] D\n- [ ] E\n")

    assert tasks(repo, "TODO.md")["TODO/e"]["waiting_on"] == ["TODO/a", "TODO/c"]
    plan = repo.json("run", "TODO.md", "--dry-run")
    assert [it["round"] for it in plan["tickets"]] == [1, 1, 2]


def test_blockers_are_named_as_people_name_them_and_others_are_reported(repo):
    said = ["", "Blocked by: none", "**Blocked by:** Phase 1, T002", "Blocked by: 9"]
    said += ["Blocked by: none\n\nDepends on: Phase 2"]
    phases = (f"## Phase {n}: P{n}\n{it}\n- [ ] T00{n} Do\n" for n, it in enumerate(said, 1))
    repo.write("specs/a/tasks.md", "".join(phases))

    listed = repo.json("list")

    assert listed["tickets"][2]["blocked_by"] == ["a/p1", "a/p2"]
    problems = [(it["code"], it["line"]) for it in listed["problems"]]
    assert problems == [("unresolved-blocker", 11), ("unread-blocker", 16)]
    assert repo.ready() == ["a/p1", "a/p2", "a/p5"]


def test_a_worker_is_pointed_at_its_section_and_the_design(repo, tmp_path):
    repo.write("specs/export/plan.md", "The design.\n")
    commit(repo, "specs/export/tasks.md", SPEC_KIT)
    worker = f'{{ cat - "$TRACKER_TICKET_FILE"; }} > {tmp_path}/${{TRACKER_TICKET#*/}}; {TOUCH}'

    repo.tracker("run", "--worker", worker)

    seen = (tmp_path / "write-rows").read_text()
    assert "specs/export/plan.md" in seen and "lines 13 to 19" in seen
    assert "T002.1 Write it" in seen and "T003" not in seen


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_task_that_is_inserted_gets_no_landing_and_takes_none(repo, is_committed):
    commit(repo, "specs/export/tasks.md", SPEC_KIT)
    repo.tracker("run", "--worker", TOUCH)
    new = "## Phase 3: Quote cells\n\n- [ ] T002 Quote\n\n## Phase 4:"
    repo.write("specs/export/tasks.md", SPEC_KIT.replace("## Implementation Phase 3:", new))
    if is_committed:
        repo.commit()

    assert repo.json("run", "--worker", TOUCH)["landed"] == ["export/quote-cells"]

    repo.tracker("merge")
    assert "[ ] T0" not in repo.read("specs/export/tasks.md")
    assert "Quote cells" in repo.read("specs/export/tasks.md")


def test_the_next_plan_at_the_same_path_is_new_work(repo):
    commit(repo, "prd.json", RALPH)
    repo.tracker("run", "--worker", TOUCH)
    repo.tracker("merge")

    commit(repo, "prd.json", RALPH.replace("Write rows", "Read rows"))

    assert repo.json("run", "--worker", "date +%N >> more")["landed"] == [
        "export/read-rows",
        IDS[2],
    ]


def test_an_untracked_plan_is_ticked_where_it_lies(repo):
    repo.write("export.md", CHECKLIST)

    repo.tracker("run", "export.md", "--worker", TOUCH)

    assert repo.read("export.md") == CHECKLIST.replace("[ ]", "[x]")
    assert "export.md" not in repo.git("ls-tree", BRANCH)


def test_a_revert_unticks_and_a_merge_by_hand_ticks(repo):
    commit(repo, "export.md", CHECKLIST)
    repo.tracker("run", "export.md", "--worker", TOUCH)

    repo.tracker("revert", IDS[1], "--reason", "No.", "--with-dependents")

    assert repo.git("diff", "main", BRANCH) == "" and repo.ready() == IDS[1:2]
    repo.commit(f"Do both\n\nCloses {IDS[1]} and {IDS[2]}")
    repo.tracker("close", "--merged")
    assert repo.git("show", "HEAD:export.md") == CHECKLIST.replace("[ ]", "[x]").strip()


def test_beside_tickets_a_plan_is_only_mentioned_until_it_is_named(repo):
    repo.spec({"01": []})
    commit(repo, "specs/export/tasks.md", SPEC_KIT)

    assert "specs/export/tasks.md" in repo.tracker("specs").err
    assert repo.ready("specs/export") == repo.ready("export") == IDS[1:2]
    assert repo.ready() == ["app/01"]


@pytest.mark.parametrize("root", ["work", "work/export", "work/export/tasks.md"])
def test_roots_find_a_plan_and_invent_no_ticket_from_its_documents(repo, root):
    for name in (
        "spec",
        "data",
        "contracts/01-api",
        "checklists/ux",
        "../next/spec",
        "../next/plan",
    ):
        repo.write(f"work/export/{name}.md", "# A document\n\n**Status**: Draft\n\n- [ ] Read\n")
    repo.write("work/export/tasks.md", SPEC_KIT)
    repo.write("tracker.toml", f'[tickets]\nroots = ["{root}"]\n')

    assert [*tasks(repo)] == IDS and repo.json("check")["problems"] == []
    assert [it["spec"] for it in repo.json("specs")["specs"]] == ["export"]


def test_a_superpowers_plan_is_never_started_unless_it_is_named(repo):
    path = "docs/superpowers/plans/export.md"
    repo.write("docs/superpowers/plans/design.md", "# Design\n\n- [ ] A thought\n")
    commit(repo, path, PLANS[path])

    assert repo.error("run", "--worker", TOUCH, code=3)["code"] == "unnamed-plan"
    assert repo.error("dispatch", "--next", code=3)["code"] == "not-ready"


def test_a_broken_plan_hides_no_other_and_each_tag_is_a_spec(repo):
    repo.write("prd.json", "{\n,")
    states = ["review", "deferred", "cancelled", "pending"]
    tags = {it: {"tasks": [{"id": 1, "title": "A", "status": it}]} for it in states}
    repo.write(".taskmaster/tasks/tasks.json", json.dumps(tags, indent=1))

    listed = repo.json("list", "--all")

    assert [it["status"] for it in listed["tickets"]] == [
        "in-progress",
        "deferred",
        "skipped",
        "not-started",
    ]
    assert [(it["path"], it["line"]) for it in listed["problems"]] == [("prd.json", 2)]
    repo.commit()
    repo.tracker("run", "pending", "--worker", TOUCH)


def test_init_hides_no_plan(repo):
    repo.write("prd.json", RALPH)

    assert repo.json("init")["written"] == ["tracker.toml"] and repo.ready() == IDS[1:2]


def test_a_storys_blockers_under_another_key_are_reported(repo):
    stories = [{"id": "A-1", "title": "A", "blockedBy": ["A-2"]}, {"id": "A-2", "title": "B"}]
    repo.write("prd.json", json.dumps({"userStories": stories}))

    assert [it["code"] for it in repo.json("check")["problems"]] == ["unread-blocker"]


def test_a_plan_with_no_tasks_is_reported(repo):
    repo.write("specs/a/tasks.md", "# Tasks\n\n| T001 | Write rows |\n")

    assert [it["code"] for it in repo.json("list")["problems"]] == ["no-tasks"]


def test_plans_of_one_name_are_specs_of_their_own(repo):
    for package in "abc":
        repo.write(f"work/{package}/docs/tasks.md", "- [ ] Test it\n")
    repo.write("tracker.toml", '[tickets]\nroots = ["work"]\n')

    assert [*tasks(repo)] == [f"{it}/test-it" for it in ("docs", "docs-work", "docs-work-c")]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("specs/export/tasks.md", "Document it\n", "Document it\n- [ ] T004 Translate it\n"),
        ("prd.json", '"title": "Polish",', '"title": "Polish", "description": "The next one",'),
    ],
)
@pytest.mark.parametrize("is_built", [True, False])
def test_a_landing_does_not_close_a_task_that_now_asks_for_more(repo, path, old, new, is_built):
    commit(repo, path, PLANS[path])
    repo.tracker("run", "--worker", TOUCH)

    commit(repo, path, PLANS[path].replace(old, new))

    assert repo.ready() == IDS[2:]
    if is_built:
        assert repo.json("run", "--worker", "echo more > more")["landed"] == IDS[2:]
    repo.tracker("merge", *["--force"] * (not is_built))
    assert repo.git("status", "--porcelain") == ""
    repo.git("branch", "-d", BRANCH)
    assert repo.ready() == ([] if is_built else IDS[2:])


def test_renumbering_what_a_task_mentions_keeps_its_landing(repo):
    path = "docs/superpowers/plans/export.md"
    commit(repo, path, PLANS[path])
    repo.tracker("run", path, "--worker", TOUCH)

    repo.write(path, PLANS[path].replace("Task 0", "Task 7"))

    assert repo.ready() == []


def test_a_task_does_not_get_the_landing_of_a_twin_that_was_deleted(repo):
    commit(repo, "TODO.md", "- [ ] Check\n- [ ] Write\n- [ ] Check\n")
    worker = f"[ $TRACKER_TICKET != TODO/write ] && {TOUCH}"
    repo.tracker("run", "TODO.md", "--worker", worker, "--attempts", 1, code=1)

    commit(repo, "TODO.md", "- [ ] Write\n- [ ] Check\n")

    assert repo.statuses()["TODO/check"] == "not-started"


@pytest.mark.parametrize("path", ["export.md", ".taskmaster/tasks/tasks.json"])
def test_with_the_hooks_a_plain_merge_joins_ticks(repo, path):
    commit(repo, path, PLANS[path].replace("    * [ ] With a header\n", ""))
    repo.tracker("list", path)
    repo.tracker("hooks", "install")
    for branch, id_ in (("one", IDS[1]), ("other", IDS[2])):
        repo.git("switch", "-c", branch, "main")
        repo.tracker("close", id_)
        repo.commit()

    repo.git("merge", "one")

    assert repo.json("list", path)["tickets"] == []
    assert path == "export.md" or '"completedCount": 3' in repo.read(path)
