"""One call of an agent: run it, keep a readable log, and sum up its events."""

import json
import re
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tracker import logs
from tracker.agents.agent import Agent, Call, Event, Parser, parsed
from tracker.execution.command import Command, Exit
from tracker.execution.output import Listener

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LONGEST_TEXT = 100_000
_LABELS = {"tool": "> ", "denied": "Denied: ", "failure": "Failed: "}


class Reply(NamedTuple):
    """`complaint` is also set where the program failed, yet exited 0."""

    exit: Exit
    complaint: str | None
    message: str
    denied: tuple[str, ...]
    question: str | None


# Runs a command to its end, with its output going to a log and to a listener.
Run = Callable[[Command, Path, Listener | None], Exit]


def call(agent: Agent, call: Call, run: Run, log: Path) -> Reply:
    """A structured stream goes to a `.jsonl` file, and to `log` as a conversation."""
    command, said = agent.command(call), _Summary()
    if not agent.events:
        ended = run(command, log, None)
        for event in agent.afterwards(call):
            said.add(event)
    else:
        with closing(_Transcript(agent.events, log, said)) as transcript:
            ended = run(command, log.with_suffix(".jsonl"), transcript.feed)
    last = said.last
    failure = f"failed: {_short(last['failure'], 400)}" if "failure" in last else None
    message = last.get("text", "").strip() or logs.tail(log, 2000)
    return Reply(ended, ended.complaint or failure, message, (*said.denied,), last.get("question"))


class _Summary:
    """All that is remembered of a call, however much it prints."""

    def __init__(self) -> None:
        self.last: dict[str, str] = {}
        self.denied: dict[str, None] = {}

    def add(self, event: Event) -> None:
        # JSON can hold half of a surrogate pair, which no later reader could encode.
        self.last[event.kind] = text = event.text[-_LONGEST_TEXT:].encode(errors="replace").decode()
        if event.kind == "denied":
            self.denied[_short(text, 140)] = None


class _Transcript:
    def __init__(self, parse: Parser, log: Path, summary: _Summary) -> None:
        self._parse, self._log, self._summary = parse, logs.Writer(log), summary
        self._tools: dict[str, str] = {}
        self._line = bytearray()
        self._in_text = False

    def feed(self, data: bytes) -> None:
        *ends, rest = data.split(b"\n")
        for end in ends:
            self._line += end
            self._end_line()
        self._line += rest
        if len(self._line) > logs.CAP:
            self._end_line()

    def close(self) -> None:
        if self._line:
            self._end_line()
        self._log.close()

    def _end_line(self) -> None:
        line = _COLOUR.sub("", self._line.decode(errors="replace")).rstrip("\r")
        self._line.clear()
        try:
            events = parsed(self._parse, json.loads(line))
        except (ValueError, RecursionError):
            events = parsed(self._parse, line)
        for event in events:
            self._log.write(self._take(event).encode(errors="replace"))

    def _take(self, event: Event) -> str:
        """Add an event to the summary, and give what the log shows of it."""
        kind, text, id_ = event
        was_in_text, self._in_text = self._in_text, kind == "fragment"
        if kind == "fragment":
            self._summary.add(
                Event("text", self._summary.last["text"] + text if was_in_text else text)
            )
            return text
        if kind == "tool":
            self._tools[id_] = text
        elif kind == "denied" and id_:
            text = self._tools.get(id_, text)
        self._summary.add(Event(kind, text))
        line = f"{_LABELS.get(kind, '')}{text.rstrip()}\n"
        return f"\n{line}" if was_in_text else line if text else ""


def _short(text: str, limit: int) -> str:
    """One line. The middle goes, because a long path ends in the name that matters."""
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[-limit // 2 :]}"
