"""The Job's own script: four runners in network namespaces of their own, and git over HTTP."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from sandbox import TOUCH, Repo, finish, until, wait_for

HERE = Path(__file__).parent
JOB = yaml.safe_load((HERE.parents[1] / "deploy/kubernetes-job.yaml").read_text())
(CONTAINER,) = JOB["spec"]["template"]["spec"]["containers"]
GRAPH = {f"{n:02}": [f"{n - 8:02}"] * (n >= 8) for n in range(16)}
pytestmark = pytest.mark.skipif(os.geteuid(), reason="only root can join namespaces by veth")


def inside(process, script):
    subprocess.run(["nsenter", "-t", str(process.pid), "-n", "sh", "-ec", script], check=True)


@pytest.fixture
def isolate():
    """Starts a command in a new network namespace, and waits for its first line."""
    with ExitStack() as stack:

        def isolate(*argv, **options):
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            process = subprocess.Popen(["unshare", "-n", *argv], text=True, **pipes, **options)
            stack.enter_context(process)
            stack.callback(process.kill)
            assert process.stdout.readline(), process.stderr.read()
            return process

        yield isolate


def test_every_ticket_lands_once_though_one_runner_is_cut_off_and_one_killed(
    repo, tmp_path, isolate
):
    worker = f"touch {tmp_path}/$RUNNER.up; {until(tmp_path / 'go')}; {TOUCH}"
    repo.write("tracker.toml", f"[run]\nworker = '{worker}'\ngate = 'sleep 0.5'\nttl = 15")
    repo.spec(GRAPH)
    repo.git("clone", "-q", "--bare", ".", tmp_path / "remote.git")
    server, runners = isolate(sys.executable, HERE / "git_server.py", tmp_path), []
    for n in range(4):
        (home := tmp_path / f"pod-{n}").mkdir()
        env = {"PATH": os.environ["PATH"], "HOME": str(home), "RUNNER": str(n), "SPEC": "app"}
        env |= {"REPOSITORY": f"http://10.9.{n}.1:8080/remote.git", "GIT_TOKEN": "dummy"}
        script = [*CONTAINER["command"], *CONTAINER["args"]]
        runner = isolate("sh", "-c", 'echo; read -r _; exec "$@"', "-", *script, env=env, cwd=home)
        link = f"ip link add to{n} type veth peer name eth0 netns {runner.pid}"
        inside(server, f"{link}; ip addr add 10.9.{n}.1/24 dev to{n}; ip link set to{n} up")
        inside(runner, f"ip addr add 10.9.{n}.2/24 dev eth0; ip link set eth0 up")
        print(file=runner.stdin, flush=True)
        runners.append(runner)
    wait_for(lambda: len([*tmp_path.glob("*.up")]) == 4)

    inside(runners[0], "ip link set eth0 down")
    runners[1].kill()
    (tmp_path / "go").touch()

    assert [finish(runner).code for runner in runners[2:]] == [0, 0]
    remote, trailer = Repo(tmp_path / "remote.git"), "%(trailers:key=Closes-Ticket,valueonly)"
    tip = remote.git("rev-parse", "integration/app")
    # With its network back, the one that was cut off finds its attempts stale.
    if runners[0].poll() is None:
        inside(runners[0], "ip link set eth0 up")
    assert finish(runners[0]).code in (0, 1) and remote.git("rev-parse", "integration/app") == tip
    landed = remote.git("log", "--first-parent", f"--format={trailer}", tip).split()
    assert sorted(landed) == [f"app/{key}" for key in GRAPH]
    remote.git("fsck", "--strict")
