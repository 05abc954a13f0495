"""Telling a person who is away: of each need once, as it arises, and that the run has ended."""

import json
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Literal, NamedTuple

from tracker.project import Project
from tracker.run.report import Report
from tracker.statuses.digest import Digest
from tracker.statuses.needs import Need

# In seconds: how long the command may take, and how long the next notice waits for it.
_PATIENCE, _TURN = 10.0, 2.0


class Notice(NamedTuple):
    event: Literal["needs-you", "ended"]
    spec: str
    ticket: str | None
    message: str
    command: str | None


class Notifier:
    def __init__(
        self,
        project: Project,
        command: str | None,
        hear: Callable[[Notice], None] | None,
        complain: Callable[[str], None],
    ) -> None:
        """Each notice goes to the user's `command`, and to `hear`."""
        self._project, self._command, self._hear, self._complain = project, command, hear, complain
        self._known: dict[str, set[tuple[object, ...]]] = {}
        self._sending: list[threading.Thread] = []

    @property
    def is_wanted(self) -> bool:
        return bool(self._command or self._hear)

    def of_needs(self, spec: str, needs: Iterable[Need]) -> None:
        """Those that a spec has when this is first called are no news."""
        now = {_identity(it): it for it in needs}
        new = [now[it] for it in now if it not in self._known.get(spec, now)]
        self._known[spec] = {*now}
        for need in new:
            ticket = None if need.target == spec else need.target
            message = "; ".join([f"{need.target}: {need.cause}", *map(str, need.concerns[:3])])
            self.send(Notice("needs-you", spec, ticket, message, need.command))

    def send(self, notice: Notice) -> None:
        mask = self._project.secrets.mask
        command = notice.command and mask(notice.command)
        notice = notice._replace(message=mask(notice.message)[:1000], command=command)
        if self._hear:
            self._hear(notice)
        if self._command:
            given = self._command, notice, self._sending[-1:]
            self._sending.append(threading.Thread(target=self._deliver, args=given))
            self._sending[-1].start()

    def close(self) -> None:
        for thread in self._sending:
            thread.join()

    def _deliver(self, command: str, notice: Notice, before: list[threading.Thread]) -> None:
        for thread in before:
            thread.join(_TURN)
        try:
            with subprocess.Popen(
                ["sh", "-c", command],
                cwd=self._project.top,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            ) as process:
                try:
                    process.communicate(f"{json.dumps(notice._asdict())}\n".encode(), _PATIENCE)
                except subprocess.TimeoutExpired:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
        except OSError as error:
            self._complain(f"the notify command could not start: {error}")
        else:
            if code := process.returncode:
                how = f"exited with {code}" if code > 0 else "gave no answer, and was ended"
                self._complain(f"the notify command {how}")


def ending(reports: Mapping[str, Report], digests: Mapping[str, Digest]) -> Notice:
    landed = sum(len(it.landed) for it in reports.values())
    waiting = sum(len(it.needs) for it in digests.values())
    state = "finished" if all(it.done for it in reports.values()) else "not finished"
    names = ", ".join(reports)
    message = f"{names}: {state}; {landed} landed" + (f", {waiting} for you" if waiting else "")
    first = max(digests.values(), key=lambda it: bool(it.needs), default=None)
    return Notice("ended", names, None, message, first.next if first else None)


def _identity(need: Need) -> tuple[object, ...]:
    """An outage's cause has the time of the next try, and one ticket may have several chores."""
    return need.kind, need.target, need.cause if need.kind == "for-human" else ""
