"""What is known of a call so far, however much it prints and however it ends."""

import time
from collections.abc import Callable
from datetime import datetime
from typing import Literal, NamedTuple

from tracker.agents.agent import AgentEvent
from tracker.agents.resets import reset_in
from tracker.ledger.usage import Usage, total

_LONGEST_TEXT = 100_000
# An agent retries by itself, some for ever. A run takes the waiting over after so many retries in
# a row, or at a wait of so many seconds, whether stated or met. A bad key gets one retry.
_RETRIES = {"outage": 4, "broken": 2}
_STATED_WAIT = 30.0
_SILENT_WAIT = 300.0


class Trouble(NamedTuple):
    """The service is out, or the worker is set up wrongly. `words` are the program's own."""

    kind: Literal["outage", "broken"]
    words: str
    # The seconds until the service answers again, if it said.
    reset: float | None = None


class CallProgress:
    """The state of a call, built up from its events.

    `show` is told what the worker is doing now, and `answered` that its model has replied.
    """

    def __init__(
        self,
        show: Callable[[str], None] = lambda _: None,
        answered: Callable[[], None] = lambda: None,
    ) -> None:
        self.show = show
        self._answered = answered
        self.last: dict[str, str] = {}
        self.denied: dict[str, None] = {}
        self.trouble: Trouble | None = None
        self.has_acted = False
        self._usages: dict[str, Usage] = {}
        self._retries = 0
        self._retried = 0.0
        self._reset: float | None = None

    @property
    def usage(self) -> Usage:
        if "reported" in self._usages:
            return self._usages["reported"]
        usage = self._usages.get("total") or total(self._usages.values())
        # A program that has no price for its model says 0.
        return usage._replace(cost=usage.cost or None) if usage.tokens else usage

    @property
    def is_stalled(self) -> bool:
        if not (self.trouble and self._retries):
            return False
        is_slow = (self.trouble.reset or 0) > _STATED_WAIT
        is_silent = not self.trouble.reset and time.monotonic() - self._retried > _SILENT_WAIT
        return self._retries >= _RETRIES[self.trouble.kind] or is_slow or is_silent

    @property
    def is_retrying(self) -> bool:
        return self._retries > 0

    def add(self, event: AgentEvent) -> None:
        # JSON can hold half of a surrogate pair, which no later reader could encode.
        text = event.text[-_LONGEST_TEXT:].encode(errors="replace").decode()
        self.last[event.kind] = text
        match event.kind:
            case "text" | "tool" if text.strip():
                self._clear()
                self.show(f"> {text}" if event.kind == "tool" else text)
                if not self.has_acted:
                    self.has_acted = True
                    self._answered()
            case "thinking":
                self._clear()
            case "usage":
                self._usages[event.id or str(len(self._usages))] = event.usage
            case "denied":
                self.denied[short(text, 140)] = None
            case "failure" if self.is_retrying:
                # The error that it had been retrying was no outage after all.
                self._clear()
            case "reset":
                self._reset = event.seconds
            case "outage" | "broken" as kind:
                stated = reset_in(text, datetime.now().astimezone())
                self.trouble = Trouble(
                    kind, short(text, 400), self._reset or stated or event.seconds
                )
                self._retries = self._retries + 1 if event.will_retry else 0
                self._retried = time.monotonic()
                self.show(text)

    def _clear(self) -> None:
        self.trouble = None
        self._retries = 0
        self._reset = None


def short(text: str, limit: int) -> str:
    """Shorten a text to one line. The middle goes, as a long path ends in the name that matters."""
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[-limit // 2 :]}"
