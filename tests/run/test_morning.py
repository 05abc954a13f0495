"""From a finished night to the base: the report, verdicts, feedback and notices."""

import json
import os
import pty
import subprocess

import pytest

from sandbox import TOUCH, TRACKER, finish, until, wait_for
from tracker.ledger.summaries import gist, shortened

BRANCH = "integration/app"
STUB = (
    r"""printf 'def total():\n    raise NotImplementedError\n' > "part${TRACKER_TICKET#*/}.py" """
)
SHARED = """if grep -qs '<<<<' shared.txt
then printf 'app/01\\napp/02\\n' > shared.txt; {more}
elif [ ! -e shared.txt ]; then echo "$TRACKER_TICKET" > shared.txt; fi"""


def say(text):
    return f"tracker finish --result complete --note '{text}'"


def test_the_morning_takes_status_accept_and_merge(repo):
    repo.spec({"01": [], "02": [], "03": ["01"]})
    test = r"printf 'def test_sums():\n    assert total([1, 1]) == 2\n' > test_sums.py"
    honest = f"{TOUCH}; {test}; {say('Sums work. Only half done: no API access.')}"
    worker = f"case $TRACKER_TICKET in *03) {honest};; *) {STUB}; {say('It is a hook.')};; esac"
    night = repo.tracker("run", "--worker", worker, "--gate", "true", code=1).out

    status = repo.tracker("status").out

    for report in (night, status):
        order = ("Landed with concerns: app/01", "It is a hook.", "Landed 3", "Only half done")
        assert sorted(order, key=report.index) == [*order]
        assert "no API access.  Tests: test_sums" in report
        assert report.endswith("Next: tracker accept --all app\n")
    assert "Only half done" in repo.tracker("show", "03").out
    assert "Only half done" in repo.git("log", BRANCH)
    assert repo.tracker("accept", "--all").out.endswith("Next: tracker merge app\n")
    assert "Next: " in repo.tracker("merge").out and (repo.path / "test_sums.py").exists()


def test_thirty_tickets_fit_on_a_screen_or_two(repo):
    repo.spec({f"{n:02}": [] for n in range(30)})
    long = "Built it. " + "More about it. " * 60

    report = repo.tracker("run", "--worker", f"{TOUCH}; echo '{long}'", "--gate", "true").out

    assert len(report.splitlines()) < 40 and len(report) < 30 * 160


@pytest.mark.parametrize(
    ("admitted", "kept"),
    [
        ("I could not test uploads. Bye.", "I could not test uploads."),
        ("It is half done. It reads only UTF-8. Only names are kept. Only so.", "It is half done."),
        ("\n\n## Not done\n\n- Uploads\n- Old data\n", "Not done: Uploads; Old data"),
    ],
)
def test_a_shortened_summary_keeps_what_it_admits(admitted, kept):
    said = "Added the export. " + "".join(f"It has column {n}. " for n in range(20)) + admitted

    assert gist(said) == f"Added the export. … {kept}"
    assert shortened(said, 100).endswith(kept)


def test_work_that_was_accepted_unfinished_says_so(repo):
    repo.spec({"01": []})
    repo.tracker("run", "--worker", f"{TOUCH}; echo Crashed.; false", "--attempts", 1, code=1)

    repo.tracker("accept", "01")

    assert "did not finish: failed. Crashed." in repo.tracker("status").out


def test_a_verdict_does_not_outlast_feedback_or_hide_what_its_resolver_admits(repo, tmp_path):
    repo.spec({"01": [], "02": []})
    more = f"test -e {tmp_path}/able || exit 1; echo I dropped a line.;"
    worker = SHARED.format(more=more)
    repo.tracker("run", "--worker", worker, "--hold", "all", "--attempts", 1, code=1)
    repo.tracker("accept", "01")
    assert repo.error("accept", "02")["code"] == "conflict"
    (tmp_path / "able").touch()

    repo.tracker("reclaim", "02", "--reason", "Start again.")

    assert repo.json("run", "--worker", f"{worker}; {TOUCH}", "--hold", "all", code=1)["held"]
    repo.spec({"01": [], "02": []}, "other")
    repo.tracker("run", "other", "--worker", worker, "--hold", "all", code=1)
    repo.tracker("accept", "--all", "other")
    assert "I dropped a line." in repo.tracker("status", "other").out


@pytest.mark.parametrize("is_improved", [True, False])
def test_the_report_and_a_revert_cover_every_landing_of_a_ticket(repo, is_improved):
    repo.spec({"01": []})
    repo.tracker("run", "--worker", "echo 1 > first; echo Only half done.")
    for reason in ("Add docs.", "Rename it."):
        repo.tracker("reclaim", "01", "--reason", reason)
    if is_improved:
        repo.tracker("run", "--worker", 'cp "$TRACKER_FEEDBACK" second; echo Renamed.')
        assert "Add docs.\n\nRename it." in repo.git("show", f"{BRANCH}:second")
    assert "Only half done." in repo.tracker("status").out

    repo.tracker("revert", "01", "--reason", "Not wanted.")

    assert repo.git("diff", "main", BRANCH) == "" and repo.json("status")["built"] == []


def test_several_verdicts_share_a_queue_and_one_refusal_stops_no_other(repo):
    repo.spec({"01": [], "02": [], "03": []})
    repo.tracker("run", "--worker", TOUCH, "--hold", "all", "--gate", "true", code=1)

    done = repo.tracker("accept", "01", "02", "03", "--gate", "test ! -e 02.txt", "--json", code=1)

    assert [it["ticket"] for it in done.json["tickets"]] == ["app/01", "app/03"]
    assert [(it["ticket"], it["error"]["code"]) for it in done.json["refused"]] == [
        ("app/02", "gate-failed")
    ]
    assert done.err.index("app/03: queued") < done.err.index("app/01: accepted")
    assert repo.statuses()["app/02"] == "in-progress"


def test_all_leaves_out_what_must_never_be_in_history(repo):
    repo.spec({"01": [], "02": []})
    link = f"case $TRACKER_TICKET in *01) ln -sf /etc/hostname out;; *) {TOUCH};; esac"
    repo.tracker("run", "--worker", link, "--hold", "all", "--gate", "true", code=1)

    assert [it["ticket"] for it in repo.json("accept", "--all", "app")["tickets"]] == ["app/02"]
    assert repo.json("status")["next"] == "tracker diff app/01"


@pytest.mark.parametrize("more", ["", f"{STUB};"], ids=["the same", "a new concern"])
def test_a_worker_resolves_held_tickets_that_conflict(repo, more):
    repo.spec({"01": [], "02": [], "03": ["01"]})
    worker = SHARED.format(more=more)
    repo.tracker("run", "--worker", worker, "--hold", "all", "--gate", "true", code=1)

    done = repo.tracker("accept", "--all", code=int(bool(more)))

    assert repo.statuses()["app/03"] == "not-started"
    if more:
        assert "app/02 is held" in done.out and "stub" in done.out
        repo.tracker("accept", "02")
    assert repo.git("show", f"{BRANCH}:shared.txt") == "app/01\napp/02"
    assert "--hold all" in repo.json("status")["next"]


@pytest.mark.parametrize("since", ["landing", "merge", "clean"])
def test_landed_work_stays_and_is_improved_on_top(repo, since):
    repo.spec({"01": [], "02": ["01"]})
    repo.tracker("run", "--worker", f"[ $TRACKER_TICKET = app/01 ] && {STUB} || {TOUCH}", code=1)
    if since != "landing":
        repo.tracker("merge", "--force")
    if since == "clean":
        repo.git("branch", "-D", BRANCH)
    assert "tracker revert app/01" in repo.error("reclaim", "01", code=3)["hint"]
    assert repo.error("reclaim", "01", "--attempt", 2, "--reason", "Late.", code=3)

    assert "Next: tracker run app" in repo.tracker("reclaim", "01", "--reason", "Sum it.").out
    repo.tracker("run", "--worker", 'test -e part01.py && cp "$TRACKER_FEEDBACK" told', code=None)

    told = repo.git("show", f"{BRANCH}:told")
    assert "Sum it." in told and repo.statuses() == {"app/01": "complete", "app/02": "complete"}
    if since == "landing":
        assert "stub" in told
        assert {"part01.py", "told"} <= {it["path"] for it in repo.json("diff", "01")["files"]}


def test_work_that_git_has_reverted_is_in_no_report(repo):
    repo.spec({"01": [], "02": ["01"]})
    repo.tracker("run", "--worker", TOUCH)
    repo.git("switch", "-q", BRANCH)
    repo.git("revert", "--no-edit", "HEAD")
    repo.git("switch", "-q", "main")
    assert [it["ticket"] for it in repo.json("status")["built"]] == ["app/01"]

    repo.tracker("merge", "--force")

    assert "02.txt" not in repo.tracker("diff", "app", "--stat").out


def test_a_reason_gives_a_failed_ticket_another_go(repo):
    repo.spec({"01": []})
    repo.tracker("run", "--worker", f"{TOUCH}; false", code=1)

    repo.tracker("reclaim", "01", "--reason", "Use the other parser.")

    repo.tracker("run", "--worker", 'grep "other parser" "$TRACKER_FEEDBACK"')
    assert repo.statuses() == {"app/01": "complete"}


def test_a_shorthand_means_the_open_spec(repo):
    repo.spec({"01": []}, "old")
    repo.tracker("run", "--worker", "echo old > old.txt")
    repo.tracker("merge")
    repo.spec({"01": []})
    repo.tracker("run", "--worker", TOUCH)

    assert repo.json("diff", "01")["target"] == "app/01" and repo.json("status")["spec"] == "app"


def test_a_log_is_text_and_says_landed(repo):
    repo.spec({"01": []})
    repo.tracker("run", "--worker", TOUCH, "--gate", r'printf "\033[32m7 passed\033[0m\n"')

    log = repo.tracker("log", "01").out

    assert "7 passed" in log and "[32m" not in log and "landed" in log and "accepted" not in log


def on_a_terminal(repo, *args, **env):
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen([*TRACKER, *args], cwd=repo.path, env=os.environ | env, **streams)
    os.close(theirs)
    with process, open(ours, "rb", buffering=0) as screen:
        shown = b""
        try:
            while chunk := screen.read(65536):
                shown += chunk
        except OSError:
            pass
    return shown.decode()


def test_a_diff_is_paged_as_git_would_with_each_concern_at_its_line(repo, tmp_path):
    repo.spec({"01": []})
    repo.tracker("run", "--worker", STUB, code=1)
    repo.git("config", "core.pager", f"cat > {tmp_path}/page")

    on_a_terminal(repo, "diff", "01", TERM="xterm")

    lines = (tmp_path / "page").read_text().splitlines()
    (at,) = (n for n, line in enumerate(lines) if "Concern: stub" in line)
    assert lines[at - 1].startswith("\x1b[32m+")
    piped = repo.tracker("diff", "01").out
    assert "Concern: stub" in piped and repo.run(["git", "apply", "--check"], piped).code == 0


def test_notify_tells_of_each_need_once_as_it_arises_and_of_the_end(repo, tmp_path):
    repo.spec({"01": [], "02": []})
    ask = "tracker finish --result needs-input --note '$(touch pwned) Which?'"
    worker = f"case $TRACKER_TICKET in *01) {ask};; *) {until(tmp_path / 'told')}; {TOUCH};; esac"

    repo.tracker("run", "--worker", worker, "--notify", f"cat >> {tmp_path}/told", code=1)

    need, end = map(json.loads, (tmp_path / "told").read_text().splitlines())
    assert need == {
        "event": "needs-you",
        "spec": "app",
        "ticket": "app/01",
        "message": "app/01: $(touch pwned) Which?",
        "command": 'tracker reclaim app/01 --response "..."',
    }
    assert (end["event"], end["ticket"], end["command"]) == ("ended", None, need["command"])


@pytest.mark.parametrize("command", ["exit 7", "sleep 600"])
def test_a_notify_command_that_fails_or_hangs_does_not_hurt_the_run(repo, command):
    repo.spec({"01": []})

    done = repo.tracker("run", "--worker", TOUCH, "--notify", command)

    assert "the notify command" in done.err and repo.statuses() == {"app/01": "complete"}


def test_a_terminal_is_notified_with_no_setting(repo):
    repo.spec({"01": []})

    assert "\x1b]9;tracker: app: finished" in on_a_terminal(repo, "run", "--worker", TOUCH)


def test_feedback_on_landed_work_reaches_a_run_that_is_up(repo, tmp_path):
    repo.spec({"01": [], "02": []})
    first = '[ -z "$TRACKER_FEEDBACK" ] || cp "$TRACKER_FEEDBACK" told'
    worker = f"{TOUCH}; case $TRACKER_TICKET in *01) {first};; *) {until(tmp_path / 'go')};; esac"
    run = repo.start("run", "--worker", worker)
    wait_for(lambda: repo.statuses()["app/01"] == "complete")

    repo.tracker("reclaim", "01", "--reason", "Round it.")

    wait_for(lambda: repo.statuses()["app/01"] == "complete")
    (tmp_path / "go").touch()
    assert finish(run).code == 0 and repo.git("grep", "-l", "Round it.", BRANCH)


def test_status_shows_the_last_spec_once_all_are_merged(repo):
    for name in ("api", "web"):
        repo.spec({name: []}, name)
        repo.tracker("run", name, "--worker", TOUCH)
        repo.git("merge", "--squash", f"integration/{name}")
        repo.commit()
    shown = repo.json("status")
    assert (shown["spec"], shown["behind"]) == ("web", 0)
