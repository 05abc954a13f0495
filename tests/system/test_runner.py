"""What a command starts ends with it, even in a session of its own. Nothing else does."""

import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from sandbox import finish, until, wait_for
from tracker import runner
from tracker.system import host
from tracker.system.background import Background
from tracker.system.cancel import Cancel
from tracker.system.command import shell

pytestmark = pytest.mark.skipif(not Path("/proc/self").exists(), reason="there is no /proc")


class Server:
    """A process that leaves its parent's session and closes its files, as a daemon does."""

    def __init__(self, folder, prelude=":", program="exec sleep 300"):
        folder.mkdir()
        self._file = folder / "pid"
        (folder / "sh").write_text(f"{prelude}\ncd {folder}; echo $$ > new; mv new pid\n{program}")
        spawn = "import subprocess, sys; subprocess.Popen(sys.argv[1:], start_new_session=True)"
        self.start = f"{sys.executable} -c '{spawn}' sh {folder}/sh; {until(self._file)}"

    @property
    def pid(self):
        return self._file.exists() and int(self._file.read_text())

    @property
    def is_running(self):
        try:
            return Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False


@pytest.fixture
def server(tmp_path):
    made = []

    def make(**options):
        made.append(Server(tmp_path / f"server-{len(made)}", **options))
        return made[-1]

    yield make
    for left in made:
        if left.is_running:
            os.killpg(left.pid, signal.SIGKILL)


def run(folder, script):
    with closing(runner.Runner(None)) as commands:
        return commands.run(shell(script), folder, folder / "log", Cancel())


@pytest.mark.parametrize("is_mac", [False, True])
def test_a_server_that_ignores_term_ends_with_its_command(tmp_path, server, monkeypatch, is_mac):
    monkeypatch.setattr(host, "IS_MAC", is_mac)
    stubborn = server(prelude="trap '' TERM")

    assert run(tmp_path, stubborn.start).complaint is None

    wait_for(lambda: not stubborn.is_running)


def test_a_server_has_time_to_tidy_up(tmp_path, server):
    tidy = server(
        prelude=f"trap 'sleep 0.05; touch {tmp_path}/tidied; exit' TERM",
        program="while :; do sleep 0.02; done",
    )

    run(tmp_path, tidy.start)

    assert (tmp_path / "tidied").exists()


def test_the_server_of_another_command_is_left_alone(tmp_path, server):
    ours, theirs = server(), server()
    with closing(runner.Runner(None)) as commands:
        waiting = shell(f"{theirs.start}; {until(tmp_path / 'end')}")
        other = Background(
            lambda it: commands.run(waiting, tmp_path, tmp_path / "a", it), lambda: None
        )
        wait_for(lambda: theirs.pid)

        commands.run(shell(ours.start), tmp_path, tmp_path / "b", Cancel())

        wait_for(lambda: not ours.is_running)
        assert theirs.is_running
        other.stop()
        other.join()
    wait_for(lambda: not theirs.is_running)


@pytest.mark.parametrize("ending", ["timeout", "cancel", "kill"])
def test_a_workers_server_ends_however_the_run_does(repo, server, ending):
    repo.spec({"01": []})
    ours, bystander = server(prelude="trap '' TERM"), server()
    limit = ["--timeout", 3] if ending == "timeout" else []

    process = repo.start("run", "--worker", f"{ours.start}; sleep 300", "--attempts", 1, *limit)
    wait_for(lambda: ours.pid)
    subprocess.run(bystander.start, shell=True, check=True)
    if ending != "timeout":
        process.send_signal(signal.SIGINT if ending == "cancel" else signal.SIGKILL)
    finish(process)

    wait_for(lambda: not ours.is_running)
    assert bystander.is_running


def test_setup_may_leave_a_server_for_the_workers(repo, server):
    database = server()
    repo.write("start.sh", database.start)
    repo.write("tracker.toml", '[run]\nsetup = "sh start.sh"')
    repo.spec({"01": []})

    repo.tracker("run", "--worker", "touch work")

    assert database.is_running


def test_without_our_own_proc_only_the_group_is_ended(tmp_path, server, monkeypatch):
    monkeypatch.setattr(host, "_has_own_proc", lambda: False)
    outside = server()

    ended = run(tmp_path, f"{outside.start}; sleep 300 &")

    assert (ended.complaint, ended.strays, outside.is_running) == (None, False, True)
