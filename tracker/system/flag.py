"""A request to stop, which a signal handler may make.

`threading.Event` will not do. A handler runs in the thread that it interrupts, which may be holding
the event's lock, and then waits for that lock for ever.
"""

import time

# In seconds.
_TICK = 0.02


class Flag:
    def __init__(self) -> None:
        self._is_set = False

    def set(self) -> None:
        self._is_set = True

    def is_set(self) -> bool:
        return self._is_set

    def wait(self, seconds: float) -> bool:
        """Sleep until it is set, but no longer than this. Says whether it is."""
        deadline = time.monotonic() + seconds
        while not self._is_set and time.monotonic() < deadline:
            time.sleep(_TICK)
        return self._is_set
