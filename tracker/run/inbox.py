"""How a run's jobs reach its one deciding thread."""

from collections.abc import Callable, Iterator
from queue import SimpleQueue
from typing import NamedTuple

from tracker.run.policy import events as saw
from tracker.system.cancel import Cancel


class JobIsDone(NamedTuple):
    key: str


Message = saw.Called | saw.Answered | saw.Metered | saw.AsksToCall | JobIsDone


class Inbox:
    """Any thread may post. Only the driver's takes and answers."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._messages: SimpleQueue[Message] = SimpleQueue()
        self._answers: dict[str, SimpleQueue[bool]] = {}

    def post(self, message: Message, *, is_urgent: bool = True) -> None:
        """One that is not urgent waits for the driver's next turn, and costs no look."""
        self._messages.put(message)
        if is_urgent:
            self._wake()

    def may_call(self, id_: str, cancel: Cancel) -> bool:
        """Ask, and wait for the answer. A job that is cancelled meanwhile gets False."""
        answer = self._answers[id_] = SimpleQueue()
        with cancel.calling(lambda: answer.put(False)):
            self.post(saw.AsksToCall(id_))
            return answer.get()

    def answer(self, id_: str, is_allowed: bool) -> None:
        self._answers[id_].put(is_allowed)

    def take(self) -> Iterator[Message]:
        while not self._messages.empty():
            yield self._messages.get()
