import pytest

from tracker import listing
from tracker.errors import TrackerError
from tracker.project import Project
from tracker.queries import checks, search


@pytest.fixture
def project(repo):
    repo.ticket("app/01-a", status="done", labels="[UI]", type="epic", body="Ｆull width")
    repo.ticket(
        "app/02-b", "01-a", labels="[ui, db]", assignee="@Ann", parent="01", priority="high"
    )
    repo.ticket("app/03-c", "02-b", title='Say "hi" <b>[2J \\', priority=3)
    repo.ticket("app/04-d")
    return Project(repo.path)


@pytest.mark.parametrize(
    ("where", "keys"),
    [
        ({"labels": ["ui"]}, "b"),
        ({"status": ["Done"]}, "a"),
        ({"assignee": ["ann"]}, "b"),
        ({"parent": ["app/01-a"]}, "b"),
        ({"priority": ["P1", "low"]}, "bc"),
        ({"priority": ["3"], "labels": ["db"]}, ""),
        ({"type": ["epic"], "status": ["complete"]}, "a"),
    ],
)
def test_filters_match_however_a_value_is_spelt(project, where, keys):
    assert "".join(t.id[-1] for t in listing.tickets(project, where=where).tickets) == keys


def test_an_unknown_status_in_a_filter_is_an_error(project):
    with pytest.raises(TrackerError, match="unknown status"):
        listing.tickets(project, where={"status": ["dnoe"]})


def test_search_wants_every_word_in_any_case_or_width(project):
    assert [t.id for t in search(project, "WIDTH full").tickets] == ["app/01-a"]


def test_graph_marks_the_critical_path_in_each_format(repo, project):
    assert repo.json("graph")["critical_path"] == ["app/02-b", "app/03-c"]
    marked = [line.split()[1] for line in repo.tracker("graph").out.split("\n") if line[:1] == "*"]
    assert marked == ["app/02-b", "app/03-c", "Critical"]
    mermaid = repo.tracker("graph", "--format", "mermaid").out
    assert mermaid.count("==>") == mermaid.count("-->") == 1
    assert "Say #34;hi#34; #60;b#62;" in mermaid
    dot = repo.tracker("graph", "--format", "dot").out
    assert '"app/02-b" -> "app/03-c" [class="critical"' in dot
    assert r"Say \"hi\" <b>[2J \\\n" in dot


def test_control_characters_in_a_title_do_not_reach_the_terminal(repo):
    repo.write("tickets/app/01-a.md", "# Bad \x1b]0;x\x07 \x9b2J title\n")
    for command in ("list", "show 1", "graph", "graph --format dot", "graph --format mermaid"):
        assert not set(repo.tracker(*command.split()).out) & set("\x1b\x07\x9b")


def test_completion_offers_ticket_ids(repo, project):
    typed = {"_TRACKER_COMPLETE": "bash_complete", "COMP_WORDS": "tracker close app/02"}
    assert repo.tracker(env={**typed, "COMP_CWORD": "2"}).out == "plain,app/02-b\n"


def test_check_gives_each_fault_with_its_place_and_is_lenient_on_finished_tickets(repo):
    repo.spec({"01-a": ["02-b"], "02-b": ["01-a"], "03-c": ["09"]})
    repo.ticket("app/04-d", "09", status="done")
    repo.ticket("app/05-e", status="almost", blokced_by="[01]")
    repo.write("tickets/app/06-f.md", "# F\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n")
    repo.write("tickets/app/thoughts.md", "Hmm.\n")
    repo.write(".tickets/a.md", "---\nid: t-1\n---\n")
    repo.write(".tickets/b.md", "---\nid: t-1\n---\n")
    problems = checks.check(Project(repo.path)).problems
    assert [(p.path.rpartition("/")[2], p.line, p.code, p.severity) for p in problems] == [
        ("a.md", 1, "duplicate-id", "error"),
        ("b.md", 1, "duplicate-id", "error"),
        ("01-a.md", 4, "cycle", "error"),
        ("03-c.md", 4, "unresolved-blocker", "error"),
        ("04-d.md", 4, "unresolved-blocker", "warning"),
        ("05-e.md", 3, "unknown-status", "warning"),
        ("05-e.md", 4, "near-miss", "error"),
        ("06-f.md", 2, "conflict-markers", "error"),
        ("thoughts.md", 1, "not-a-ticket", "warning"),
    ]
