"""Lets one thread end the command that another is running, and any that it would run next."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tracker.errors import Refused


class Cancelled(Refused):
    def __init__(self, strays: bool) -> None:
        super().__init__("cancelled", "it was cancelled")
        # Whether something that the command started is still running.
        self.strays = strays


class Cancel:
    def __init__(self) -> None:
        self._is_requested = False
        self._end: Callable[[], None] | None = None

    def request(self) -> None:
        was_requested = self._is_requested
        self._is_requested = True
        end = self._end
        if end and not was_requested:
            end()

    def check(self, *, strays: bool = False) -> None:
        if self._is_requested:
            raise Cancelled(strays)

    @contextmanager
    def calling(self, end: Callable[[], None]) -> Iterator[None]:
        self._end = end
        try:
            self.check()
            yield
        finally:
            self._end = None
