"""A line that looks like a blocker is read or reported, and a document is no ticket."""

import pytest

A, B = ".scratch/app/issues/01-a.md", ".scratch/app/issues/02-b.md"


@pytest.fixture
def read(repo):
    repo.write(A, "# A\n")
    repo.write(B, "# B\n")

    def read(text):
        repo.write(".scratch/app/issues/03-c.md", text)
        shown = repo.json("show", "03")
        return [it[4:6] for it in shown["blocked_by"]], [it["code"] for it in shown["problems"]]

    return read


@pytest.mark.parametrize("gap", ["\n", ", ", " and ", "\n\n", ",\n", " "])
@pytest.mark.parametrize("form", ["{}", "`{}`", "../../../{}", "[it](/{})"])
def test_every_path_under_the_label_counts(read, gap, form):
    assert read(f"## Blocked by\n\n{form.format(A)}{gap}{form.format(B)}\n") == (["01", "02"], [])


@pytest.mark.parametrize(
    "text",
    [
        "Requires: 01",
        "**After:** 01-a",
        "## Needs\n\n- #1",
        "---\nstatus: open\nrequires:\n  - 01\n---",
        "This depends on ticket 1 being merged.",
        "Dependencies: 2 GPUs",
        "Blocked by: 02\n\nDo it after 01.",
    ],
)
def test_what_only_looks_like_a_blocker_is_reported(read, text):
    assert read(f"{text}\n") == (["02"] * text.startswith("Blocked"), ["unread-blocker"])


@pytest.mark.parametrize(
    "text",
    [
        "It needs 2 passes.",
        "Requires: Python 3",
        "It does not depend on 01.",
        "```\nAfter: 01\n```",
    ],
)
def test_prose_is_not(read, text):
    assert read(f"{text}\n") == ([], [])


def test_prerequisites_are_read(read):
    assert read("Prerequisites: 01, 2\n") == (["01", "02"], [])


def test_a_header_in_a_fence_keeps_its_ticket_from_starting(repo, read):
    assert read("# C\n\n```yaml\nblocked_by: [01]\n```\n") == ([], ["fenced-header"])
    assert "app/03-c" not in repo.ready()


def test_a_document_among_tickets_is_none(repo):
    repo.ticket("app/01")
    repo.ticket("app/design")
    repo.write("tickets/app/meeting-notes.md", "---\ntitle: Monday\n---\n")
    repo.write("tickets/app/adr-001-storage.md", "# Storage\n\nStatus: Accepted\n")

    assert [*repo.statuses()] == ["app/01", "app/design"]
    assert [it["code"] for it in repo.json("check")["problems"]] == ["not-a-ticket"] * 2


def test_a_tool_s_folder_is_known_by_what_is_in_it(repo):
    header = "---\nid: TASK-1\nstatus: To Do\ncreated_date: '2026-01-01'\n---\n"
    repo.write(".work/tasks/task-1 - A.md", header)
    repo.write(".work/docs/doc-1 - Guide.md", header.replace("TASK", "doc"))
    repo.write(".work/own/x.md", "Text.\n")

    repo.tracker("close", "1")

    assert [*repo.statuses()] == ["work/TASK-1"] and "Done" in repo.read(
        ".work/tasks/task-1 - A.md"
    )
