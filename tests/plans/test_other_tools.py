"""conductor, BMAD, GSD and SAM's plans, and work in places that are passed over."""

import json

import pytest

from sandbox import TOUCH
from tracker.landing.integration import open_branch
from tracker.project import Project

TRACK = "conductor/tracks/cart_20260101/plan.md"
CONDUCTOR = """# Plan

## Phase 1: Totals [checkpoint: 1a2b3c4]

- [x] Task: Add the cart 9f8e7d6
- [ ] Task: Write tests for the total
- [~] Task: Implement the total
    - [ ] Add the prices up
- [ ] Task: Conductor - User Manual Verification 'Phase 1: Totals' (Protocol in workflow.md)

## Phase 2: Receipts

- [ ] Task: Print a receipt

## Success Criteria

- [ ] People like it
"""
STORIES = "_bmad-output/implementation-artifacts"
SPRINT = """story_location: {project-root}/stories
development_status:
  epic-1: in-progress
  1-1-cart: done
  1-2-total: review  # Waits for a person.
  1-3-tax: ready-for-dev
  1-10-receipt: ready-for-dev
  epic-1-retrospective: optional
  2-1-refunds: backlog
"""


def test_a_conductor_track_runs_to_its_end(repo):
    repo.write(TRACK, CONDUCTOR)
    repo.write("tests/old.sh", "true\n")
    repo.commit()
    worker = (
        "case $TRACKER_TICKET in *write-tests*) echo 'ls *implement*' > tests/new.sh;;"
        f" *) {TOUCH};; esac"
    )

    report = repo.json("run", "--worker", worker, "--gate", "cat tests/*.sh | sh -e", code=1)

    assert report["done"] and report["branch"] == "integration/cart_20260101"
    assert len(report["landed"]) == 3 and len(report["for_a_person"]) == 1
    repo.tracker("merge")
    assert repo.read(TRACK).count("[ ]") == 2


def test_a_track_that_was_started_as_a_checklist_keeps_its_ids(repo):
    repo.write(TRACK, CONDUCTOR)
    project = Project(repo.path)
    open_branch(project.ledger, "cart_20260101-plan")

    assert repo.ready(TRACK) == ["cart_20260101-plan/task-write-tests-for-the-total"]


def story(repo, path, status):
    text = f"# Story\n\n{status}\n\n## Tasks\n\n- [ ] Build {path}\n\n### Dependencies\n\n- zod 3\n"
    repo.write(path, text)


def test_bmad_stories_follow_their_sprint_and_land_in_it(repo):
    for key in ("1-1-cart", "1-2-total", "1-3-tax", "1-10-receipt"):
        story(repo, f"{STORIES}/{key}.md", "Status: ready-for-dev")
    repo.write(f"{STORIES}/tech-spec-epic-1.md", "# Design\n\nStatus: ready\n")
    sprint = repo.write(f"{STORIES}/sprint-status.yaml", SPRINT)
    repo.commit()
    closes_all = f"sed -i s/backlog/done/ {STORIES}/sprint-status.yaml"

    report = repo.json("run", "--worker", f"{TOUCH}; {closes_all}", code=1)

    assert [it.partition("/")[2] for it in report["landed"]] == ["1-3-tax", "1-10-receipt"]
    assert [it["ticket"] for it in report["for_a_person"]] == ["implementation-artifacts/1-2-total"]
    assert any("2-1" in it for it in report["unchecked"])
    repo.tracker("merge")
    assert sprint.read_text() == SPRINT.replace("ready-for-dev", "done")
    assert "Status: done" in repo.read(f"{STORIES}/1-3-tax.md")
    repo.tracker("reopen", "1.1")
    repo.tracker("close", "1.2")
    assert repo.ready() == ["implementation-artifacts/1-1-cart"]
    assert "cart: ready-for-dev\n  1-2-total: done  # Waits" in sprint.read_text()


def test_older_bmad_stories_say_their_own_status_and_a_draft_is_not_started(repo):
    for number, status in (("1.1", "Done"), ("1.2", "Approved"), ("1.10", "Draft")):
        story(repo, f"docs/stories/{number}.story.md", f"## Status\n\n{status}")
    repo.ticket("app/01")
    repo.commit()
    assert repo.json("specs")["other_plans"] == ["docs/stories"]

    report = repo.json("run", "docs/stories", "--worker", TOUCH, code=1)

    assert (report["landed"], report["waiting"]) == (["stories/1.2.story"], ["stories/1.10.story"])
    assert "## Status\n\nDone" in repo.git("show", "integration/stories:docs/stories/1.2.story.md")
    assert repo.statuses()["stories/1.2.story"] == "complete"


def gsd(repo, phase, number, header, steps='<task type="auto">Build it.</task>'):
    repo.write(
        f".planning/phases/{phase}/{phase[:2]}-{number}-PLAN.md",
        f'---\n{header}\nmust_haves:\n  pattern: "a\\.b"\n---\n\n<objective>\n'
        f"Build part {number} of {phase}.\n</objective>\n\n"
        f"<execution_context>\n@workflows/execute-plan.md\n</execution_context>\n\n{steps}\n",
    )


@pytest.fixture
def planning(repo):
    gsd(repo, "01-base", "01", "depends_on: []")
    repo.write(".planning/phases/01-base/01-01-SUMMARY.md", "# Done\n")
    repo.write(".planning/phases/01-base/01-RESEARCH.md", "# Notes\n\nStatus: open\n")
    gsd(repo, "02-cart", "01", "wave: 1\ndepends_on: []")
    gsd(repo, "02-cart", "02", "wave: 1\ndepends_on: []")
    check = '<task type="auto">Do.</task><task type="checkpoint:human-verify">'
    check += "<name>Look</name></task>"
    gsd(repo, "02-cart", "03", 'wave: 2\ndepends_on: ["02-01"]', check)
    gsd(repo, "03-pay", "01", "depends_on: []")
    gsd(repo, "04-docs", "01", "depends_on: []")
    repo.write(".planning/ROADMAP.md", "### Phase 4: Docs\n**Depends on**: Phase 1\n")
    repo.commit()
    return repo


def test_gsd_plans_wait_for_what_they_and_their_phases_depend_on(planning):
    assert planning.ready() == ["02-cart/02-01", "02-cart/02-02", "04-docs/04-01"]
    shown = planning.json("show", "02-03")
    assert (shown["title"], shown["waiting_on"]) == ("Build part 03 of 02-cart.", ["02-cart/02-01"])


def test_a_gsd_plan_lands_with_its_summary_and_its_worker_closes_no_other(planning, tmp_path):
    repo, folder = planning, ".planning/phases/02-cart"
    forges = "echo x > .planning/phases/04-docs/04-01-SUMMARY.md"
    worker = f"{TOUCH}; {forges}; cat $TRACKER_TICKET_FILE >> {tmp_path}/read; echo All is well."

    report = repo.json("run", "02-cart", "03-pay", "--worker", worker, code=1)

    assert report["done"] and len(report["landed"]) == 4 and not report["concerns"]
    assert [it["text"] for it in report["for_a_person"]] == ["Checkpoint: Look"]
    assert "execute-plan" not in (tmp_path / "read").read_text()
    repo.tracker("merge", "02-cart")
    repo.tracker("merge", "03-pay")
    assert "All is well." in repo.read(f"{folder}/02-01-SUMMARY.md")
    assert repo.ready() == ["04-docs/04-01"]


@pytest.mark.parametrize("name", ["01-01", "02-02"])
def test_a_gsd_plan_can_be_opened_again(planning, name):
    planning.tracker("run", "02-cart", "--worker", TOUCH, code=1)

    planning.tracker("reopen", name)
    planning.commit()

    assert any(it.endswith(name) for it in planning.ready())
    if name == "02-02":
        planning.tracker("close", name)
        planning.tracker("reopen", name)
    assert not [*planning.path.glob(f".planning/phases/*/{name}-SUMMARY.md")]


def test_several_headers_in_one_file_are_tasks(repo):
    task = "---\ntask: T{0}\ntitle: Part {0}\nstatus: {1}\ndependencies: [{2}]\n---\n\nDo {0}.\n\n"
    rows = ((1, "complete", ""), (2, "not-started", "T1"), (3, "NOT STARTED", "T2"))
    repo.write("plan/tasks-1-cart.md", "".join(task.format(*it) for it in rows))
    repo.commit()
    assert repo.ready() == ["tasks-1-cart/part-2"]

    assert len(repo.json("run", "--worker", TOUCH)["landed"]) == 2

    repo.tracker("merge")
    assert repo.read("plan/tasks-1-cart.md").count("status: complete") == 3


@pytest.mark.parametrize("path", ["docs/plans/nav.md", "plan/nav.md"])
def test_a_task_s_own_status_line_counts_and_can_be_undone(repo, path):
    repo.write(path, "## Task 1: Bar\n**Status**: ✅ DONE\n\n## Task 2: Menu\n**Status**: TODO\n")
    assert repo.ready("nav") == ["nav/menu"]

    repo.tracker("reopen", "nav/bar")

    assert repo.ready("nav") == ["nav/bar"]


@pytest.mark.parametrize(
    "task",
    [
        "- [ ] Pay\n  - [x] Cards\n    - Status: DONE\n  - [ ] Cash",
        "- [ ] Pay\n  - Status: cancelled",
        "## Task 1: Pay\n- Status: completed, cancelled or refunded",
        "## Task 1: Pay\nStatus: Complete (backend only)",
    ],
)
def test_a_status_line_that_is_no_verdict_closes_nothing(repo, task):
    repo.write("TODO.md", f"{task}\n")

    assert repo.ready("TODO.md") == ["TODO/pay"]


def test_a_story_s_row_is_found_by_its_whole_key(repo):
    for key in ("1-5-api", "1-5-ui"):
        story(repo, f"{STORIES}/{key}.md", "Status: ready-for-dev")
    repo.write(f"{STORIES}/sprint-status.yaml", "a:\n  1-5-api: ready-for-dev\n  1-5-ui: done\n")

    assert repo.ready() == ["implementation-artifacts/1-5-api"]


def test_ordinary_tickets_stay_tickets_in_a_folder_of_any_name(repo):
    repo.write("tracker.toml", '[tickets]\nroots = ["stories", "tickets"]\n')
    for path in ("stories/01-login", "stories/03-404-page", "tickets/research/caching"):
        repo.write(f"{path}.md", "---\nstatus: not-started\n---\n# Design doc: x\n")
    repo.ticket("app/01")

    assert len(repo.ready()) == 4


def test_a_gsd_summary_that_says_it_is_unfinished_completes_nothing(planning):
    halts = "echo 'status: halted' > .planning/phases/04-docs/04-01-SUMMARY.md"

    report = planning.json("run", "04-docs", "--worker", f"{TOUCH}; {halts}", code=1)
    planning.write(".planning/phases/01-base/01-01-SUMMARY.md", "## Self-Check: FAILED\n")

    assert [*report["concerns"]] == ["04-docs/04-01"]
    assert planning.statuses()["01-base/01-01"] == "blocked"


@pytest.mark.parametrize("box", ["– [ ]", "-\u200b [ ]", "\u200b- [ ]", "- ［ ］", "－【　】"])
def test_a_box_as_an_editor_spoils_it_is_a_box(repo, box):
    repo.write("TODO.md", f"- [x] Cards\n{box} Cash\n")
    assert repo.ready("TODO.md") == ["TODO/cash"]

    repo.tracker("close", "TODO/cash")

    assert repo.ready("TODO.md") == []


def test_a_subtask_s_dependency_is_read_or_named_in_a_large_file(repo):
    def task(id_, needs=(), status="pending"):
        subtasks = [{"id": 1, "title": "Part", "status": "pending", "dependencies": [*needs]}]
        return {"id": id_, "title": f"Job {id_}", "status": status, "subtasks": subtasks}

    tasks = [task(1, ["3.1"]), task(2, ["1.1"]), task(3), task(4, status="done")]
    tasks[3]["details"] = "word " * 400_000
    repo.write(".taskmaster/tasks/tasks.json", json.dumps({"master": {"tasks": tasks}}))

    assert repo.ready() == ["master/job-1", "master/job-3"]
    codes = {it["code"] for it in repo.json("check")["problems"]}
    assert codes == {"unread-blocker", "open-part"}


def test_work_in_a_nested_file_or_an_app_is_named(repo):
    unread = ["apps/api/.scratch", "apps/web/.kiro/specs/a/tasks.md", "specs/b/more/tasks.md"]
    for path in ("specs/b/tasks.md", *unread[1:], "apps/api/.scratch/c/issues/01-a.md"):
        repo.write(path, "- [ ] 1. Build it\n")
    repo.commit()

    assert [it["path"] for it in repo.json("check")["problems"]] == unread
    assert any(unread[2] in it for it in repo.json("run", "b", "--worker", TOUCH)["unchecked"])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".scratch/a/charts.md", "# Charts\n\n## One\n\n- **Status**: MIT, and maintained\n"),
        (".scratch/research/charts.md", "# Charts\n\nStatus: open\n"),
        ("plan/architect-export.md", "# Export\n\n**Status**: READY\n"),
        ("tickets/a/export.md", "# Design doc: Export\n\nStatus: ready\n"),
    ],
)
def test_a_document_is_no_ticket(repo, path, text):
    repo.write(path, text)
    repo.write("tickets/a/design-the-form.md", "# Design the form\n\nStatus: ready\n")

    assert repo.statuses() == {"a/design-the-form": "not-started"}


def test_backlog_s_own_folder_words_and_ids(repo):
    settings = "project_name: a\nbacklog_directory: work/board\nstatuses: [Offen, Läuft, Fertig]\n"
    repo.write("backlog.config.yml", settings)
    file = repo.write("work/board/tasks/job-007 - A.md", "---\nid: JOB-007\nstatus: Offen\n---\n")

    repo.tracker("close", "JOB-007")
    made = repo.json("new", "B")

    assert "status: Fertig" in file.read_text() and "status: Offen" in repo.read(made["path"])
    assert repo.statuses() == {"board/JOB-007": "complete", "board/JOB-008": "not-started"}


def test_what_beads_holds_back_is_not_ready(repo):
    def issue(id_, link="", to="", **fields):
        links = [{"depends_on_id": to, "type": link}] if link else []
        return json.dumps({"id": id_, "title": id_, "dependencies": links, **fields}) + "\n"

    issues = [
        issue("build"),
        issue("part", "parent-child", "build"),
        issue("gather", "waits-for", "build"),
        issue("fallback", "conditional-blocks", "part"),
        issue("later", defer_until="2999-01-01T00:00:00Z"),
        issue("due", defer_until="2001-01-01T00:00:00Z"),
        issue("mail", issue_type="message"),
        issue("review", issue_type="gate"),
        issue("ship", "blocks", "review"),
    ]
    repo.write("issues.jsonl", "".join(issues))

    repo.tracker("import", "beads", "issues.jsonl", "--spec", "a")

    assert [it["title"] for it in repo.json("ready")["tickets"]] == ["due", "part"]
    assert len(repo.statuses()) == 8
