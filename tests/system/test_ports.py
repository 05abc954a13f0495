"""Slots and ports, across runs."""

import socket

from sandbox import TOUCH, Repo, finish, until, wait_for
from tracker.system.ports import Slot


def test_live_commands_of_two_repositories_share_no_slot_or_port(repo, tmp_path):
    note = f"echo $TRACKER_SLOT $TRACKER_PORT >> {tmp_path}/"
    worker = f"grep -q TRACKER_PORT && {note}workers; {until(tmp_path / 'go')}; {TOUCH}"
    runs = []
    for one in (repo, Repo.create(tmp_path / "other")):
        one.write("tracker.toml", f'[run]\nsetup = "{note}setups"')
        one.spec({"01": [], "02": []})
        runs.append(one.start("run", "--worker", worker, "--gate", "test $TRACKER_PORT -gt 1024"))
    file = tmp_path / "workers"
    wait_for(lambda: file.exists() and file.read_text().count("\n") == 4)
    setups = (tmp_path / "setups").read_text().splitlines()
    (tmp_path / "go").touch()

    slots, firsts = zip(*(line.split() for line in file.read_text().splitlines()), strict=True)
    assert len({*slots}) == 4 and len({int(first) + n for first in firsts for n in range(10)}) == 40
    assert {*setups} >= {*file.read_text().splitlines()}
    assert [finish(run).code for run in runs] == [0, 0]


def test_a_slot_with_a_port_in_use_is_passed_over():
    first = Slot()
    with socket.create_server(("127.0.0.1", int(first.env["TRACKER_PORT"]) + 9)):
        first.close()
        second = Slot()
        second.close()

    assert second.env != first.env
