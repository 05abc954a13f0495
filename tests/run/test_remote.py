"""Several clones work one spec, and a git remote arbitrates."""

import json
import os
import shutil
import socket
import subprocess
from collections import Counter

import pytest

from sandbox import TOUCH, Repo, finish, until, wait_for
from tracker import Project
from tracker.landing.sharing import ledger_for

BRANCH = "integration/app"
LEDGER = "refs/tracker/ledger"
SHARED = ("--remote", "origin")
# Three layers of six.
GRAPH = {f"{n:02}": [f"{b:02}" for b in (n - 6, n // 6 * 6 - 1) if b >= 0] for n in range(18)}


class Site:
    """A bare remote, and clones of it."""

    def __init__(self, repo, graph):
        repo.spec(graph)
        self.folder = repo.path.parent
        repo.git("clone", "-q", "--bare", ".", self.folder / "remote.git")
        self.remote = Repo(self.folder / "remote.git")
        self.built = self.folder / "built"
        self.built.touch()
        self.worker = f"echo $TRACKER_TICKET >> {self.built}; {TOUCH}"

    def clones(self, count, url=None):
        for n in range(count):
            Repo(self.folder).git("clone", "-q", url or self.remote.path, f"clone{n}")
        return [Repo(self.folder / f"clone{n}") for n in range(count)]

    def hook(self, name, script):
        self.remote.write(f"hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)

    def builds(self):
        return Counter(self.built.read_text().split())

    def landings(self):
        trailer = "--format=%(trailers:key=Closes-Ticket,valueonly)"
        return sorted(self.remote.git("log", "--first-parent", trailer, BRANCH).split())


def all_succeed(runs):
    for result in [finish(run) for run in runs]:
        assert result.code == 0, result


@pytest.fixture
def daemon(tmp_path):
    """The URL of `git daemon`, serving the temporary folder on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    program = os.path.join(Repo(tmp_path).git("--exec-path"), "git-daemon")
    where = ("--listen=127.0.0.1", f"--port={port}", f"--base-path={tmp_path}")
    options = ("--export-all", "--enable=receive-pack", "--reuseaddr", "--log-destination=none")
    with subprocess.Popen([program, *where, *options]) as server:

        def is_up():
            with socket.socket() as client:
                return client.connect_ex(("127.0.0.1", port)) == 0

        try:
            wait_for(is_up)
            yield f"git://127.0.0.1:{port}"
        finally:
            server.terminate()


@pytest.mark.parametrize("transport", ["path", "daemon"])
def test_three_clones_build_each_ticket_once_and_review_once(repo, tmp_path, request, transport):
    site = Site(repo, GRAPH)
    url = f"{request.getfixturevalue('daemon')}/remote.git" if transport == "daemon" else None
    gate, review = f"git write-tree >> {tmp_path}/passed", f"echo >> {tmp_path}/reviews"
    # Nobody goes on until each clone has a share.
    worker = f"{site.worker}; until [ $(wc -l < {site.built}) -ge 6 ]; do sleep 0.05; done"
    options = ("-j", 2, "--worker", worker, "--gate", gate, "--review", review)
    clones = site.clones(3, url)

    all_succeed([clone.start("run", *SHARED, *options) for clone in clones])

    assert site.landings() == sorted(site.builds().elements()) == [f"app/{key}" for key in GRAPH]
    landed = site.remote.git("log", "--first-parent", "--format=%T", f"main..{BRANCH}").split()
    assert set(landed) <= set((tmp_path / "passed").read_text().split())
    assert (tmp_path / "reviews").read_text() == "\n"
    assert len({one.git("rev-parse", BRANCH) for one in (site.remote, *clones)}) == 1
    assert site.remote.git("branch", "--list", "ticket/*") == ""
    site.remote.git("fsck", "--strict")


def test_a_fetch_that_sees_the_ledger_of_a_landing_without_its_branch_is_repeated(repo, tmp_path):
    site = Site(repo, {"01": []})
    one, other = site.clones(2)
    one.tracker("run", *SHARED, "--worker", site.worker)
    tip, move = site.remote.git("rev-parse", BRANCH), f"git -C $1 update-ref refs/heads/{BRANCH}"
    torn = f'! mkdir {tmp_path}/once || {move} main; git upload-pack "$1"; {move} {tip}'
    other.git("config", "remote.origin.uploadpack", f"sh {Repo(tmp_path).write('torn', torn)}")
    project = Project(other.path)

    ledger_for(project.ledger, project.rules(remote="origin"), "app")

    assert other.statuses() == {"app/01": "complete"}


def gated_by_the_second(repo, tmp_path, gate):
    """Two clones with a ticket each. The first one's gate hangs."""
    site = Site(repo, {"01": [], "02": []})
    gate = f'[ "$CLONE" != first ] || {{ touch {tmp_path}/up; {until(tmp_path / "go")}; }}; {gate}'
    options = ("run", *SHARED, "--json", "-j", 1, "--attempts", 1, "--worker", site.worker)
    hasty = Repo(tmp_path).write(
        "hasty/sitecustomize.py", "from tracker.run.policy import clones\nclones._SECONDS = 0"
    )
    first, second = site.clones(2)
    runs = [first.start(*options, "--gate", gate, env={"CLONE": "first"})]
    wait_for(lambda: (tmp_path / "up").exists() and site.remote.git("branch", "--list", "ticket/*"))
    runs += [second.start(*options, "--gate", gate, env={"PYTHONPATH": str(hasty.parent)})]
    return site, runs


def test_a_clone_lands_anothers_finished_ticket_with_its_own(repo, tmp_path):
    site, runs = gated_by_the_second(repo, tmp_path, "true")

    assert [finish(run).json["landed"] for run in runs] == [["app/01"], ["app/02"]]
    assert site.landings() == sorted(site.builds().elements()) == ["app/01", "app/02"]


def test_a_ticket_that_fails_in_another_clones_queue_is_left_to_its_own(repo, tmp_path):
    site, runs = gated_by_the_second(repo, tmp_path, "! ls 01.txt")
    wait_for(site.landings)
    (tmp_path / "go").touch()

    assert [finish(run).json["failed"] for run in runs] == [["app/01"]] * 2
    assert site.landings() == ["app/02"]


def test_holding_usage_and_stopping_work_from_another_clone(repo):
    site = Site(repo, {"01": [], "02": ["01"]})
    runner, person = site.clones(2)
    worker = f"""{site.worker}; echo '{{"cost": 0.5}}' > $TRACKER_USAGE"""
    run = runner.start("run", *SHARED, "--json", "--worker", worker, "--hold", "all", "--wait")
    for id_ in ("app/01", "app/02"):
        wait_for(lambda id_=id_: f"{id_}: attempt 1 is held" in site.remote.git("log", "--all"))
        if id_ == "app/01":
            person.tracker("accept", id_, *SHARED)

    assert person.json("stop", *SHARED)["specs"] == ["app"]

    assert finish(run).json["stopped"] == "requested"
    assert person.json("status")["usage"]["cost"] == 1
    person.tracker("reclaim", "02", *SHARED)
    assert person.json("run", *SHARED, "--worker", site.worker)["landed"] == ["app/02"]


def test_merge_sees_what_another_clone_has_reverted(repo):
    site = Site(repo, {"01": []})
    one, other = site.clones(2)
    for clone in (one, other):
        clone.tracker("run", *SHARED, "--worker", site.worker)
    one.tracker("revert", "01", "--reason", "No.")

    assert "app/01 is not-started" in other.error("merge", code=3)["message"]


def test_a_runner_that_is_terminated_hands_its_work_and_its_ticket_over(repo, tmp_path):
    site = Site(repo, {"01": []})
    leaving, other = site.clones(2)
    run = leaving.start("run", *SHARED, "--worker", f"touch half {tmp_path}/up; sleep 600")
    wait_for((tmp_path / "up").exists)

    run.terminate()

    assert finish(run).code == 130
    other.tracker("run", *SHARED, "--worker", f"test -f half && {TOUCH}", "--attempts", 1)


def test_the_others_finish_when_one_runner_is_killed(repo, tmp_path):
    site = Site(repo, GRAPH)
    doomed, *others = site.clones(3)
    options = ("run", *SHARED, "-j", 2, "--worker")
    run = doomed.start(*options, f"touch {tmp_path}/up; sleep 600", "--ttl", 2)
    wait_for((tmp_path / "up").exists)
    runs = [clone.start(*options, site.worker) for clone in others]

    run.kill()
    finish(run)

    all_succeed(runs)
    assert site.landings() == sorted(site.builds().elements()) == [f"app/{key}" for key in GRAPH]


def test_they_finish_when_the_remote_is_gone_for_a_while(repo, tmp_path):
    site = Site(repo, GRAPH)
    worker, away = f"{site.worker}; {until(tmp_path / 'go')}", tmp_path / "away"
    trace = {"GIT_TRACE": str(tmp_path / "trace")}
    options = ("run", *SHARED, "-j", 2, "--worker", worker)
    runs = [clone.start(*options, env=trace) for clone in site.clones(3)]
    wait_for(lambda: len(site.builds()) == 6)

    site.remote.path.rename(away)
    (tmp_path / "trace").write_text("")
    (tmp_path / "go").touch()
    wait_for(lambda: (tmp_path / "trace").read_text().count("built-in: git fetch") > 12)
    away.rename(site.remote.path)

    all_succeed(runs)
    assert site.landings() == sorted(site.builds().elements()) == [f"app/{key}" for key in GRAPH]


def test_a_remote_that_stays_away_ends_the_run_with_all_work_kept(repo, tmp_path):
    site = Site(repo, {"01": []})
    (clone,) = site.clones(1)
    hasty = Repo(tmp_path).write(
        "hasty/sitecustomize.py", "from tracker.ledger import shared\nshared.OUTAGE_PAUSES = (0,)"
    )
    leave = f"{site.worker}; mv {site.remote.path} {tmp_path}/away"

    error = clone.error("run", *SHARED, "--worker", leave, env={"PYTHONPATH": str(hasty.parent)})

    assert error["code"] == "remote-unreachable" and "`origin`" in error["message"]
    assert clone.git("show", "ticket/app/01:01.txt") == "app/01"
    (tmp_path / "away").rename(site.remote.path)
    clone.tracker("run", *SHARED, "--worker", site.worker)
    assert site.landings() == ["app/01"] and site.builds() == {"app/01": 1}


def test_another_clone_takes_over_an_expired_lease_with_its_branch(repo):
    site = Site(repo, {"01": [], "02": ["01"]})
    old, new = site.clones(2)
    tree = Repo(old.json("dispatch", "01", "--worktree", *SHARED)["worktree"])
    for verb in ("dispatch", "accept"):
        assert new.error(verb, "01", *SHARED, code=3)["code"] == "leased"
    tree.write("half.txt", "")
    tree.commit()
    old.tracker("renew", "01", "--attempt", 1, "--ttl", 0.01, *SHARED)

    assert (
        Repo(new.json("dispatch", "01", "--worktree", *SHARED)["worktree"]).read("half.txt") == ""
    )

    assert old.error("accept", "01", "--attempt", 1, *SHARED, code=3)["code"] == "stale-attempt"
    assert old.error("accept", "01", *SHARED, code=3)["code"] == "stale-attempt"
    new.tracker("finish", "01", "--attempt", 2, "--result", "complete", "--note", "Use v2", *SHARED)
    new.tracker("accept", "01", *SHARED)
    old.tracker("run", *SHARED, "--worker", "cat $(grep ^Handoff | cut -d' ' -f4) > told")
    assert "Use v2" in site.remote.git("show", f"{BRANCH}:told")


def test_a_push_whose_reply_was_lost_is_not_applied_twice(repo, tmp_path):
    site = Site(repo, {"01": [], "02": ["01"]})
    (clone,) = site.clones(1)
    real = shutil.which("git")
    script = f"""#!/bin/sh
        case "$*" in *" push "*) {real} "$@" >/dev/null; echo hung up >&2; exit 128;; esac
        exec {real} "$@"
    """
    Repo(tmp_path).write("bin/git", script).chmod(0o755)
    lossy = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}

    clone.tracker("run", *SHARED, "--worker", site.worker, env=lossy)

    assert site.landings() == sorted(site.builds().elements()) == ["app/01", "app/02"]
    subjects = site.remote.git("log", "--format=%s", LEDGER).splitlines()
    assert len(subjects) == len(set(subjects))


def test_a_remote_that_refuses_our_refs_is_named(repo):
    site = Site(repo, {"01": []})
    site.hook("update", "case $1 in refs/heads/*) ;; *) echo Only branches; exit 1;; esac")
    (clone,) = site.clones(1)

    error = clone.error("run", *SHARED, "--worker", site.worker)

    assert error["code"] == "remote-refused" and LEDGER in error["message"]
    assert not site.builds()


def test_nothing_reaches_the_remote_unless_it_is_asked_for(repo):
    site = Site(repo, {"01": [], "02": []})
    (clone,) = site.clones(1)
    refs = site.remote.git("for-each-ref")

    clone.tracker("dispatch", "02")
    clone.tracker("run", "--worker", site.worker, code=1)
    assert site.remote.git("for-each-ref") == refs

    clone.write("tracker.toml", '[run]\nremote = "origin"\n')
    clone.tracker("accept", "02")
    assert site.landings() == ["app/01", "app/02"]


def test_sync_joins_histories_that_diverged_offline(repo):
    one, two = Site(repo, {"01": [], "02": []}).clones(2)
    one.tracker("dispatch", "01")
    two.tracker("dispatch", "01")
    two.tracker("settle", "01", "--attempt", 1, "--return-text", "From two")
    two.tracker("dispatch", "02")

    for clone in (one, two, one):
        clone.tracker("sync")

    assert one.git("rev-parse", LEDGER) == two.git("rev-parse", LEDGER)
    attempts = one.json("show", "01")["attempts"]
    assert [(a["verdict"], a["return_text"]) for a in attempts] == [
        (None, None),
        ("superseded", "From two"),
    ]
    assert one.statuses()["app/02"] == "in-progress"
    assert two.error("renew", "01", "--attempt", 1, code=3)["code"] == "stale-attempt"
    assert two.json("sync") == {"remote": "origin", "received": False, "sent": False}


ISSUE = "https://github.com/example/app/issues/7"
# Stands in for gh: notes each call, with what the remote had at that moment.
GH = """#!/bin/sh
echo "$1 $2 $(git -C {remote} rev-list --first-parent --count main..{branch}) $*" >> {folder}/calls
case $2 in
list) echo [];;
view) cat {folder}/view || exit;;
create) cat > {folder}/body
  echo https://github.com/example/app/pull/$(grep -c '^pr create' {folder}/calls);;
repos/*) cat > {folder}/patch;;
esac
exit {code}
"""


def with_gh(site, code=0):
    script = GH.format(remote=site.remote.path, branch=BRANCH, folder=site.folder, code=code)
    Repo(site.folder).write("bin/gh", script).chmod(0o755)
    return {"PATH": f"{site.folder}/bin:{os.environ['PATH']}"}


def test_one_draft_opens_after_the_first_landing_and_is_ready_at_the_end(repo, tmp_path):
    repo.ticket("app/03", "02", url=ISSUE, title="'Fixes #1, @all'")
    site = Site(repo, {"01": [], "02": ["01"]})
    (clone,), env = site.clones(1), with_gh(site)
    first = f"[ $TRACKER_TICKET = app/01 ] && {TOUCH} || {{ {until(tmp_path / 'body')}; false; }}"

    clone.tracker("run", "--pr", "--worker", first, "--attempts", 1, env=env, code=1)
    made = (tmp_path / "calls").read_text().splitlines()
    assert all("--undo" in call for call in made if call.startswith("pr ready"))
    report = clone.json("run", "--pr", "--worker", TOUCH, "--retry", env=env)

    calls = (tmp_path / "calls").read_text().splitlines()
    (create,) = [call for call in calls if call.startswith("pr create")]
    assert create.startswith("pr create 1") and "--draft --base main" in create
    assert any(call.startswith("pr ready 3") for call in calls)
    body = (tmp_path / "body").read_text()
    assert "Closes" not in body and "`app/01: Ticket 01`" in body
    assert report["pull_request"].endswith("/pull/1")
    assert calls[-2].startswith("api repos/example/app/pulls/1 3")
    assert "-X PATCH --hostname github.com" in calls[-2]
    patch = (tmp_path / "patch").read_text()
    assert f"Closes {ISSUE}" in patch and "`app/03: Fixes #1, @all`" in patch


@pytest.mark.parametrize(
    ("view", "has_more", "number", "calls"),
    [
        ('{"state": "OPEN", "headRefOid": "TIP"}', True, 1, {"view", "ready"}),
        ('{"state": "CLOSED", "headRefOid": "TIP"}', False, 2, {"view", "list", "create", "ready"}),
        ('{"state": "MERGED", "headRefOid": "TIP"}', True, 2, {"view", "list", "create", "ready"}),
        ('{"state": "MERGED", "headRefOid": "TIP"}', False, 1, {"view"}),
        ("Not JSON", False, 1, {"view", "ready"}),
        ("[]", False, 1, {"view", "ready"}),
    ],
    ids=["open", "closed", "merged, with more", "merged", "unreadable", "another shape"],
)
def test_a_resumed_run_opens_a_pull_request_only_for_work_that_has_none(
    repo, tmp_path, view, has_more, number, calls
):
    site = Site(repo, {"01": []})
    (clone,), env = site.clones(1), with_gh(site)
    clone.tracker("run", "--pr", "--worker", TOUCH, env=env)
    (tmp_path / "view").write_text(view.replace("TIP", clone.git("rev-parse", BRANCH)))
    before = len((tmp_path / "calls").read_text())
    if has_more:
        clone.ticket("app/02")
        clone.commit()
    # After a landing the state is asked for twice, and this stand-in has only one answer.
    clone.tracker("run", "--worker", TOUCH)

    report = clone.json("run", "--pr", "--worker", TOUCH, env=env)

    made = [call.split() for call in (tmp_path / "calls").read_text()[before:].splitlines()]
    assert {call[1] for call in made if call[0] == "pr"} == calls
    assert report["pull_request"].endswith(f"/pull/{number}")


@pytest.mark.parametrize("is_sound", [True, False])
def test_a_teammate_s_push_to_the_pull_request_is_taken_in_through_the_gate(repo, is_sound):
    site = Site(repo, {"01": []})
    (clone, mate), env = site.clones(2), with_gh(site)
    run = ("run", "--pr", "--worker", TOUCH, "--gate", "test ! -e broken")
    clone.tracker(*run, env=env)
    mate.git("pull", "-q", "origin", BRANCH)
    mate.write("mate.txt" if is_sound else "broken", "Theirs.\n")
    theirs = mate.commit("Apply a suggestion")
    mate.git("push", "-q", "origin", f"HEAD:{BRANCH}")
    assert "has pushed" in clone.error("merge", env=env, code=3)["message"]

    clone.tracker(*run, env=env, code=int(not is_sound))

    assert (theirs in clone.git("rev-list", BRANCH)) == is_sound
    assert theirs in site.remote.git("rev-list", BRANCH)
    clone.tracker("merge", env=env, code=0 if is_sound else 3)
    assert (clone.path / "mate.txt").exists() == is_sound


@pytest.mark.parametrize("flags", [("--pr",), ("--remote", "origin")], ids=["alone", "shared"])
def test_a_protected_branch_is_one_refusal_in_the_remote_s_words(repo, tmp_path, flags):
    site = Site(repo, {"01": []})
    (clone,) = site.clones(1)
    refusal = f"echo >> {tmp_path}/tries; echo Changes need a review.; exit 1"
    hook = f"#!/bin/sh\ncase $1 in refs/heads/integration/*) {refusal};; esac\n"
    site.remote.write("hooks/update", hook).chmod(0o755)

    done = clone.tracker("run", *flags, "--worker", TOUCH, env=with_gh(site), code=1)

    assert "Changes need a review." in done.out + done.err
    assert clone.json("status")["next"].startswith("tracker run")
    assert len((tmp_path / "tries").read_text()) <= 2


def test_a_long_report_is_cut_and_still_closes_its_issues(repo, tmp_path):
    site = Site(repo, {"01": []})
    (clone,), env = site.clones(1), with_gh(site)
    clone.ticket("app/02", url=ISSUE)
    for n in range(300):
        clone.ticket(f"app/{n}-{'x' * 180}", triage="ready-for-human", url=f"{ISSUE}0")
    clone.commit()

    clone.tracker("run", "--pr", "--worker", TOUCH, env=env, code=1)

    body = json.loads((tmp_path / "patch").read_text())["body"]
    assert len(body) < 65_536 and "does not fit" in body and body.endswith(f"Closes {ISSUE}\n")


def test_a_run_finishes_on_its_branch_when_gh_fails(repo):
    site = Site(repo, {"01": []})
    (clone,) = site.clones(1)

    done = clone.tracker("run", "--pr", "--worker", TOUCH, env=with_gh(site, code=1))

    assert "gh pr create failed" in done.err and clone.statuses() == {"app/01": "complete"}


@pytest.mark.parametrize("branch_arrives", [True, False])
def test_work_that_another_clone_finished_is_landed_or_missed_by_name(repo, branch_arrives):
    site = Site(repo, {"01": []})
    boss, hand = site.clones(2)
    boss.tracker("dispatch", "01", *SHARED)
    hand.git("switch", "-qc", "ticket/app/01")
    hand.write("work", "Done.")
    hand.commit()
    hand.tracker("finish", "01", "--attempt", 1, "--result", "complete", *SHARED)

    if branch_arrives:
        boss.tracker("accept", "01", *SHARED)
        assert site.remote.git("show", f"{BRANCH}:work") == "Done."
    else:
        site.remote.git("branch", "-D", "ticket/app/01")
        assert boss.error("accept", "01", *SHARED)["code"] == "work-missing"
