"""What is known of a call so far, however much it prints and however it ends."""

import time
from collections.abc import Callable
from datetime import datetime
from typing import Literal, NamedTuple

from tracker.agents.agent import AgentEvent, Quota
from tracker.agents.resets import reset_in
from tracker.ledger.usage import Usage, total

_LONGEST_TEXT = 100_000
# An agent retries by itself, some for ever. A run takes the waiting over after so many retries in
# a row, or at a wait of so many seconds, whether stated or met. A bad key gets one retry.
_RETRIES = {"outage": 4, "broken": 2}
_STATED_WAIT = 30.0
_SILENT_WAIT = 300.0


class Trouble(NamedTuple):
    """The service is out, or the worker is set up wrongly. `words` are the program's own.

    A call that is `unanswered` has failed, for no known cause, before any reply from its model.
    """

    kind: Literal["outage", "broken", "unanswered"]
    words: str
    # The seconds until the service answers again, if it said.
    reset: float | None = None


class CallProgress:
    """The state of a call, built up from its events.

    `show` is told what the worker is doing now, `answered` that its model has replied, and
    `metered` how much of a quota is used. `before` is what a session that it continues had spent.
    """

    def __init__(
        self,
        show: Callable[[str], None] = lambda _: None,
        answered: Callable[[], None] = lambda: None,
        metered: Callable[[Quota], None] = lambda _: None,
        before: Usage | None = None,
    ) -> None:
        self.show = show
        self._answered, self._metered, self._before = answered, metered, before or Usage()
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
        parts = {id_: it for id_, it in self._usages.items() if id_ not in ("total", "session")}
        pairs = zip(self._usages.get("session", Usage()), self._before, strict=True)
        added = (round(now - was, 9) if now and was and now >= was else now for now, was in pairs)
        usage = Usage._make(added).or_else(self._usages.get("total", Usage()))
        usage = usage.or_else(total(parts.values()))
        # A program that has no price for its model says 0.
        return usage._replace(cost=usage.cost or None) if usage.tokens else usage

    @property
    def of_the_session(self) -> Usage:
        """A call that was refused or cut short keeps the last figures."""
        return self._usages.get("session", Usage()).or_else(self._before)

    @property
    def has_replied(self) -> bool:
        return self.has_acted or "question" in self.last or bool(self.usage.output_tokens)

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
                id_ = event.id or str(len(self._usages))
                self._usages[id_] = event.usage.or_else(self._usages.get(id_, Usage()))
            case "quota" if event.quota:
                self._metered(event.quota)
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
