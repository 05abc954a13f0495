"""Running the user's commands, so that nothing they start outlives them, or us.

Each gets a process group, and a mark: a variable with a name of its own, which its descendants
inherit. The mark finds those that have left the group.
"""

import os
import select
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from math import inf
from pathlib import Path

from tracker.git import program
from tracker.git.worktrees import Worktree
from tracker.system import host
from tracker.system.cancel import Cancel
from tracker.system.command import SHELL, Command, Exit
from tracker.system.output import Mask, Output, OutputListener

# How long a group has between being asked to end and being killed.
_GRACE = 2.0
# A command's time is counted in ticks. A longer one means that the machine slept, or that we were
# stopped, and that is not the command's time.
_TICK = 0.1
_LONGEST_TICK = 0.4
# The guard is told each live GROUP:MARK whenever they change. Its input ends when we die,
# however we die, and then it kills them. Git needs the TERM to drop its locks, and the pause is
# short because the next run saves these worktrees at once.
_GUARD = """
while read -r now; do live=$now; done
[ "$live" ] || exit
for command in $live; do groups="$groups -${command%:*}" marks="$marks ${command#*:}"; done
"$@" $marks &
kill -s TERM -- $groups; sleep 0.1; kill -s KILL -- $groups; wait
"""
# A command waits for a line, which it gets only once the guard knows of its group.
_START = 'read -r _ && exec "$@" <"$0"'
_OF_AN_ATTEMPT = (
    "TICKET",
    "TICKET_FILE",
    "ATTEMPT",
    "FEEDBACK",
    "STEP",
    "TIER",
    "CONTEXT",
    "USAGE",
)


class Runner:
    def __init__(
        self, timeout: float | None, tools: Path | None = None, mask: Mask = bytes
    ) -> None:
        """`tools` is a folder for the front of each command's PATH. Output goes through `mask`."""
        self._timeout, self._mask = timeout, mask
        self._live: set[str] = set()
        self._marks = host.Marks()
        self._telling = threading.Lock()
        self._environment = _environment()
        # On each command's PATH: the tools, and `tracker` itself.
        self._first = [str(tools)] if tools and os.pathsep not in str(tools) else []
        self._last = [] if shutil.which("tracker") else [os.path.dirname(sys.executable)]
        quiet = subprocess.DEVNULL
        self._guard = subprocess.Popen(
            [SHELL, "-c", _GUARD, "guard", sys.executable, "-P", host.__file__],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=quiet,
            stderr=quiet,
            start_new_session=True,
        )

    def prepare(self, tree: Worktree) -> None:
        """Called for each new worktree, before it has any files."""

    def why_unconfined(self, folder: Path) -> str | None:
        """Why an agent would run there with all of the user's permissions. None if it would not."""
        return "the sandbox is off"

    def run(
        self,
        command: Command,
        folder: Path,
        log: Path,
        cancel: Cancel,
        listener: OutputListener | None = None,
    ) -> Exit:
        """Run a command to its end. Its output goes to `log`, and to the listener."""
        timeout = command.timeout or self._timeout
        # The name differs, not the value, so a run inside a worker keeps the outer mark too.
        mark = f"TRACKER_COMMAND_{os.urandom(8).hex().upper()}"
        marks = {} if command.may_detach else {mark: "1"}
        # Every descendant inherits one end of this pipe, so the other tells when all are gone.
        ours, theirs = os.pipe()
        with open(ours, "rb") as tether, ExitStack() as stack:
            with open(theirs, "wb"):
                output = stack.enter_context(closing(Output(log, listener, self._mask)))
                process = self._start(command, folder, marks, output.inlet, theirs)
            group = _Group(process, tether.fileno(), lambda: self._marks.groups([mark]))
            with self._guarded(f"{process.pid}:{mark}"), group, cancel.calling(group.end):
                timed_out, was_idle = group.wait(output, timeout, command.idle)
            # A program may exit 0 when it is told to end, with its work half done.
            if process.returncode or group.was_cut_short:
                cancel.check(strays=group.strays)
            timed_out_after = timeout if timed_out else None
            silent_for = command.idle if was_idle else None
            return Exit(process.returncode, timed_out_after, group.strays, silent_for)

    def close(self) -> None:
        self._guard.communicate()

    def _environment_of(self, command: Command) -> dict[str, str]:
        return self._environment

    def _start(
        self, command: Command, folder: Path, marks: dict[str, str], output: int, tether: int
    ) -> "subprocess.Popen[bytes]":
        env = {**self._environment_of(command), "PWD": str(folder), **command.env, **marks}
        with open(output, "wb"):
            return subprocess.Popen(
                [SHELL, "-c", _START, command.stdin, *command.argv],
                bufsize=0,
                cwd=folder,
                env=env | {"PATH": os.pathsep.join([*self._first, env["PATH"], *self._last])},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                pass_fds=[tether],
                start_new_session=True,
            )

    @contextmanager
    def _guarded(self, command: str) -> Iterator[None]:
        self._tell(self._live.add, command)
        try:
            yield
        finally:
            self._tell(self._live.discard, command)

    def _tell(self, change: Callable[[str], None], command: str) -> None:
        assert self._guard.stdin
        with self._telling, suppress(BrokenPipeError):
            change(command)
            self._guard.stdin.write(" ".join(self._live).encode() + b"\n")


class _Group:
    """A command and its children. Leaving the `with` block leaves none of them."""

    def __init__(
        self, leader: "subprocess.Popen[bytes]", tether: int, marked: Callable[[], set[int]]
    ) -> None:
        self._leader = leader
        self._marked = marked
        self._groups = {leader.pid}
        self._tether = select.poll()
        self._tether.register(tether)
        self._timers: list[threading.Timer] = []
        self.strays = self.was_cut_short = False

    def wait(self, output: Output, timeout: float | None, idle: float | None) -> tuple[bool, bool]:
        """Let the command start, and wait for it. Says whether it passed each limit."""
        leader = self._leader
        passed = (False, False)
        assert leader.stdin
        with suppress(BrokenPipeError), leader.stdin:
            leader.stdin.write(b"\n")
        awake = 0.0
        spoke = 0.0
        last = time.monotonic()
        while leader.poll() is None:
            if not self.was_cut_short:
                passed = awake >= (timeout or inf), awake - spoke >= (idle or inf)
                if any(passed) or output.is_unwanted:
                    self.end()
            has_spoken = output.copy(_TICK)
            if not has_spoken and output.has_ended:
                with suppress(subprocess.TimeoutExpired):
                    leader.wait(_TICK)
            now = time.monotonic()
            awake += min(now - last, _LONGEST_TICK)
            last = now
            if has_spoken:
                spoke = awake
        return passed

    def end(self) -> None:
        self.was_cut_short |= self._leader.returncode is None
        self._signal(signal.SIGTERM)
        self._after(_GRACE, lambda: self._signal(signal.SIGKILL))

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        # A leader such as bubblewrap ends at once when asked. The rest still have their grace, and
        # are not asked twice, which many programs take as an order to skip their tidying.
        ask, grace = (0, _GRACE) if self.was_cut_short else (signal.SIGTERM, _GRACE / 4)
        if self._signal(ask) or not self._tether.poll(0):
            deadline = time.monotonic() + grace
            self._tether.poll(grace * 1000)
            # Node and Python close the pipe in their children, which need their time too.
            while self._marked() and time.monotonic() < deadline:
                time.sleep(0.01)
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
        # A group is remembered, since its only marked member may be the first to end.
        self._groups = groups = self._groups | self._marked()
        return host.signal_groups(groups, number)


def _environment() -> dict[str, str]:
    """Our environment, less what an enclosing run set."""
    env = {
        name: value
        for name, value in program.environment().items()
        if name.removeprefix("TRACKER_") not in _OF_AN_ATTEMPT or not name.startswith("TRACKER_")
    }
    env.setdefault("PATH", os.defpath)
    return program.without_maintenance(env)
