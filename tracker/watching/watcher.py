"""Sleeping until there is reason to look at the work again, for runs and for live views alike."""

import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from math import inf
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Literal

from tracker.git.repository import Repository

if TYPE_CHECKING:
    from tracker.watching.file_events import FileEvents

# Files may have `changed`. The others come from whoever uses the watcher.
Signal = Literal["changed", "wake", "stop"]
# In seconds: how often to look where the system has no watches left, and how long a stream of
# events can put a look off.
_POLL = 0.5
_LONGEST_DELAY = 1.0
# Python runs the handler of a signal that comes just as a wait begins only when that wait ends.
_LONGEST_SLEEP = 1.0


class Watcher:
    def __init__(self, repository: Repository, *, refs: bool) -> None:
        self._repository = repository
        self._refs = refs
        self._signals: SimpleQueue[Signal] = SimpleQueue()
        self._events: FileEvents | None = None

    def watch(self, roots: Iterable[str]) -> None:
        """Start, or change to other ticket folders. watchdog is slow to import."""
        from tracker.watching.file_events import FileEvents

        self.close()
        with suppress(OSError):
            hint = partial(self.signal, "changed")
            self._events = FileEvents(self._repository, roots, hint, refs=self._refs)

    @property
    def is_watching(self) -> bool:
        return self._events is not None

    def follow(self, files: Iterable[Path]) -> None:
        if self._events:
            self._events.follow(files)

    def signal(self, signal: Signal = "wake") -> None:
        """Wake whoever waits. This is safe in any thread, and in a signal handler."""
        self._signals.put(signal)

    def wait(self, timeout: float | None, quiet: float = 0) -> set[Signal]:
        """Wait for a signal, and then for any that follow with less than `quiet` between them."""
        signals: set[Signal] = set()
        if not self._events and (timeout is None or timeout > _POLL):
            timeout = _POLL
        with suppress(Empty):
            signals.add(self._next(inf if timeout is None else timeout))
            deadline = time.monotonic() + _LONGEST_DELAY
            while "stop" not in signals and time.monotonic() < deadline:
                signals.add(self._signals.get(timeout=quiet))
        try:
            if self._events:
                self._events.rewatch()
        except OSError:
            self.close()
        return signals

    def _next(self, timeout: float) -> Signal:
        deadline = time.monotonic() + timeout
        while deadline - time.monotonic() > _LONGEST_SLEEP:
            with suppress(Empty):
                return self._signals.get(timeout=_LONGEST_SLEEP)
        return self._signals.get(timeout=max(deadline - time.monotonic(), 0))

    def close(self) -> None:
        if events := self._events:
            self._events = None
            events.close()
