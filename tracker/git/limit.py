"""Ending a git that takes too long, as one does whose filter or signer hangs.

There is one limit for the whole process, since git is started from everywhere.
"""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

# In seconds. Time is counted in ticks, so a machine that sleeps uses none of it.
_TICK = 0.1
# No limit is shorter, however short that of the user's commands is.
_SHORTEST = 5.0
# What each git may take once we have been asked to stop, and once we have been asked again.
_HURRIED = (15.0, 1.0)


class Watched:
    def __init__(self, group: int, patience: Callable[[], float] | None) -> None:
        self.group, self.patience = group, patience
        self.seconds = 0.0
        self.was_ended = False


class _Limit:
    def __init__(self) -> None:
        self._limit, self._hurries = 3600.0, 0
        self._live: set[Watched] = set()
        self._has_work = threading.Event()
        self._pid = 0

    def set_to(self, seconds: float) -> None:
        self._limit = max(seconds, _SHORTEST)

    def hurry(self) -> None:
        """A signal handler may call this."""
        self._hurries += 1

    @contextmanager
    def watching(self, group: int, patience: Callable[[], float] | None) -> Iterator[Watched]:
        """`patience` gives this one's own limit, and is asked again as the seconds pass."""
        if self._pid != os.getpid():
            self._pid = os.getpid()
            threading.Thread(target=self._watch, daemon=True).start()
        watched = Watched(group, patience)
        self._live.add(watched)
        self._has_work.set()
        try:
            yield watched
        except BaseException:
            if patience:
                _end(watched)
            raise
        finally:
            self._live.discard(watched)

    def _watch(self) -> None:
        while True:
            self._has_work.wait()
            self._has_work.clear()
            while self._live:
                time.sleep(_TICK)
                for watched in self._live.copy():
                    watched.seconds += _TICK
                    if watched.seconds > self._allowed(watched):
                        _end(watched)

    def _allowed(self, watched: Watched) -> float:
        own = watched.patience() if watched.patience else self._limit
        return min([own, *_HURRIED[: self._hurries]])


def _end(watched: Watched) -> None:
    """Git needs the first signal to drop its locks."""
    with suppress(OSError):
        os.killpg(watched.group, signal.SIGKILL if watched.was_ended else signal.SIGTERM)
    watched.was_ended = True


LIMIT = _Limit()
