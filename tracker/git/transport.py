"""Fetching and pushing. Nothing else in the library reaches a network."""

import re
import time
from collections.abc import Sequence

from tracker.errors import TrackerError
from tracker.git.names import safe
from tracker.git.program import GitResult, cause, git
from tracker.git.repository import Repository
from tracker.system.flag import Flag

# The seconds that one exchange may take. Once the user has asked to stop, it may take only a
# little longer than the slowest so far.
_PATIENCE, _LAST_PATIENCE = 120.0, 2.0
_RACE = re.compile(
    r"fetch first|non-fast-forward|stale info|cannot lock ref|failed to (?:update|lock)"
    r"|incorrect old value|reference already exists"
)
# GitHub asks for at most six pushes a minute. So many may go at once, and then one in each pause.
_BURST, _PAUSE = 12, 10.0
# What is said of each ref that only goes with the one at fault.
_ALONG = re.compile(r"atomic (?:transaction|push) fail")


class Unreachable(TrackerError):
    """The remote did not answer. A push may have been applied all the same."""


def paced(rested_at: float, now: float) -> tuple[float, float]:
    """For one more push: when all pushes will have had their pause, and how long this one waits."""
    rested_at = max(rested_at, now) + _PAUSE
    return rested_at, max(rested_at - now - _BURST * _PAUSE, 0)


class Remote:
    def __init__(self, repository: Repository, name: str, stop: Flag | None = None) -> None:
        """Once `stop` is set, a remote that has failed is not tried again."""
        if name.startswith("-") or not (url := repository.config(f"remote.{name}.url")):
            hint = f"See `git remote -v`, or add it: `git remote add {name} URL`."
            raise TrackerError("unknown-remote", f"there is no remote named `{name}`", hint)
        self.name = name
        self.stop = stop or Flag()
        self.repository = repository
        self._failure: Unreachable | None = None
        self._slowest = 0.0
        self._is_paced = "github.com" in url
        self._rested_at = 0.0
        # Not `refs/remotes/`: a person's own fetch must not change what we believe.
        self._mirror = f"refs/tracker/remotes/{safe(name)}/"

    def mirror(self, ref: str) -> str:
        """The local ref that holds what the remote had for `ref` at the last fetch."""
        return self._mirror + ref.removeprefix("refs/")

    def fetch(self, prefixes: Sequence[str]) -> None:
        """Mirror the remote's refs that start with the prefixes. None of them needs to exist."""
        specs = [f"+{prefix}*:{self.mirror(prefix)}*" for prefix in prefixes]
        options = ("-q", "--prune", "--no-tags", "--no-write-fetch-head", "--refmap=")
        quiet = ("--no-recurse-submodules", "--no-auto-maintenance")
        reply = self._exchange("fetch", *options, *quiet, self.name, *specs)
        if reply.code:
            raise self._unreachable(cause(reply))

    def push(self, specs: Sequence[str]) -> bool:
        """Update all of the refs or none. False if another writer got there first.

        A spec without `+` only moves its ref forward, and that is the condition.
        """
        if self._is_paced:
            self._rested_at, wait = paced(self._rested_at, time.monotonic())
            self.stop.wait(wait)
        options = ("--atomic", "--porcelain", "--no-follow-tags", "--recurse-submodules=no")
        # Hooks run only with a branch, whose large files git-lfs uploads from one.
        hooks = any(":refs/heads/" in spec for spec in specs)
        reply = self._exchange("push", *options, self.name, *specs, hooks=hooks)
        rejected = [line for line in reply.text.split("\n") if line.startswith("!")]
        at_fault = [line for line in rejected if not _ALONG.search(line)]
        if not reply.code or any(_RACE.search(line) for line in at_fault):
            return not reply.code
        if rejected and not at_fault:
            return False
        declined = "failed to push some refs" in reply.error and "hung up" not in reply.error
        rejected = [line for line in at_fault if "[remote failure]" not in line]
        if rejected or re.search(r"support --atomic|denied to|error: 403|not enabled", reply.error):
            refs = ", ".join(line.partition(":")[2].replace("\t", " ") for line in rejected)
            message = f"the remote `{self.name}` refuses our refs: {refs} {cause(reply)}"
            hint = "It must accept atomic pushes to refs/tracker/* and to the run's branches."
            raise TrackerError("remote-refused", message, hint)
        lead = "the push was not taken: " if declined else ""
        raise self._unreachable(lead + cause(reply))

    def _exchange(self, *args: str, hooks: bool = False) -> GitResult:
        if self._failure and self.stop.is_set():
            raise self._failure
        self._failure = None
        started = time.monotonic()
        reply = git(self.repository.top, *args, ok=None, hooks=hooks, patience=self._patience)
        if not reply.code:
            self._slowest = max(self._slowest, time.monotonic() - started)
        return reply

    def _patience(self) -> float:
        return self._slowest + _LAST_PATIENCE if self.stop.is_set() else _PATIENCE

    def _unreachable(self, why: str) -> Unreachable:
        message = f"the remote `{self.name}` cannot be reached: {why}"
        hint = "All work is kept here. Run the same command again when the remote is back."
        self._failure = Unreachable("remote-unreachable", message, hint)
        return self._failure
