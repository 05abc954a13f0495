"""A rule holds whoever drives the attempt: a run, the commands or the Python API."""

import json
import os
import signal
import stat

import pytest

import tracker
from sandbox import TOUCH, Repo, finish, until, wait_for
from tracker import folders

BRANCH = "integration/app"
LEDGER = "refs/tracker/ledger"
RESOLVE = "[ \"$TRACKER_STEP\" = resolve ] && exec sed -i '/^[<=>]/d' same.txt"


def landed_files(repo):
    return repo.git("diff", "--name-only", "main", BRANCH, ":!tickets").split()


def by_a_run(repo, script):
    report = repo.json("run", "--worker", script, "--attempts", 1, "-j", 1, code=None)
    return "app/01" in report["landed"], report["unfinished"][0]["reason"]


def by_accept(repo, script):
    tree = Repo(repo.json("dispatch", "01", "--worktree")["worktree"])
    tree.run(["sh", "-ec", script], env={"TRACKER_TICKET": "app/01", "TRACKER_ATTEMPT": "1"})
    reply = repo.json("accept", "01", code=None)
    return "landed" in reply, reply.get("error", {}).get("message")


@pytest.mark.parametrize("drive", [by_a_run, by_accept])
@pytest.mark.parametrize(
    ("script", "lands"),
    [
        ("sed -i s/not-started/done/ tickets/app/01.md", False),
        ("sed -i s/not-started/done/ tickets/app/0*.md; git commit -qam Done", False),
        ("git rm -q tickets/app/02.md", False),
        ("sed -i 's/not-started/done/; s/Build/Built/' tickets/app/01.md", True),
        ("sed -i s/not-started/done/ tickets/app/01.md; tracker finish --result complete", True),
    ],
)
def test_changing_statuses_alone_is_no_work(repo, drive, script, lands):
    repo.ticket("app/01")
    repo.ticket("app/02", labels="ready-for-human")
    repo.commit()

    landed, why = drive(repo, script)

    assert landed == lands == (repo.statuses()["app/01"] == "complete")
    assert lands or "changed nothing" in why


@pytest.mark.parametrize("by", ["worker", "gate"])
def test_work_that_is_reclaimed_on_its_last_attempt_does_not_land(repo, tmp_path, by):
    repo.write("tracker.toml", "[run]\nattempts = 1\n")
    repo.spec({"01": []})
    # It exits the moment that it has been reclaimed, which leaves the run no time to notice.
    reclaim = f"tracker -C {repo.path} reclaim 01 --reason 'Use tabs' --json > {tmp_path}/reply"
    worker, gate = (f"{TOUCH}; {reclaim}", "true") if by == "worker" else (TOUCH, reclaim)

    report = repo.json("run", "--worker", f"trap '' TERM; {worker}", "--gate", gate, code=1)

    assert (report["landed"], report["failed"]) == ([], ["app/01"])
    assert repo.json("run", "--worker", TOUCH, code=1)["landed"] == []
    repo.tracker("reclaim", "01")
    repo.tracker("run", "--worker", 'cp "$TRACKER_FEEDBACK" told')
    assert "Use tabs" in repo.git("show", f"{BRANCH}:told")


def test_reclaiming_a_last_attempt_stops_its_worker_and_says_what_became_of_it(repo, tmp_path):
    repo.write("tracker.toml", "[run]\nattempts = 1\n")
    repo.spec({"01": []})
    run = repo.start("run", "--worker", f"{TOUCH}; touch {tmp_path}/up; sleep 600")
    wait_for((tmp_path / "up").exists)

    done = repo.tracker("reclaim", "01")

    assert "attempt 1: failed" in done.out and "--attempts" in done.err
    assert finish(run).code == 1 and repo.git("show", "ticket/app/01:01.txt") == "app/01"


@pytest.mark.parametrize("verdict", ["reclaim 01", "set 01 status=skipped"])
def test_work_that_is_called_off_during_accepts_gate_does_not_land(repo, verdict):
    repo.write("tracker.toml", "[run]\nattempts = 1\n")
    repo.spec({"01": []})
    Repo(repo.json("dispatch", "01", "--worktree")["worktree"]).write("work", "")

    repo.tracker(
        "accept",
        "01",
        "--gate",
        f"cd /; env -u TRACKER_TICKET tracker -C {repo.path} {verdict}",
        code=3,
    )

    assert landed_files(repo) == []


def test_reclaim_goes_by_the_limit_that_the_run_was_given(repo):
    repo.write("tracker.toml", "[run]\nattempts = 1\n")
    repo.spec({"01": []})
    gate = f"[ $TRACKER_ATTEMPT = 2 ] || tracker -C {repo.path} reclaim 01"

    assert repo.json("run", "--worker", TOUCH, "--gate", gate, "--attempts", 2)["landed"]


def test_freeing_a_dead_runs_lease_does_not_fail_its_finished_work(repo, tmp_path):
    repo.write("tracker.toml", "[run]\nattempts = 1\n")
    repo.spec({"01": []})
    run = repo.start(
        "run", "--worker", TOUCH, "--gate", f"touch {tmp_path}/up; sleep 600", "--ttl", 1
    )
    wait_for((tmp_path / "up").exists)
    run.kill()
    finish(run)
    wait_for(lambda: repo.json("status")["expired"])

    repo.tracker("reclaim", "01", code=None)

    assert repo.json("run", "--worker", "false")["landed"] == ["app/01"]


def test_a_worker_that_exits_0_when_it_is_stopped_has_not_finished(repo, tmp_path):
    repo.spec({"01": []})
    half = f"trap 'exit 0' TERM; echo half > work; touch {tmp_path}/up; sleep 600 & wait"
    run = repo.start("run", "--worker", half)
    wait_for((tmp_path / "up").exists)
    run.send_signal(signal.SIGINT)
    finish(run)

    repo.tracker("run", "--worker", "echo whole > work")

    assert repo.git("show", f"{BRANCH}:work") == "whole"


def test_finishing_every_step_is_not_saying_that_nothing_needed_changing(repo):
    repo.write("tracker.toml", '[steps.check]\nrun = "true"\n')
    repo.spec({"01": []})
    repo.tracker("dispatch", "01", "--worktree")

    repo.tracker("finish", "01", "--attempt", 1, "--step", "check", "--note", "Passed.")

    assert repo.error("accept", "01")["code"] == "no-work"
    repo.tracker("finish", "01", "--attempt", 1, "--result", "complete")
    assert repo.json("accept", "01")["landed"]


def conflicting(repo):
    """Two tickets write one file, and the second finishes only once the first has landed."""
    repo.spec({"01": [], "02": []})
    waits = f"until git log {BRANCH} | grep -q Closes; do sleep 0.02; done"
    return f"[ $TRACKER_TICKET = app/01 ] || {waits}; echo $TRACKER_TICKET > same.txt"


@pytest.mark.parametrize("when", ["resolving", "resolved", "failed"])
def test_work_that_is_reclaimed_after_a_conflict_goes_back_to_a_worker(repo, tmp_path, when):
    first, reclaim = conflicting(repo), ("reclaim", "02", "--reason", "Use tabs", "--attempts", 9)
    up = tmp_path / "up"
    pause = f"[ $TRACKER_ATTEMPT != 2 ] || {{ touch {up}; sleep 600; }}"
    rework = '[ $TRACKER_ATTEMPT = 1 ] || exec cp "$TRACKER_FEEDBACK" told'
    worker = f"{pause if when == 'resolving' else ':'}; {RESOLVE}; {rework}; {first}"
    if when == "failed":
        repo.tracker("run", "--worker", worker, "--attempts", 1, code=1)
        repo.tracker(*reclaim)
        repo.tracker("run", "--worker", worker)
    else:
        run = repo.start("run", "--worker", worker, "--gate", pause)
        wait_for(up.exists)
        repo.tracker(*reclaim)
        assert finish(run).code == 0

    assert "Use tabs" in repo.git("show", f"{BRANCH}:told")


def test_an_answer_to_a_question_about_a_conflict_does_not_build_the_ticket_again(repo):
    worker = f'[ "$TRACKER_STEP" ] && exec tracker finish --result blocked; {conflicting(repo)}'
    repo.tracker("run", "--worker", worker, code=1)

    repo.tracker("reclaim", "02", "--response", "Keep both.")

    assert repo.json("run", "--worker", f"{RESOLVE}; false")["landed"] == ["app/02"]


def test_fields_from_a_later_release_are_borne_and_kept(repo, tmp_path):
    repo.write("tracker.toml", '[steps.a]\nrun = "touch a"\n[steps.b]\nrun = "touch b"\n')
    repo.spec({"01": []})
    repo.tracker("dispatch", "01", "--worktree")
    repo.tracker("finish", "01", "--attempt", 1, "--step", "a")
    editor = repo.worktree(tmp_path / "ledger", "--detach", LEDGER)
    later = {"mood": {"of": ["tomorrow"]}, "state": "dreaming", "lease": 7}
    for file in editor.path.glob("*/**/*.json"):
        entry = json.loads(file.read_text()) | later
        for attempt in entry.get("attempts", ()):
            attempt |= later
            attempt["steps"][0] |= later
        file.write_text(json.dumps(entry))
    repo.git("update-ref", LEDGER, editor.commit())

    assert repo.statuses() == {"app/01": "in-progress"}
    repo.tracker("reclaim", "01")
    repo.tracker("run")

    editor.git("checkout", "-q", LEDGER)
    spec, ticket = (json.loads(f.read_text()) for f in sorted(editor.path.glob("*/**/*.json")))
    first = ticket["attempts"][0]
    assert all(later.items() <= it.items() for it in (spec, ticket, first, first["steps"][0]))
    assert first["verdict"] == "reclaimed" and "mood" not in ticket["attempts"][1]


@pytest.mark.parametrize("made_so", [True, False])
def test_a_repository_that_a_group_shares_stays_writable_for_it(repo, made_so):
    repo.spec({"01": [], "02": []})
    git_dir, umask = repo.path / ".git", os.umask(0o022)
    repo.git("config", "core.sharedRepository", "group")
    if made_so:
        repo.run(["sh", "-c", "chmod -R g+w .git; find .git -type d -exec chmod g+s {} +"])
    before = set(git_dir.rglob("*"))
    try:
        repo.tracker("dispatch", "02", "--worktree")
        repo.tracker("run", "--worker", TOUCH, "--gate", "true", code=1)
    finally:
        os.umask(umask)

    new = {str(path.relative_to(git_dir)): path for path in set(git_dir.rglob("*")) - before}
    written = ("refs/", "logs/", "tracker/locks/")
    due = [name for name in new if new[name].is_dir() or name.startswith(written)]
    assert {"refs/tracker/ledger", "logs/refs/heads/integration"} <= set(due)
    assert [name for name in due if not new[name].stat().st_mode & stat.S_IWGRP] == []


@pytest.mark.parametrize("when", ["from the start", "in mid-run"])
@pytest.mark.parametrize("how", ["exit 1", "exec sleep 600"])
def test_ctrl_c_does_not_wait_for_a_remote_that_is_down(repo, tmp_path, when, how):
    repo.spec({"01": []})
    remote, down, tries = tmp_path / "remote.git", tmp_path / "down", tmp_path / "tries"
    repo.git("clone", "-q", "--bare", ".", remote)
    repo.git("remote", "add", "origin", remote)
    for service in ("upload", "receive"):
        script = f'[ ! -e {down} ] || {{ echo >> {tries}; {how}; }}; exec git {service}-pack "$@"'
        file = Repo(tmp_path).write(service, f"#!/bin/sh\n{script}\n")
        file.chmod(0o755)
        repo.git("config", f"remote.origin.{service}pack", file)
    if when == "from the start":
        down.touch()
    run = repo.start("run", "--remote", "origin", "--worker", f"{TOUCH}; touch {down}; sleep 600")
    wait_for(tries.exists)

    run.send_signal(signal.SIGINT)
    before = len(tries.read_text())

    done = finish(run)
    assert done.code == 130 and len(tries.read_text()) <= before + 1
    assert when == "from the start" or "other clones must wait for its lease" in done.err
    down.unlink()
    worker = TOUCH if when == "from the start" else "test -f 01.txt"
    assert repo.json("run", "--remote", "origin", "--worker", worker)["landed"] == ["app/01"]


def test_ctrl_c_waits_for_a_remote_that_is_only_slow(repo, tmp_path):
    repo.spec({"01": []})
    remote, slow = Repo(tmp_path / "remote.git"), tmp_path / "slow"
    repo.git("clone", "-q", "--bare", ".", remote.path)
    repo.git("remote", "add", "origin", remote.path)
    remote.write("hooks/pre-receive", "#!/bin/sh\nsleep 2.1").chmod(0o755)
    run = repo.start("run", "--remote", "origin", "--worker", f"{TOUCH}; touch {slow}; sleep 600")
    wait_for(slow.exists)

    run.send_signal(signal.SIGINT)

    assert finish(run).code == 130 and remote.git("show", "ticket/app/01:01.txt") == "app/01"


def test_steps_that_the_api_drives_reach_the_dashboard(repo):
    repo.write("tracker.toml", '[steps.first]\nrun = "true"\n[steps.second]\nrun = "true"\n')
    repo.spec({"01": []})
    project = tracker.Project(repo.path)
    claim = tracker.dispatch(project, "01", worktree=True)

    tracker.finish(project, claim.ticket, claim.attempt, step="first")

    assert '"steps": ["first"]' in folders.dashboard(project.repository, "app").read_text()


def test_a_runs_journal_holds_what_it_printed_and_watch_reads_it(repo, tmp_path):
    go = tmp_path / "go"
    repo.spec({"01": []})
    run = repo.start("run", "--worker", TOUCH, "--gate", until(go))
    watch = repo.start("watch")
    try:
        wait_for(lambda: "attempt 1, at gate" in watch.stdout.readline())
    finally:
        go.touch()
        watch.terminate()
        finish(watch)

    printed = [line.split()[0] for line in finish(run).err.splitlines()]
    lines = repo.read(".git/tracker/logs/app/journal.jsonl").splitlines()
    kinds = [json.loads(line)["kind"] for line in lines]
    assert " ".join(kinds) == "opened started working queued checking checked landed closed"
    assert printed == ["opened", "started", "queued", "landed"]
