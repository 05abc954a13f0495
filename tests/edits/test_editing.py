import pytest

from sandbox import finish
from tracker import edits
from tracker.commands import close as closing
from tracker.commands.reopen import reopen
from tracker.errors import Refused, TrackerError
from tracker.project import Project
from tracker.statuses.reasons import why_not_for_a_worker

PATH = "tickets/app/03-c.md"
HEADER = (
    "\ufeff---\r\n# Keep me.\r\ntitle: 'C: the third'\r\nzeta: {a: 1}\r\nstatus: todo # for now\r\n"
    "blocked-by:\r\n  - 01\r\nassignee: @me\r\npriority: high\r\nlabels: []\r\n---\r\nBody"
)
MARKDOWN = "# C\n\n**Status:** ready-for-human\nAssignee:\n\n## Blocked by\n\nNone — start now.\n"
SPLIT = "# C\n\nStatus: ready-for-human\nState: closed\n"


@pytest.fixture
def project(repo):
    repo.spec({"01-a": [], "02-b": ["01-a"], "03-c": []})
    return Project(repo.path)


def ticket(project, name="app/03"):
    return project.store.load().ticket(name)


@pytest.mark.parametrize(
    ("text", "key", "there", "back"),
    [
        (HEADER, "status", "complete", "not-started"),
        (HEADER, "title", 'It\'s "new"', "C: the third"),
        (HEADER, "assignee", "you", "@me"),
        (HEADER, "assignee", "", "@me"),
        (HEADER, "priority", "3", "1"),
        (HEADER, "labels", "a, b", ""),
        (HEADER, "files", "src/{a,b}.py", ""),
        (HEADER, "blocked_by", "02", "app/01-a"),
        (HEADER, "blocked_by", "", "01"),
        (MARKDOWN, "status", "skipped", "not-started"),
        (MARKDOWN, "status", "done", "ready-for-human"),
        (SPLIT, "status", "not-started", "complete"),
        (SPLIT, "state", "open", "closed"),
        ("# C\n\nLabels: `ui`\n", "labels", "a, b", "ui"),
        (MARKDOWN, "title", "新しい", "C"),
        (MARKDOWN, "assignee", "you", ""),
        (MARKDOWN, "context", "some text", ""),
        (MARKDOWN, "blocked_by", "01, 02", "[]"),
    ],
    ids=lambda value: ascii(value)[:12],
)
def test_setting_a_field_back_restores_the_committed_bytes(repo, project, text, key, there, back):
    repo.write(PATH, text)
    repo.commit()
    assert edits.set_fields(project, "03", {key: there}).result == "set"
    assert edits.set_fields(project, "03", {key: there}).result == "already-set"
    edits.set_fields(project, "03", {key: back})
    assert repo.read(PATH) == text


def test_quotes_leave_with_the_value_that_needed_them(repo, project):
    text = "---\ntitle: Never committed\n---\n"
    repo.write(PATH, text)
    for title in ("Now: #1", "Never committed"):
        edits.set_fields(project, "03", {"title": title})
    assert repo.read(PATH) == text


def test_a_status_that_is_split_over_labels_is_reopened_in_each(repo, project):
    repo.write(PATH, "Status: done\nState: closed\nTriage: ready-for-human\n")
    reopen(project, "03")
    assert ticket(project).status == "not-started"
    assert "ready-for-human" in why_not_for_a_worker(ticket(project), False).cause


@pytest.mark.parametrize("mark", ["Labels: ui, ready-for-human", "Triage: ready-for-human"])
def test_a_label_or_a_triage_role_keeps_a_ticket_for_a_person(repo, project, mark):
    repo.write(PATH, f"Status: open\n{mark}\n")
    assert "ready-for-human" in why_not_for_a_worker(ticket(project), False).cause


def test_closing_keeps_comments_unknown_keys_line_ends_and_the_bom(repo, project):
    repo.write(PATH, HEADER)
    closing.close(project, "03")
    assert repo.read(PATH) == HEADER.replace("status: todo", "status: complete")


def test_a_comment_typed_since_the_commit_survives_setting_a_field_back(repo, project):
    text = repo.read(PATH).replace("not-started", "not-started # ask first")
    repo.write(PATH, text)
    closing.close(project, "03")
    reopen(project, "03")
    assert repo.read(PATH) == text


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"blokced_by": "01"}, "near-miss"),
        ({"a: b": "c"}, "bad-field"),
        ({"blocked_by": "09"}, "unknown-ticket"),
        ({"blocked_by": "03"}, "cycle"),
        ({"agent": "\udcff"}, "bad-text"),
        ({"agent": "x" * (1 << 20)}, "limit"),
    ],
)
def test_one_bad_field_changes_nothing(repo, project, fields, code):
    with pytest.raises(TrackerError) as raised:
        edits.set_fields(project, "03", {"priority": "1", **fields})
    assert raised.value.code == code
    assert not repo.git("status", "--porcelain")


def test_an_id_is_not_changed_under_the_tickets_that_use_it(repo, project):
    repo.write(".tickets/t-1.md", "---\nid: t-1\ndeps: []\n---\n")
    with pytest.raises(TrackerError, match="same ticket"):
        edits.set_fields(project, "t-1", {"id": "../../x"})


@pytest.mark.parametrize("text", [None, "# App\n\nStatus: draft\n", "---\ntitle: App\n---\n"])
@pytest.mark.parametrize("context", ["uses a: b, c", "two\nlines"])
def test_a_spec_takes_fields_with_or_without_a_file(repo, project, text, context):
    repo.write("tickets/app/spec.md", text) if text else repo.git("rm", "tickets/app/spec.md")
    repo.tracker("set", "app", f"context={context}")
    assert repo.json("show", "app")["fields"]["context"] == context


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Blocked by: 01\n", "Blocked by: 01, 02-b\n"),
        ("Blocked by: 01 — the parser\n", "Blocked by: 02-b; 01 — the parser\n"),
        ("## Blocked by\n\n- [x] 01\n", "## Blocked by\n\n- [x] 01\n- [ ] 02-b\n"),
        ("## Blocked by\n\nNone\n\nProse.\n", "## Blocked by\n\n02-b\n\nProse.\n"),
        ("---\ndeps:\n  - '01'\n---\n", "---\ndeps:\n  - '01'\n  - '02-b'\n---\n"),
    ],
)
def test_block_and_unblock_keep_the_style_of_the_list(repo, project, before, after):
    repo.write(PATH, before)
    assert edits.block(project, "03", "02").result == "blocked"
    assert repo.read(PATH) == after
    assert edits.block(project, "03", "02").result == "already-blocked"
    assert edits.unblock(project, "03", "02").result == "unblocked"
    assert repo.read(PATH) == before
    assert edits.unblock(project, "03", "02").result == "already-unblocked"


def test_block_leaves_a_list_of_libraries_alone(repo, project):
    repo.write(PATH, "# C\n\n## Dependencies\n\n- requests\n")
    edits.block(project, "03", "02")
    assert repo.read(PATH) == "# C\n\nBlocked by: 02-b\n\n## Dependencies\n\n- requests\n"


def test_block_refuses_a_cycle_and_shows_it(project):
    edits.block(project, "03", "02")
    with pytest.raises(Refused, match="app/01-a -> app/03-c -> app/02-b -> app/01-a"):
        edits.block(project, "01", "03")


def test_unblock_takes_one_ticket_out_of_a_range(repo, project):
    repo.write(PATH, "Blocked by: 01-02\n")
    edits.unblock(project, "03", "01")
    assert ticket(project).blocked_by == ("app/02-b",)


def test_a_deleted_blocker_is_reported_and_can_be_unblocked(repo, project):
    repo.git("rm", "tickets/app/01-a.md")
    assert repo.tracker("check", code=1).out.startswith("tickets/app/02-b.md:4: blocker `01-a`")
    assert repo.ready() == ["app/03-c"]
    repo.tracker("unblock", "02", "--by", "app/01-a")
    assert repo.ready() == ["app/02-b", "app/03-c"]


def test_unblock_finds_an_edge_that_the_blocker_declares(repo, project):
    repo.write(".beans/x-1--a.md", "---\nblocking: [x-2]\n---\n")
    repo.write(".beans/x-2--b.md", "---\nstatus: todo\n---\n")
    edits.unblock(project, "x-2", "x-1")
    assert repo.read(".beans/x-1--a.md") == "---\nblocking: []\n---\n"


def test_sixteen_processes_edit_one_ticket_and_every_edit_survives(repo, project):
    commands = [("note", "03", f"note {n}.") for n in range(7)]
    commands += [("set", "03", f"key{n}=value{n}") for n in range(7)]
    commands += [("close", "03"), ("block", "03", "--by", "01")]
    assert [finish(p).code for p in [repo.start(*command) for command in commands]] == [0] * 16
    text = repo.read(PATH)
    assert all(f"note {n}." in text and f"key{n}: value{n}\n" in text for n in range(7))
    assert (ticket(project).status, ticket(project).blocked_by) == ("complete", ("app/01-a",))


@pytest.mark.parametrize(
    ("typed", "cause"), [("---\nlabels: [a\n---\n", "invalid YAML"), ("Blocked by: 02\n", "cycle")]
)
def test_edit_keeps_wrong_text_and_can_open_it_again(repo, project, typed, cause):
    good, draft = repo.read("tickets/app/01-a.md"), repo.write("../draft", typed)
    editor = {"EDITOR": f"cp {draft}"}
    assert cause in repo.tracker("edit", "01", env=editor, code=1).err
    assert repo.read("tickets/app/01-a.md") == typed
    draft.write_text(good)
    assert repo.json("edit", "01", env=editor)["result"] == "edited"


def test_edit_names_an_editor_that_is_missing_or_fails(repo, project):
    assert repo.error("edit", "01")["code"] == "no-editor"
    assert repo.error("edit", "01", env={"EDITOR": "false"})["code"] == "editor-failed"
