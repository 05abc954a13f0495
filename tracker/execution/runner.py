"""Running the user's commands, each in a process group that cannot outlive us."""

import os
import select
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tracker.execution.cancel import Cancel
from tracker.execution.command import SHELL, Command, Exit
from tracker.git import program

# How long a group has between being asked to end and being killed.
_GRACE = 2.0
# The guard is told the live groups whenever they change. Its input ends when we die, however
# we die, and then it kills them. Git needs the TERM to drop its locks, and the pause is short
# because the next run saves these worktrees at once.
_GUARD = """
while read -r now; do live=$now; done
[ -z "$live" ] || { kill -s TERM -- $live; sleep 0.1; kill -s KILL -- $live; }
"""
# A command waits for a line, which it gets only once the guard knows of its group.
_START = 'read -r _ && exec "$@" <"$0"'
_OF_AN_ATTEMPT = ("TICKET", "TICKET_FILE", "ATTEMPT", "FEEDBACK", "STEP", "TIER", "CONTEXT")


class Runner:
    def __init__(self, timeout: float | None) -> None:
        self._timeout = timeout
        self._groups: set[int] = set()
        self._telling = threading.Lock()
        self._environment = _environment()
        quiet = subprocess.DEVNULL
        self._guard = subprocess.Popen(
            [SHELL, "-c", _GUARD],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=quiet,
            stderr=quiet,
            start_new_session=True,
        )

    def run(self, command: Command, folder: Path, log: Path, cancel: Cancel) -> Exit:
        """Run a command to its end. Its output goes straight to `log`, never through us."""
        log.parent.mkdir(parents=True, exist_ok=True)
        # Every descendant inherits one end of this pipe, so the other tells when all are gone.
        ours, theirs = os.pipe()
        with open(ours, "rb") as tether:
            with open(theirs, "wb"), log.open("wb") as output:
                process = subprocess.Popen(
                    [SHELL, "-c", _START, command.stdin, *command.argv],
                    bufsize=0,
                    cwd=folder,
                    env={**self._environment, "PWD": str(folder), **command.env},
                    stdin=subprocess.PIPE,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    pass_fds=[theirs],
                    start_new_session=True,
                )
            group = _Group(process, tether.fileno())
            with self._guarded(process.pid), group, cancel.calling(group.end):
                timed_out = group.wait(self._timeout)
            if process.returncode or timed_out:
                cancel.check()
            return Exit(process.returncode, self._timeout if timed_out else None, group.strays)

    def close(self) -> None:
        self._guard.communicate()

    @contextmanager
    def _guarded(self, group: int) -> Iterator[None]:
        self._tell(self._groups.add, group)
        try:
            yield
        finally:
            self._tell(self._groups.discard, group)

    def _tell(self, change: Callable[[int], None], group: int) -> None:
        assert self._guard.stdin
        with self._telling, suppress(BrokenPipeError):
            change(group)
            self._guard.stdin.write(" ".join(f"-{id_}" for id_ in self._groups).encode() + b"\n")


class _Group:
    """A command and its children. Leaving the `with` block leaves none of them."""

    def __init__(self, leader: "subprocess.Popen[bytes]", tether: int) -> None:
        self._leader = leader
        self._tether = select.poll()
        self._tether.register(tether)
        self._timers: list[threading.Timer] = []
        self.strays = False

    def wait(self, timeout: float | None) -> bool:
        """Let the command start, and wait for it. Says whether its time ran out."""
        started = time.monotonic()
        if timeout:
            self._after(timeout, self.end)
        self._leader.communicate(b"\n")
        return bool(timeout and time.monotonic() - started >= timeout)

    def end(self) -> None:
        self._signal(signal.SIGTERM)
        self._after(_GRACE, lambda: self._signal(signal.SIGKILL))

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        if self._signal(signal.SIGTERM):
            self._tether.poll(_GRACE * 250)
            self._signal(signal.SIGKILL)
        with self._leader:
            self.strays = not self._tether.poll(200)
        for timer in self._timers:
            timer.cancel()

    def _after(self, seconds: float, action: Callable[[], object]) -> None:
        timer = threading.Timer(seconds, action)
        timer.daemon = True
        self._timers.append(timer)
        timer.start()

    def _signal(self, number: int) -> bool:
        try:
            os.killpg(self._leader.pid, number)
        except (ProcessLookupError, PermissionError):
            return False
        return True


def _environment() -> dict[str, str]:
    """Ours, less what an enclosing run set, and with `tracker` itself within reach."""
    env = {
        name: value
        for name, value in program.environment().items()
        if name.removeprefix("TRACKER_") not in _OF_AN_ATTEMPT or not name.startswith("TRACKER_")
    }
    if not shutil.which("tracker"):
        env["PATH"] = os.pathsep.join([*os.get_exec_path(), os.path.dirname(sys.executable)])
    return program.without_maintenance(env)
