"""What differs on a Mac, as far as Linux can show it."""

import os

import pytest

from sandbox import TOUCH, Repo, finish, until, wait_for
from tracker.system import host


@pytest.fixture
def mac(monkeypatch):
    monkeypatch.setattr(host, "IS_MAC", True)


def program(tmp_path, name, script):
    Repo(tmp_path).write(f"bin/{name}", f"#!/bin/sh\n{script}").chmod(0o755)
    return f"{tmp_path}/bin:{os.environ['PATH']}"


def test_the_state_of_an_earlier_release_moves_to_a_path_with_no_space(mac, home):
    earlier = Repo(home).write("Library/Application Support/tracker/app/notes", "Mine")

    folder = host.state_folder("app")

    assert folder == home / ".local/state/tracker/app"
    assert (folder / "notes").read_text() == earlier.read_text() == "Mine"


def test_a_mac_goes_by_its_hardware_and_not_by_its_network(mac, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", program(tmp_path, "ioreg", """echo '"IOPlatformUUID" = "AB-12"'"""))
    monkeypatch.setattr(host, "_hardware_id", host._hardware_id.__wrapped__)

    assert host.machine() == "AB-12"


def test_the_machine_stays_awake_as_long_as_a_run_works(repo, tmp_path):
    repo.spec({"01": []})
    pid = tmp_path / "pid"
    for name in ("systemd-inhibit", "caffeinate"):
        path = program(tmp_path, name, f"echo $$ > '{pid}.new'; mv '{pid}.new' '{pid}'; exec cat")
    worker = f"{until(pid)}; kill -0 $(cat '{pid}') && {TOUCH}"

    assert finish(repo.start("run", "--worker", worker, env={"PATH": path})).code == 0

    wait_for(lambda: repo.run(["sh", "-c", f"kill -0 {int(pid.read_text())}"]).code)


@pytest.mark.parametrize("second", ["Util.py", "LIB/other.py"])
def test_a_name_that_differs_only_in_case_goes_back_to_its_worker(repo, second):
    repo.write("util.py", "")
    repo.write("lib/one.py", "")
    repo.spec({"01": []})
    if (repo.path / "UTIL.PY").exists():
        pytest.skip("this file system cannot hold both")

    report = repo.json("run", "--worker", f"mkdir -p LIB; echo 1 >> {second}", code=1)

    assert "a Mac cannot tell from" in report["unfinished"][0]["reason"]
