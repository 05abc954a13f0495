import pytest

import stored
from tracker import edits
from tracker.commands import close as closing
from tracker.commands.reopen import reopen
from tracker.errors import TrackerError
from tracker.project import Project

PATH = "tickets/app/01-a.md"
ID = "app/01-a"


@pytest.fixture
def project(repo):
    repo.spec({"01-a": [], "02-b": ["01-a"]})
    return Project(repo.path)


def land(repo):
    repo.git("switch", "-qC", "integration/app", *repo.git("branch", "--list", "integ*").split())
    repo.write(PATH, repo.read(PATH).replace("not-started", "complete"))
    repo.write("code.txt", "built\n")
    repo.commit(f"{ID}: A\n\nCloses-Ticket: {ID}")


def attempt(project, **state):
    stored.put(project.ledger, ID, **state)


def status(project):
    return project.snapshot().statuses[ID]


@pytest.mark.parametrize(
    ("path", "text", "open_", "closed"),
    [
        ("backlog/tasks/task-1 - a.md", "---\nid: TASK-1\nstatus: {}\n---\n", "To Do", "Done"),
        (".tickets/t-1.md", "---\nid: t-1\nstatus: {}\ndeps: []\n---\n", "open", "closed"),
        (".tickets/01-a.md", "---\nid: '01'\nstatus: {}\n---\n", "open", "done"),
        (".beans/x-1--a.md", "---\nstatus: {}\n---\n", "todo", "completed"),
        (".scratch/s/issues/01-a.md", "# A\n\n**Status:** {}\n", "ready-for-agent", "done"),
    ],
)
def test_close_and_reopen_speak_the_file_s_own_words(repo, path, text, open_, closed):
    repo.write(path, text.format(open_))
    closing.close(Project(repo.path), path)
    assert repo.read(path) == text.format(closed)
    reopen(Project(repo.path), path)
    assert repo.read(path) == text.format(open_)


def test_close_uses_the_word_that_the_neighbours_use(repo):
    repo.write(".scratch/s/issues/01-a.md", "Status: resolved (May)\n")
    repo.write(".scratch/s/issues/02-b.md", "Status: open\n")
    closing.close(Project(repo.path), "02")
    assert repo.read(".scratch/s/issues/02-b.md") == "Status: resolved\n"


def test_one_bad_name_closes_nothing_and_a_repeat_is_no_error(repo, project):
    assert repo.error("close", "01", "09")["code"] == "unknown-ticket"
    assert status(project) == "not-started"
    assert repo.json("close", "01", "02")["result"] == "closed"
    assert repo.json("close", "01")["result"] == "already-closed"
    assert not repo.git("for-each-ref", "refs/tracker")


def test_close_ends_an_open_attempt(project):
    attempt(project)
    closing.close(project, ID)
    assert project.snapshot().attempt(ID).ending.verdict == "accepted"


def test_reopen_undoes_a_landing_with_a_commit_on_top_of_it(repo, project):
    land(repo)
    repo.git("switch", "-q", "main")
    landing = repo.git("rev-parse", "integration/app")
    assert edits.set_fields(project, ID, {"status": "not-started"}).problems[0].code == "merged"
    assert reopen(project, ID).result == "reopened"
    assert repo.ready() == [ID]
    assert repo.git("rev-parse", "integration/app^") == landing
    assert repo.git("diff", "--name-only", "main", "integration/app") == "code.txt"
    assert reopen(project, ID).result == "already-open"
    land(repo)
    repo.git("switch", "-q", "main")
    assert status(project) == "complete"


def test_reopen_edits_in_place_where_the_integration_branch_is_checked_out(repo, project):
    land(repo)
    reopen(project, ID)
    assert repo.ready() == [ID]
    assert repo.git("status", "--porcelain") == f"M {PATH}"


def test_reopen_holds_after_the_integration_branch_has_merged(repo, project):
    land(repo)
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "integration/app")
    reopen(project, ID)
    assert repo.ready() == [ID]


@pytest.mark.parametrize("state", [{"verdict": "failed"}, {"result": "needs-input"}])
def test_reopen_frees_a_failed_or_parked_ticket(project, state):
    attempt(project, **state)
    assert reopen(project, ID).result == "reopened"
    assert (status(project), project.ledger.read().record(ID).used) == ("not-started", 0)


def test_reopen_leaves_a_live_attempt_alone(project):
    attempt(project)
    assert reopen(project, ID).result == "already-open"
    assert status(project) == "in-progress"


def test_old_commits_are_spent_for_a_reopened_ticket_that_git_does_not_track(repo):
    repo.ticket(ID, status="complete")
    reopen(project := Project(repo.path), ID)
    assert project.ledger.read().record(ID).spent == repo.git("rev-parse", "HEAD")


def test_reopen_says_so_when_the_folder_overrules_the_file(repo):
    repo.write("backlog/archive/tasks/task-1 - a.md", "---\nid: TASK-1\nstatus: Done\n---\n")
    with pytest.raises(TrackerError, match="skipped"):
        reopen(Project(repo.path), "1")
