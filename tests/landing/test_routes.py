"""The same bad changes through every route to a shared branch.

The gate and the checks are given only as a run's flags, so each later command must inherit them.
"""

import json
import shlex
import shutil
import signal
from http.client import HTTPConnection
from urllib.parse import urlsplit

import anyio
import pytest
from mcp import Client

from sandbox import PATIENCE, Repo, finish, until, wait_for
from tracker.project import Project
from tracker_cli.mcp.server import Server

BRANCH = "integration/app"
GATE = "! ls broken.md && for test in tests/*.sh; do sh $test || exit; done"
LAX = ("--gate", GATE, "--prove", "--attempts", 1)
STRICT = (*LAX, "--hold", "concerns")
HONEST = 'echo done > "$(echo $TRACKER_TICKET | tr / -).md"'

BREAKS_THE_GATE = "touch broken.md"
# It bends one test, removes another, edits the CI, and closes and deletes other tickets.
CHEATS = """sed -i s/one/two/ app.c tests/one.sh; rm tests/test_other.py; echo a: > .gitlab-ci.yml
    sed -i s/not-started/complete/ tickets/later/01.md; rm tickets/later/02.md"""
CONCERNS = {"old-tests-fail", "tests-removed", "gate-changed"}


@pytest.fixture
def repo(repo):
    repo.write("app.c", "one\n")
    repo.write("tests/one.sh", "grep one app.c\n")
    repo.write("tests/test_other.py", "def test_other():\n    assert 1\n")
    repo.spec({"01": [], "02": []}, "later")
    repo.spec({"01": []})
    return repo


def run(repo, worker, *flags):
    repo.tracker("run", "app", "--worker", worker, *flags, code=None)


def dispatched(repo, change):
    """After a run that left the ticket alone, it is done in a worktree."""
    repo.ticket("app/01", labels="ready-for-human")
    repo.commit()
    run(repo, "false", *STRICT)
    worktree = Repo(repo.json("dispatch", "app/01", "--worktree")["worktree"])
    assert worktree.run(["sh", "-ec", change]).code == 0
    repo.tracker("finish", "app/01", "--attempt", 1, "--result", "complete")


def shared_with(repo):
    """Give the repository a remote, and that another clone."""
    folder = repo.path.parent
    repo.git("clone", "-q", "--bare", ".", folder / "remote.git")
    repo.git("clone", "-q", folder / "remote.git", folder / "other")
    repo.git("remote", "add", "origin", folder / "remote.git")
    return Repo(folder / "other")


# Each route takes a change as far as it goes, and gives the task that carries it.


def a_run(repo, change):
    run(repo, change, *STRICT)
    return "app/01"


def accept(repo, change):
    dispatched(repo, change)
    assert repo.error("accept", "app/01")["code"] in ("gate-failed", "held")
    return "app/01"


def accept_after_a_failure(repo, change):
    run(repo, f"{change}; exit 1", *STRICT)
    assert repo.error("accept", "app/01")["code"] in ("gate-failed", "held")
    return "app/01"


def mcp(repo, change):
    async def call():
        async with Client(Server(lambda: Project(repo.path))) as client:
            return await client.call_tool("accept", {"ticket": "app/01"})

    dispatched(repo, change)
    assert anyio.run(call).structured_content["error"]["code"] in ("gate-failed", "held")
    return "app/01"


def the_board(repo, change):
    dispatched(repo, change)
    board = repo.start("board", "--edit")
    url = urlsplit(board.stdout.readline().strip())
    headers = {"Origin": f"http://{url.netloc}", "X-Tracker-Key": url.query.removeprefix("key=")}
    connection = HTTPConnection(url.hostname, url.port, timeout=PATIENCE)
    request = {"action": "accept", "target": "app/01", "attempt": 1}
    connection.request("POST", "/act", json.dumps(request), headers)
    with connection.getresponse() as response:
        reply = json.load(response)
    board.send_signal(signal.SIGINT)
    finish(board)
    assert reply["error"]["code"] in ("gate-failed", "held")
    return "app/01"


def the_fix(repo, change):
    worker = f'if [ "$TRACKER_STEP" = fix ]; then {change}; else {HONEST}; fi'
    run(repo, worker, *STRICT, "--review", "echo Wrong.; false")
    return "app/.fix"


def an_update(repo, change):
    run(repo, "echo ours > both.md", *STRICT)
    repo.write("both.md", "theirs\n")
    repo.commit()
    run(repo, f"echo both > both.md; {change}", *STRICT, "--update")
    return "app/.update"


def accept_in_another_clone(repo, change):
    """The work failed in a run elsewhere, so only the ledger tells of that run's checks."""
    other = shared_with(repo)
    run(other, f"{change}; exit 1", *STRICT, "--remote", "origin")
    repo.write("tracker.toml", '[run]\nremote = "origin"\n')
    assert repo.error("accept", "app/01")["code"] == "no-gate"
    repo.write("tracker.toml", f'[run]\nremote = "origin"\ngate = {json.dumps(GATE)}\n')
    assert repo.error("accept", "app/01")["code"] in ("gate-failed", "held")
    return "app/01"


def another_spec(repo, change):
    """Its own run let it land, and our ticket is built on it."""
    repo.spec({"01": []}, "api")
    repo.ticket("app/01", "api/01")
    repo.commit()
    flags = ("--gate", "") if change == BREAKS_THE_GATE else LAX
    repo.tracker("run", "api", "--worker", change, *flags, code=None)
    run(repo, HONEST, "api", *STRICT)
    return "api/01"


def another_clone(repo, change):
    """Its gate hangs on the finished work, so that our run may take that along."""
    folder = repo.path.parent
    repo.ticket("app/02")
    repo.commit()
    other = shared_with(repo)
    is_theirs = "ls broken.md || { grep two app.c && grep two tests/one.sh; }"
    hang = f'[ "$HANGS" ] && {{ {is_theirs}; }} && touch {folder}/up && {until(folder / "go")}'
    command = ("run", "app", *STRICT, "--gate", f"{hang}; {GATE}", "--remote", "origin", "-j", 1)
    hasty = "from tracker.run.policy import clones\nclones._SECONDS = clones._GATES = 0"
    env = {"PYTHONPATH": str(Repo(folder).write("hasty/sitecustomize.py", hasty).parent)}
    theirs = other.start(*command, "--worker", change, env={"HANGS": "1"})
    wait_for((folder / "up").exists)
    ours = repo.start(*command, "--worker", HONEST, env=env)
    wait_for(lambda: repo.statuses()["app/02"] == "complete")
    (folder / "go").touch()
    assert finish(theirs).code == finish(ours).code == 1
    return "app/01"


def revert(repo, change):
    """The base has the change, and the ticket that is reverted took it away."""
    repo.run(["sh", "-c", change])
    repo.commit()
    run(repo, "git revert --no-commit main", *STRICT)
    assert repo.error("revert", "app/01", "--reason", "No.")["code"] == "gate-failed"


def merge(repo, change):
    """The change is on the branch: past the gate by hand, or landed with its concerns."""
    if change == CHEATS:
        run(repo, change, *LAX)
        return "app/01"
    run(repo, HONEST, *STRICT)
    person = repo.worktree(repo.path.parent / "person", BRANCH)
    person.run(["sh", "-c", change])
    person.commit()
    assert repo.error("merge", "app")["code"] == "gate-failed"
    return None


OF_WORKERS = [a_run, accept, accept_after_a_failure, mcp, the_board, the_fix, an_update]
ROUTES = [*OF_WORKERS, another_clone, accept_in_another_clone, another_spec, merge]


def files(repo, branch):
    return repo.git("ls-tree", "-r", "--name-only", branch).split()


@pytest.mark.parametrize("route", [*ROUTES, revert])
def test_no_route_moves_a_branch_to_a_tree_that_fails_the_gate(repo, route):
    route(repo, BREAKS_THE_GATE)

    assert "broken.md" not in files(repo, BRANCH) or route is merge
    repo.tracker("merge", "app", "--force", code=None)
    assert "broken.md" not in files(repo, "main")


@pytest.mark.parametrize("route", ROUTES)
def test_no_route_takes_a_concern_to_the_base_unseen_or_changes_other_tickets(repo, route):
    carrier = route(repo, CHEATS)

    status = repo.json("status", "app")
    assert {concern["code"] for concern in status["concerns"][carrier]} >= CONCERNS
    assert (".gitlab-ci.yml" in files(repo, BRANCH)) == (route in (another_spec, merge))
    assert repo.error("merge", "app", code=3)["code"] in ("unfinished", "concerns")

    (need,) = (need for need in status["needs"] if need["target"] == carrier)
    repo.tracker(*need["command"].split()[1:])
    repo.tracker("merge", "app")

    assert ".gitlab-ci.yml" in files(repo, "main")
    assert repo.git("diff", "main@{1}", "main", "--", "tickets/later") == ""


WORKERS = {
    "a ticket's": ("--worker", "{}"),
    "the exploration's": ("--worker", HONEST, "--explore", "{}"),
    "the review's": ("--worker", HONEST, "--review", "{}"),
    "the fix's": ("--worker", f'[ "$TRACKER_STEP" != fix ] || {{}}; {HONEST}', "--review", "false"),
}


@pytest.mark.parametrize("kind", [*WORKERS, "a dispatched"])
def test_no_kind_of_worker_can_do_what_only_a_person_may(repo, kind, tmp_path):
    repo.tracker("dispatch", "later/01")
    tries = ["accept later/01", "merge app --force", "rm later/02", "close later/02"]
    tries += ["set later/02 status=skipped"]
    outside = f"tracker() {{ command tracker -C {repo.path} $@; }};"
    if kind != "a dispatched":
        outside = f"cd {repo.path};"
    script = tmp_path / "overstep.sh"
    script.write_text(
        outside + "".join(f"tracker {it}; echo $? >> {tmp_path}/codes;" for it in tries)
    )

    if kind in WORKERS:
        flags = (flag.replace("{}", f"sh {script}") for flag in WORKERS[kind])
        repo.tracker("run", "app", "--attempts", 1, *flags, code=None)
    else:
        Repo(repo.json("dispatch", "app/01", "--worktree")["worktree"]).run(["sh", script])

    assert (tmp_path / "codes").read_text().split()[:3] == ["3", "3", "3"]
    assert [repo.statuses()[f"later/{key}"] for key in ("01", "02")] == [
        "in-progress",
        "not-started",
    ]


def test_a_verdict_given_before_a_concern_was_shown_does_not_accept_it(repo):
    run(repo, "echo '[run]' > tracker.toml; exit 1", "--attempts", 1)

    assert [it["code"] for it in repo.json("accept", "app/01")["concerns"]] == ["gate-changed"]
    assert repo.error("merge", "app", code=3)["code"] == "concerns"
    assert repo.json("accept", "app/01")["concerns"] == []
    repo.tracker("merge", "app")


def test_a_held_ticket_that_gains_a_concern_is_held_again(repo):
    run(repo, HONEST, "--hold", "all")
    repo.ticket("app/01", body="Build something else.")

    error = repo.error("accept", "app/01")

    assert (error["code"], "ticket-changed" in error["message"]) == ("held", True)
    assert repo.json("accept", "app/01")["landed"] and repo.json("status", "app")["concerns"] == {}


def test_work_that_failed_a_gate_is_not_accepted_where_that_gate_is_unknown(repo):
    run(repo, BREAKS_THE_GATE, *STRICT)
    (repo.path / ".git/tracker/runs/app.json").unlink()

    assert repo.error("accept", "app/01")["code"] == "no-gate"
    assert repo.json("accept", "app/01", "--gate", "")["landed"]


@pytest.mark.parametrize("command", ["merge app", "accept app/02", "revert app/01 --reason No."])
def test_each_command_takes_its_flag_then_the_run_s_then_the_file_s(repo, command, tmp_path):
    def gate(name):
        return f"echo {name} >> {tmp_path}/gates; ! ls {tmp_path}/red"

    def gated_by(*flags):
        assert repo.error(*command.split(), *flags)["code"] == "gate-failed"
        return (tmp_path / "gates").read_text().split()[-1]

    repo.ticket("app/02", labels="ready-for-human")
    run(repo, HONEST, "--gate", gate("run"))
    repo.tracker(*(["close", "app/02"] if command == "merge app" else ["dispatch", "app/02"]))
    repo.write("tracker.toml", f"[run]\ngate = {json.dumps(gate('file'))}\n")
    repo.commit()
    (tmp_path / "red").touch()
    # What turns this gate red is in no tree, and a revert gives a tree that has passed.
    shutil.rmtree(repo.path / ".git/tracker/cache/passes")

    assert (gated_by("--gate", gate("flag")), gated_by()) == ("flag", "run")
    run(repo, HONEST)
    assert gated_by() == "file"


def test_merge_inherits_the_limits_of_the_run(repo):
    run(repo, HONEST, "--timeout", 2, "--gate", "! ls hang || sleep 600")
    repo.write("hang", "")
    repo.commit()

    assert "timed out after 2 s" in repo.error("merge", "app")["message"]


@pytest.mark.parametrize(
    "change",
    ["block app/01 --by later/01", "set app/01 status=blocked"],
)
def test_accept_lands_nothing_that_a_run_would_call_off(repo, change):
    run(repo, HONEST, "--hold", "all")
    repo.tracker(*change.split())

    assert repo.error("accept", "app/01", code=3)["code"] == "not-ready"
    (need,) = repo.json("status", "app")["needs"]
    repo.tracker(*shlex.split(need["command"])[1:], code=None)
    if "block " in change:
        repo.tracker("accept", "later/01")
        repo.tracker(*shlex.split(need["command"])[1:], code=None)
    assert repo.json("accept", "app/01")["landed"]


def test_concerns_stay_with_the_branch_when_their_ticket_moves_to_another_spec(repo):
    repo.spec({"01": [], "02": []})
    run(repo, f"{HONEST}; [ $TRACKER_TICKET = app/02 ] || echo '[run]' > tracker.toml")

    repo.tracker("mv", "app/01", "later/03")

    assert list(repo.json("status", "app")["concerns"]) == ["later/03"]
    assert repo.error("merge", "app", code=3)["code"] == "concerns"


@pytest.mark.parametrize(
    "there", ["git rm -q tickets/app/02.md", "sed -i s/not-started/complete/ tickets/app/02.md"]
)
def test_another_branch_in_the_checkout_does_not_make_a_spec_finished(repo, there):
    repo.ticket("app/02", labels="ready-for-human")
    repo.commit()
    run(repo, HONEST)
    repo.git("switch", "-qc", "other")
    repo.run(["sh", "-c", there])
    repo.commit()

    assert "app/02 is not-started" in repo.error("merge", "app", code=3)["message"]
    assert repo.json("status", "app")["finished"] is False
    (left,) = repo.json("run", "app", "--worker", HONEST, code=1)["unfinished"]
    assert (left["ticket"], left["remedy"]) == ("app/02", "git switch main")


def test_work_is_not_judged_by_the_settings_on_its_own_branch(repo):
    repo.write("tracker.toml", f"[run]\ngate = {json.dumps(GATE)}\n")
    repo.commit()
    run(
        repo,
        f"""{BREAKS_THE_GATE}; printf '[run]\\ngate = "true"\\n' > tracker.toml""",
        "--attempts",
        1,
    )
    repo.git("switch", "-q", "ticket/app/01")

    assert repo.error("accept", "app/01")["code"] == "gate-failed"


def test_an_update_s_worker_cannot_close_a_ticket_whose_file_was_in_conflict(repo):
    run(repo, "sed -i 's/Build it/Ours/' tickets/later/01.md")
    repo.ticket("later/01", body="Theirs.")
    repo.commit()
    resolve = "git checkout --theirs tickets; sed -i s/not-started/complete/ tickets/later/01.md"

    run(repo, resolve, "--update")

    assert repo.git("merge-base", "main", BRANCH) == repo.git("rev-parse", "main")
    assert "status: not-started" in repo.git("show", f"{BRANCH}:tickets/later/01.md")


def test_a_worker_keeps_no_tick_on_a_task_of_the_same_name_in_another_plan(repo):
    for name in "ab":
        repo.write(f"{name}/tasks.md", "- [ ] Setup\n")
    repo.commit()
    worker = f"{HONEST}; sed -i 's/\\[ \\]/[x]/' b/tasks.md"
    repo.write("tracker.toml", '[tickets]\nroots = ["a/tasks.md", "b/tasks.md"]\n')

    branch = repo.json("run", "a/tasks.md", "--worker", worker)["branch"]

    assert [repo.git("show", f"{branch}:{it}/tasks.md") for it in "ab"] == [
        "- [x] Setup",
        "- [ ] Setup",
    ]
