"""Every kind of need goes away by the command that the report, `status` and the board offer."""

import os
import signal
from typing import get_args

import pytest

from boards import data_of
from sandbox import TOUCH, finish, until, wait_for
from tracker.statuses.reasons import NeedKind

STUB = r"printf 'def total():\n    raise NotImplementedError\n' > total.py"
REVIEW = "test -e MENDED || { echo Wrong; false; }"
# For each kind: what the worker does until the file `mended` exists, and the run's other flags.
NIGHTS = {
    "question": ("tracker finish --result needs-input --note Which", ()),
    "held": (TOUCH, ("--hold", "all")),
    "concerns": (STUB, ()),
    "failed": (f"{TOUCH}; false", ("--attempts", "1")),
    "review": (f"[ $TRACKER_TICKET = app/01 ] && {TOUCH}", ("--review", REVIEW)),
    "outage": ("echo Try again in 10 minutes; exit 75", ()),
    "gate-red": (TOUCH, ("--gate", "test -e MENDED")),
    "dead": (f"touch MENDED.up; {until('MENDED')}", ()),
    "stopped": (f"touch MENDED.up; {until('MENDED')}", ()),
    "verdict": (TOUCH, ()),
    "expired": (TOUCH, ()),
    "for-human": (TOUCH, ()),
}
# These end a run, or are known only once it has ended. A run takes an expired lease over by itself.
ENDINGS = ("review", "gate-red", "dead", "stopped", "expired")
CASES = [(kind, False) for kind in NIGHTS] + [(it, True) for it in NIGHTS if it not in ENDINGS]


def test_every_kind_is_played():
    assert {*NIGHTS} == {*get_args(NeedKind)}


def offered(needs, kind):
    return [it["command"] for it in needs if it["kind"] == kind]


def before_the_run(repo, kind):
    repo.spec({"01": [], "02": ["01"]})
    if kind == "for-human":
        repo.ticket("app/01", triage="ready-for-human")
        repo.commit()
    if kind in ("verdict", "expired"):
        repo.tracker("dispatch", "01", "--ttl", 3600 if kind == "verdict" else 0.01)
    if kind == "verdict":
        repo.tracker("finish", "01", "--attempt", 1, "--result", "complete")


@pytest.mark.parametrize(("kind", "is_up"), CASES)
def test_a_need_is_gone_after_its_command(repo, tmp_path, kind, is_up):
    before_the_run(repo, kind)
    mended, (first, flags) = tmp_path / "mended", NIGHTS[kind]
    is_first = "[ $TRACKER_TICKET != app/02 -a ! -e MENDED ]"
    later = f"{until(tmp_path / 'go')}; {TOUCH}" if is_up else TOUCH
    worker = f"if {is_first}; then {first}; else {later}; fi"
    waiting = ("--wait",) if is_up else ("--patience", "1")
    words = ("run", "--worker", worker, "--gate", "true", *flags, *waiting)
    words = [it.replace("MENDED", str(mended)) for it in words]
    run = None if kind == "expired" else repo.start(*words)
    try:
        if kind in ("dead", "stopped"):
            wait_for((tmp_path / "mended.up").exists)
            os.kill(run.pid, signal.SIGKILL) if kind == "dead" else repo.tracker("stop", "--now")
        if kind == "dead":
            run.wait()
        report = "" if is_up or kind in ("dead", "expired") else finish(run).out
        (command,) = wait_for(lambda: offered(repo.json("status")["needs"], kind))

        assert command in repo.tracker("status").out and (command in report or not report)
        board = data_of(repo.tracker("board", "--output", "-").out)
        assert offered(board["needs"], kind) == [command]
        mended.touch()
        done = repo.run(["sh", "-c", command])

        assert done.code == 0, done
        wait_for(lambda: not offered(repo.json("status")["needs"], kind))
    finally:
        (tmp_path / "go").touch()
        if run:
            run.terminate()
            run.communicate()
