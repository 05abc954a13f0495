"""Something slow that runs in a thread of its own, and can be cancelled."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from tracker.errors import TrackerError
from tracker.system.cancel import Cancel

_T = TypeVar("_T")


class Background(Generic[_T]):
    """`wake` is called when it has ended, however it ended."""

    def __init__(self, task: Callable[[Cancel], _T], wake: Callable[[], None]) -> None:
        self._cancel = Cancel()
        self._future: Future[_T] = Future()
        self._future.add_done_callback(lambda _: wake())
        threading.Thread(target=self._run, args=[task], daemon=True).start()

    @property
    def is_done(self) -> bool:
        return self._future.done()

    def stop(self) -> None:
        self._cancel.request()

    def join(self) -> BaseException | None:
        """Wait for it, and give what it raised."""
        return self._future.exception()

    def outcome(self) -> _T | TrackerError:
        """Its result, or the error that a user should see. Any other is raised."""
        error = self.join()
        if isinstance(error, TrackerError | OSError):
            return TrackerError.of(error)
        return self._future.result()

    def _run(self, task: Callable[[Cancel], _T]) -> None:
        try:
            self._future.set_result(task(self._cancel))
        except BaseException as error:
            self._future.set_exception(error)
