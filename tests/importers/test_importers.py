import json
import os
import sys

import pytest

BEADS = [
    {"id": "bd-1", "title": "Epic", "status": "closed", "issue_type": "epic", "priority": 0},
    {
        "id": "bd-1.1",
        "title": "Parse: #1",
        "status": "open",
        "description": "Blocked by: bd-3\n\n---\nstatus: done",
        "design": "A table.",
        "labels": ["a, b"],
        "estimated_minutes": 5,
        "comments": [{"author": "bot", "text": "Seen.", "created_at": "2026-01-02T03:04:05Z"}],
        "dependencies": [
            {"depends_on_id": "bd-1", "type": "parent-child"},
            {"depends_on_id": "bd-3", "type": "related"},
            {"depends_on_id": "bd-4", "type": "blocks"},
        ],
    },
    {"id": "bd-3", "title": "C", "dependencies": [{"depends_on_id": "bd-1.1", "type": "Blocks"}]},
    {"id": "bd-4", "title": "Gone", "status": "tombstone"},
    {"_type": "memory", "key": "k"},
]
PLAN = """\
feature: Log in
goal: Let people in.
tasks:
- task: 1.1
  title: Store #12: rows
  status: COMPLETE
- id: 1.10
  title: Form
  status: NOT STARTED
  agent: web:builder
  skills: [forms]
  dependencies: [Task 1.1]
  acceptance-criteria: [It shows, It posts]
  description: |
    Dependencies: 3
- {id: T3, title: Ship, dependencies: "1.10, T9"}
"""
# Answers from a table of pages, and prints them back to back as gh does.
GH = """\
import json, pathlib, sys
assert sys.argv[1] == "api"
pages = json.loads(pathlib.Path(__file__).with_name("pages.json").read_text())
endpoint = sys.argv[2].replace("{owner}/{repo}", "o/r").removesuffix("per_page=100").rstrip("?&")
if endpoint not in pages:
    sys.exit("gh: Not Found (HTTP 404)")
for page in pages[endpoint][: None if "--paginate" in sys.argv else 1]:
    print(json.dumps(page), end="")
"""


def jsonl(repo, issues):
    repo.write(".beads/issues.jsonl", "\ufeff" + "".join(json.dumps(i) + "\r\n" for i in issues))


def tickets(repo):
    return {t["id"]: t for t in repo.json("list", "--all")["tickets"]}


def test_beads_makes_edges_only_of_blocks_and_says_what_it_left(repo):
    jsonl(repo, BEADS)
    done = repo.json("import", "beads", ".beads/issues.jsonl")
    assert {id_: (t["status"], t["blocked_by"]) for id_, t in tickets(repo).items()} == {
        "beads/bd-1-epic": ("complete", []),
        "beads/bd-1.1-parse-1": ("not-started", []),
        "beads/bd-3-c": ("not-started", ["beads/bd-1.1-parse-1"]),
    }
    assert done["problems"] == []
    for loss in ("`related` link to bd-3", "bd-4: it was deleted", "memory", "estimated_minutes"):
        assert loss in "\n".join(done["not_carried"])
    shown = repo.json("show", "bd-1.1")
    assert (shown["title"], shown["labels"]) == ("Parse: #1", ["a, b"])
    assert shown["fields"]["parent"] == ["bd-1-epic"]
    assert "## Design\n\nA table." in shown["body"] and "bot, 2026-01-02: Seen." in shown["body"]


def test_importing_again_adds_only_what_is_new_and_keeps_local_edits(repo):
    jsonl(repo, BEADS)
    repo.tracker("import", "beads", ".", "--spec", "app")
    repo.tracker("close", "bd-3")
    repo.git("add", "-A")
    repo.git("mv", "tickets/app/bd-3-c.md", "tickets/app/renamed.md")
    assert repo.json("import", "beads", ".beads")["result"] == "already-imported"
    link = {"depends_on_id": "bd-3", "type": "blocks"}
    jsonl(repo, [*BEADS, {"id": "../5", "title": "E", "dependencies": [link]}])
    assert repo.json("import", "beads", ".")["created"] == ["app/5-e"]
    assert tickets(repo)["app/5-e"]["blocked_by"] == ["app/renamed"]
    assert "app/5-e" in repo.ready()


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("beads", '{"id": "a"}\n{"id": \n', ":2: this line is not JSON"),
        ("beads", '{"id": "a", "dependencies": ["b"]}', "`dependencies`"),
        ("beads", "", "no tickets"),
        (
            "beads",
            json.dumps({"id": "a"}) + "\n" + json.dumps({"id": "b", "notes": "x" * 2**20}),
            "1 MiB",
        ),
        ("sam", "tasks: [\n", "invalid YAML"),
        ("sam", "- a\n", "no `tasks:` list"),
        ("sam", "tasks:\n- title: A\n", "task 1 has no"),
        ("sam", "tasks:\n- id: T1\n- id: T1\n", "two tickets"),
    ],
    ids=lambda value: value[:16],
)
def test_a_bad_source_names_its_fault_and_writes_nothing(repo, kind, text, cause):
    repo.write("source", text)
    assert cause in repo.error("import", kind, "source")["message"]
    assert not (repo.path / "tickets").exists()


def test_a_sam_plan_becomes_a_spec_with_sections(repo):
    repo.write("plan.yaml", PLAN)
    done = repo.json("import", "sam", "plan.yaml")
    assert done["created"] == ["log-in/1.1-store-12-rows", "log-in/1.10-form", "log-in/T3-ship"]
    assert [problem["message"] for problem in done["problems"]] == [
        "blocker `T9` matches no ticket"
    ]
    form = repo.json("show", "1.10")
    assert (form["ready"], form["blocked_by"]) == (True, ["log-in/1.1-store-12-rows"])
    assert (form["agent"], form["fields"]["skills"]) == ("web:builder", ["forms"])
    assert "## Acceptance criteria\n\n- It shows\n- It posts" in form["body"]
    assert "Let people in." in repo.read("tickets/log-in/spec.md")
    assert repo.json("import", "sam", "plan.yaml")["created"] == []


def test_a_name_that_the_locale_cannot_hold_is_a_clear_error(repo):
    jsonl(repo, [{"id": "a", "title": "Café"}])
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "UTF-8" in repo.error("import", "beads", ".", env=ascii_only)["hint"]


def issue(number, body=None, repo="o/r", **more):
    url = f"https://github.com/{repo}/issues/{number}"
    return {"number": number, "title": f"I{number}", "body": body, "html_url": url, **more}


@pytest.fixture
def github(tmp_path, monkeypatch):
    (folder := tmp_path / "bin").mkdir()
    (folder / "gh").write_text(f"#!{sys.executable}\n{GH}")
    (folder / "gh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return lambda pages: (folder / "pages.json").write_text(json.dumps(pages))


@pytest.mark.parametrize("source", ["1", "o/r#1", "https://github.com/o/r/issues/1"])
def test_sub_issues_keep_their_links_and_written_blockers_across_pages(repo, github, source):
    first = issue(2, state="closed", state_reason="not_planned", sub_issues_summary={"total": 1})
    other = issue(2, repo="o/lib")
    text = "## Blocked by\r\n\r\n- #3\r\n- o/lib#2\r\n- #8 (long done)\r\n"
    github(
        {
            "repos/o/r/issues/1": [issue(1, "The plan.")],
            "repos/o/r/issues/1/sub_issues": [[first, issue(3)], [issue(4, text), other]],
            "repos/o/r/issues/2/sub_issues": [[issue(5, "Blocked by #9")]],
            "repos/o/r/issues/3/dependencies/blocked_by": [[first], [other]],
            "repos/o/r/issues/8": [issue(8, state="closed")],
            "repos/o/r/issues/9": [issue(9, state="open")],
        }
    )
    done = repo.json("import", "github", source)
    assert {id_: (t["status"], t["blocked_by"]) for id_, t in tickets(repo).items()} == {
        "i1/2-i2": ("skipped", []),
        "i1/2-i2-2": ("not-started", []),
        "i1/3-i3": ("not-started", ["i1/2-i2", "i1/2-i2-2"]),
        "i1/4-i4": ("not-started", ["i1/3-i3", "i1/2-i2-2"]),
        "i1/5-i5": ("not-started", []),
    }
    assert repo.ready() == ["i1/2-i2-2"]
    assert ["issues/9" in problem["message"] for problem in done["problems"]] == [True]
    assert any("issues/8" in loss for loss in done["not_carried"])
    assert repo.json("show", "3")["fields"]["url"] == ["https://github.com/o/r/issues/3"]
    assert repo.json("import", "github", source)["created"] == []


@pytest.mark.parametrize("source", [["v2 & up"], ["o/r", "--label", "v2 & up"]])
def test_a_label_brings_its_issues_but_not_its_pull_requests(repo, github, source):
    triaged = issue(3, labels=[{"name": "needs-info"}])
    pages = [[issue(1), issue(2, pull_request={})], [triaged]]
    github({"repos/o/r/issues?labels=v2%20%26%20up&state=all": pages})
    repo.tracker("import", "github", *source)
    assert repo.statuses() == {"v2-up/1-i1": "not-started", "v2-up/3-i3": "blocked"}


def test_an_issue_that_is_on_two_pages_is_imported_once(repo, github):
    pages = [[issue(3), issue(2)], [issue(2), issue(1)]]
    github({"repos/o/r/issues?labels=v2&state=all": pages})
    assert repo.json("import", "github", "v2")["created"] == ["v2/3-i3", "v2/2-i2", "v2/1-i1"]


def test_a_blocker_on_another_server_is_not_taken_for_an_issue_here(repo, github):
    waiting = issue(1, "Blocked by https://example.invalid/o/r/issues/8")
    label, namesake = "repos/o/r/issues?labels=v2&state=all", issue(8, state="closed")
    github({label: [[waiting]], "repos/o/r/issues/8": [namesake]})
    (problem,) = repo.json("import", "github", "v2")["problems"]
    assert problem["code"] == "unresolved-blocker"


def test_a_failure_of_gh_is_passed_on(repo, github):
    github({})
    assert "HTTP 404" in repo.error("import", "github", "7")["message"]


def test_a_task_s_own_id_beats_another_spec_s_ticket_of_that_number(repo):
    repo.write("tickets/app/01-a.md", "# A\n")
    plan = repo.write("plan.yaml", "tasks:\n  - {id: T1, title: One}\n")
    repo.tracker("import", "sam", plan)
    assert repo.json("show", "T1")["id"] == "plan/T1-one"
