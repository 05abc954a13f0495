import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker.tickets import reader
from tracker.tickets.layout import Place

SAVED_AS = {
    "plain": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "no-final-newline": lambda text: text.rstrip("\n"),
    "trailing-spaces": lambda text: text.replace("\n", "  \n"),
}


def read(text, path="tickets/app/01-a.md", team=None):
    data = text if isinstance(text, bytes) else text.encode()
    return reader.read(data, path, Place(path.split("/")[0], "app"), team or {})


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize(
    "text",
    [
        "# T\n\nStatus: done\n",
        "# T\n\n**Status:** Done\n",
        "# T\n\n**Status**: `resolved`\n",
        "# T\n\n**Status: closed**\n",
        "# T\n\n## Status\n\ndone\n",
        "# T\n\n## 2. Status\n\n**done**\n",
        "# T\n\nStatus\n------\n\ndone\n",
        "# T\n\n1. Type: bug\n2. Status: done\n",
        "# T\n\n- About\n    - Status: done\n",
        "# T\n\n    Status: done\n",
        "# T\n\n1. Status: open\n\nStatus: done\n",
        "# T\n\nIt prints:\n\n    Status: open\n\n## Log\n\n1. Status: 200\n2. Status: done\n",
        "# T\n\n- Status: ✅ COMPLETE\n",
        "# T\n\n| Field | Value |\n|---|---|\n| Status | done |\n",
        "# T\n\n| Status | Priority |\n|---|---|\n| done | 2 |\n",
        "# T\n\n状态：done（已合并）\n",
        "# T\n\nStatus: done (2026-08-10)\n",
        "# T\n\nStatus: done | Pri: P1\n",
        "# T\n\nType: bug | Status: done\n",
        "# T\n\nOwner: me · Size: S · Status: done\n",
        "# T\n\n> Status: implemented\n",
        "# T\n\nType: bug, Status: done\n",
        "# T\n\n**进度（Status）：** resolved\n",
        "# T\n\nStatus: ready-for-agent\nState: closed\n",
        "# T\n\nTriage: done\n",
        "# T\n\nStatus: done\nState: open\nTriage: needs-info\n",
        "---\ntitle: T\nstate: closed\n---\n",
        "T\n===\n\nSTATUS : done\n",
        "---\ntitle: T\nStatus: 'done' # at last\n---\n",
    ],
)
def test_a_status_is_read_in_any_dress(text, save):
    ticket, problems, _, _ = read(save(text))
    assert (ticket.title, ticket.status, problems) == ("T", "complete", ())


@pytest.mark.parametrize(
    ("word", "status"),
    [
        ("To Do", "not-started"),
        ("NOT STARTED", "not-started"),
        ("ready-for-human", "not-started"),
        ("claimed", "in-progress"),
        ("in_progress", "in-progress"),
        ("needs-triage", "blocked"),
        ("Won’t Do", "skipped"),
    ],
)
def test_status_words(word, status):
    assert read(f"Status: {word}\n").ticket.status == status


@pytest.mark.parametrize("word", ["implemented-needs-verification", "not done", "ready → done"])
def test_an_unknown_status_is_blocked_and_names_the_setting(word):
    ticket, (problem,), _, _ = read(f"# T\nStatus: {word}\n")
    assert (ticket.status, problem.severity, problem.line) == ("blocked", "warning", 2)
    assert "[statuses]" in problem.message


@pytest.mark.parametrize(
    "body", ["- State: closed", "Reply: a code, Status: done", "## Model\n\nState: closed"]
)
def test_prose_about_a_state_is_not_the_status(body):
    ticket, problems, _, _ = read(f"# T\n\nStatus: open\n\n{body}\n")
    assert (ticket.status, problems) == ("not-started", ())


def test_a_status_in_the_body_does_not_override_the_header():
    assert read("---\nstatus: open\n---\n\n---\nstatus: done\n").ticket.status == "not-started"
    assert read("---\ntitle: T\n---\n\n---\nstatus: done\n").ticket.status == "not-started"


@pytest.mark.parametrize(
    "title",
    [
        "a: b",
        "fix #12 now",
        "fix # of rows",
        "@me",
        "`x` y",
        "[WIP] x",
        '"A" b',
        "1.10",
        "no",
        "*x",
        "{a} b",
        "- x",
        "> 5 rows",
        "'tis",
        "x:",
    ],
)
def test_a_title_is_read_as_typed(title):
    assert read(f"---\ntitle: {title}\nstatus: open\n---\n").ticket.title == title


@pytest.mark.parametrize(
    "value", ["[010, '1.10']", "\n  - 010\n  - 1.10", "\n- 010 # why\n- 1.10", "[010,\n  1.10]"]
)
def test_blockers_in_a_header_stay_text(value):
    mentions = read(f"---\nblocked-by: {value}\n---\n").mentions
    assert [mention.text for mention in mentions] == ["010", "1.10"]


def test_a_bare_at_sign_is_a_name():
    ticket = read("---\nassignee: [@a, @b]\nreporter: @c\nlabels:\n  - @d\n---\n").ticket
    assert (ticket.values("assignee"), ticket.values("labels")) == (("@a", "@b"), ("@d",))


BOMB = "a: &a [x,x,x,x,x,x,x,x,x]\n" + "".join(
    f"{b}: &{b} [{','.join([f'*{a}'] * 9)}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("---\ntitle: T\n", "not closed"),
        ("---\nlabels: [a\n---\n", "invalid YAML"),
        ("---\nstatus: open\nstatus: done\n---\n", "twice"),
        ("---\nstatus: open\nStatus: done\n---\n", "twice"),
        ("# T\n<<<<<<< HEAD\nStatus: open\n=======\nStatus: done\n>>>>>>> other\n", "conflict"),
        ("# T\n".encode("utf-16"), "UTF-8"),
        ("", "empty"),
        ("x" * (1 << 20) + "x", "1 MiB"),
        (f"---\n{BOMB}---\n", "aliases"),
        (f"---\nb: &b {'x' * 900_000}\nlabels: [{'*b, ' * 900}]\n---\n", "100000 characters"),
        (f"---\na: {'[' * 5000}{']' * 5000}\n---\n", "nesting"),
        ("---\ntracker-format: 2\n---\n", "upgrade"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_file_that_cannot_be_read_names_the_cause(data, cause):
    ticket, (problem,), _, _ = read(data)
    assert ticket is None
    assert cause in problem.message


def test_a_near_miss_of_a_key_is_reported():
    (problem,) = read("---\ntitle: T\nblokced_by: [02]\n---\n").problems
    assert (problem.severity, problem.line) == ("error", 3)
    assert "blocked_by" in problem.message


@pytest.mark.parametrize(
    ("path", "header", "key", "dialect"),
    [
        ("plan/app/x.md", "task: T1\ndependencies: []", "T1", "sam"),
        ("plan/app/x.md", "id: 1.10", "1.10", "sam"),
        (".tickets/t-1a.md", "id: t-1a\ndeps: []", "t-1a", "tk"),
        (".tickets/01-x.md", 'id: "01"\nblocked_by: []', "01", "tkt"),
        ("backlog/tasks/back-1 - x.md", "id: BACK-1", "BACK-1", "backlog"),
        (".beans/app-x1--slug.md", "# app-x1\ntitle: T", "app-x1", "beans"),
    ],
)
def test_each_source_has_its_own_identity(path, header, key, dialect):
    ticket = read(f"---\n{header}\n---\n", path).ticket
    assert (ticket.key, ticket.dialect) == (key, dialect)


PIECES = ["---", "\n", "\r\n", "status", "Blocked by", "title", ":", " ", "#", "- ", "[", "]", "**"]


@given(st.lists(st.sampled_from([*PIECES, "|", "```", "01", '"', "&a", "*a", "：", "\t"])))
def test_any_text_is_a_ticket_or_a_problem(pieces):
    for lead in ("", "---\n"):
        reading = read(lead + "".join(pieces) + "\n" + lead)
        assert reading.ticket or reading.problems
