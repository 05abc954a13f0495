"""Pull requests and imports, with the real gh against the stand-in for GitHub."""

import pytest
from stand_in_github import ENTERPRISE, HOSTS, create

from sandbox import TOUCH

BRANCH = "integration/app"
FIRST, SECOND = (f"https://github.com/o/r/pull/{number}" for number in (1, 2))
ISSUES = "repos/o/r/issues"


def run(clone, *options):
    """The URL that a run reports, which it does only if no call to gh has failed."""
    done = clone.tracker("run", "--pr", "--worker", TOUCH, "--json", *options)
    assert done.json["pull_request"], done
    return done.json["pull_request"]


def add_ticket(clone, key, **fields):
    clone.ticket(f"app/{key}", **fields)
    clone.commit()


def pulls(github):
    return [(pull["state"], pull["isDraft"]) for pull in github.state["pulls"]]


@pytest.fixture
def opened(clone):
    clone.spec({"01": []})
    assert run(clone) == FIRST


@pytest.mark.parametrize("host", HOSTS)
def test_one_pull_request_is_opened_made_ready_and_kept_up_to_date(clone, github, host):
    github.set(host=host)
    clone.git("remote", "set-url", "origin", f"https://{host}/o/r.git")
    clone.spec({"01": []})
    assert run(clone) == f"https://{host}/o/r/pull/1"
    add_ticket(clone, "02", title="'Café \"{owner}\"'", url=f"https://{host}/o/r/issues/7")

    assert run(clone) == f"https://{host}/o/r/pull/1"

    (pull,) = github.state["pulls"]
    assert (pull["isDraft"], pull["baseRefName"], pull["headRefName"]) == (False, "main", BRANCH)
    assert '- `app/02: Café "{owner}"`\n' in pull["body"]
    assert f"Closes https://{host}/o/r/issues/7\n" in pull["body"]
    assert github.git("rev-parse", BRANCH) == clone.git("rev-parse", BRANCH)


def test_a_closed_pull_request_is_replaced_once(clone, github, opened):
    github.end(1, "CLOSED")

    assert run(clone) == SECOND
    assert pulls(github) == [("CLOSED", False), ("OPEN", False)]

    # Only a run that recorded the second can report it once it has merged.
    github.end(2, "MERGED")
    assert run(clone) == SECOND and len(pulls(github)) == 2


@pytest.mark.parametrize("options", [(), ("--remote", "origin")], ids=["alone", "shared"])
def test_work_after_a_merge_gets_a_new_pull_request(clone, github, options):
    clone.spec({"01": []})
    run(clone, *options)
    github.end(1, "MERGED")
    add_ticket(clone, "02")

    assert run(clone, *options) == SECOND

    assert pulls(github) == [("MERGED", False), ("OPEN", False)]
    assert ["app/02" in pull["body"] for pull in github.state["pulls"]] == [False, True]


@pytest.mark.parametrize("added_on_github", [False, True])
def test_a_merge_with_nothing_new_is_reported_and_left_alone(
    clone, github, opened, added_on_github
):
    if added_on_github:
        commit = github.git("commit-tree", "-p", BRANCH, "-m", "Suggested", f"{BRANCH}^{{tree}}")
        github.git("branch", "-f", BRANCH, commit)
    github.end(1, "MERGED")
    github.git("branch", "-D", BRANCH)
    github.set(requests=[])

    assert run(clone) == FIRST

    assert all("query PullRequestByNumber" in it for it in github.state["requests"])
    assert github.git("branch", "--list", BRANCH) == ""


def test_a_pull_request_whose_state_cannot_be_read_is_taken_as_open(clone, github, opened):
    github.set(failing=["headRefOid"])
    add_ticket(clone, "02")

    assert run(clone) == FIRST

    (pull,) = github.state["pulls"]
    assert "app/02" in pull["body"]


def test_it_is_a_draft_while_anything_needs_a_person(clone, github, opened):
    for key in ("02", "03"):
        add_ticket(clone, key, url=f"https://github.com/o/r/issues/{int(key)}")
    said = "tracker finish --result complete --note 'Only half done. Fixes #9'"
    worker = f"case $TRACKER_TICKET in *02) {TOUCH}; {said};; *) {TOUCH};; esac"
    clone.tracker("run", "--pr", "--worker", worker, "--hold", "all", "--gate", "true", code=1)
    assert pulls(github) == [("OPEN", True)]

    clone.tracker("accept", "02")

    (pull,) = github.state["pulls"]
    assert pull["isDraft"] and "`Only half done. Fixes #9`" in pull["body"]
    assert "issues/2" in pull["body"] and "issues/3" not in pull["body"]
    clone.tracker("accept", "03")
    assert pulls(github) == [("OPEN", False)] and "issues/3" in github.state["pulls"][0]["body"]


def test_a_fork_gets_its_own_request_beside_a_stranger_s(clone, github):
    github.git("clone", "-q", "--bare", ".", str(github.folder / "me/r.git"))
    github.git("-C", str(github.folder / "me/r.git"), "config", "http.receivepack", "true")
    clone.git("remote", "rename", "origin", "upstream")
    clone.git("remote", "add", "origin", "https://github.com/me/r.git")
    theirs = {"title": "", "body": "Theirs", "baseRefName": "main", "draft": True}
    with github.editing() as state:
        create(state, theirs | {"headRefName": f"other:{BRANCH}"})
    clone.spec({"01": []})

    assert run(clone) == SECOND

    first, second = github.state["pulls"]
    assert (first["body"], second["headRepositoryOwner"]) == ("Theirs", {"login": "me"})


def test_another_base_is_said_to_close_no_issue(clone, github):
    clone.git("switch", "-qc", "next")
    clone.spec({"01": []})
    add_ticket(clone, "02", url="https://github.com/o/r/issues/2")

    assert "closes no issue" in clone.tracker("run", "--pr", "--worker", TOUCH).out

    assert github.state["pulls"][0]["baseRefName"] == "next"


def issue(number, blockers=0, children=0, host="github.com"):
    return {
        "number": number,
        "title": f"I{number}",
        "body": "Brackets ][ and “quotes”.",
        "state": "open",
        "html_url": f"https://{host}/o/r/issues/{number}",
        "sub_issues_summary": {"total": children},
        "issue_dependencies_summary": {"total_blocked_by": blockers},
    }


def imported(clone, *source, **options):
    """The blockers of each ticket, as numbers of issues."""

    def number(id_):
        return int(id_.rpartition("-i")[2])

    done = clone.json("import", "github", *source, **options)
    assert not done["problems"] and not done["not_carried"]
    tickets = clone.json("list", "--all")["tickets"]
    return {number(t["id"]): sorted(map(number, t["blocked_by"])) for t in tickets}


@pytest.mark.parametrize(("count", "overlap"), [(100, 0), (101, 0), (250, 0), (250, 1)])
def test_a_label_brings_each_issue_of_every_page_once(clone, github, count, overlap):
    github.set(rest={ISSUES: [issue(n) for n in range(count, 0, -1)]}, overlap=overlap)

    assert sorted(imported(clone, "v2 & up")) == [*range(1, count + 1)]

    assert len(github.state["requests"]) == -(-count // 100)


@pytest.mark.parametrize("host", HOSTS)
def test_sub_issues_and_blockers_come_from_every_page(clone, github, host):
    children, below = ([issue(n, host=host) for n in range(at, at + 120)] for at in (2, 200))
    last = issue(150, blockers=120, children=120, host=host)
    rest = {
        f"{ISSUES}/1": issue(1, children=121, host=host),
        f"{ISSUES}/1/sub_issues": [*children, last],
        f"{ISSUES}/150/sub_issues": below,
        f"{ISSUES}/150/dependencies/blocked_by": children,
    }
    github.set(host=host, rest=rest)

    blockers = imported(clone, f"https://{host}/o/r/issues/1")

    assert sorted(blockers) == [*range(2, 122), 150, *range(200, 320)]
    assert blockers[150] == [*range(2, 122)]


@pytest.mark.parametrize("listing", ["labels", "blocked_by"])
def test_nothing_is_imported_when_a_later_page_fails(clone, github, listing):
    issues = [issue(n) for n in range(2, 122)]
    rest = {
        ISSUES: [issue(1, blockers=120), *issues],
        f"{ISSUES}/1/dependencies/blocked_by": issues,
    }
    github.set(rest=rest, failing=[rf"{listing}.*\bpage=2"])

    assert "HTTP 502" in clone.error("import", "github", "v2")["message"]

    assert clone.git("status", "--porcelain") == ""


def test_the_host_in_a_url_beats_the_default_of_gh(clone, github):
    github.set(rest={ISSUES: [issue(1)]})

    assert imported(clone, "https://github.com/o/r/labels/v2", env={"GH_HOST": ENTERPRISE}) == {
        1: []
    }
