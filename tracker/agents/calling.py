"""One call of an agent: run it, keep a readable log, and sum up its events."""

import json
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tracker import disk, logs
from tracker.agents.agent import Agent, Call, Event, Parser, parsed
from tracker.execution.command import Command, Exit

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LABELS = {"tool": "> ", "denied": "Denied: ", "failure": "Failed: "}


class Reply(NamedTuple):
    """`complaint` is also set where the program failed, yet exited 0."""

    exit: Exit
    complaint: str | None
    message: str
    denied: tuple[str, ...]
    question: str | None


def call(agent: Agent, call: Call, run: Callable[[Command, Path], Exit], log: Path) -> Reply:
    """`run` blocks. A structured stream goes to a `.jsonl` file, and to `log` as a conversation."""
    command = agent.command(call)
    if not agent.events:
        ended, events = run(command, log), agent.afterwards(call)
    else:
        raw, exited = log.with_suffix(".jsonl"), threading.Event()
        disk.make_folder(raw.parent)
        raw.write_bytes(b"")
        with ThreadPoolExecutor(1) as thread:
            reading = thread.submit(_transcribe, agent.events, _follow(raw, exited), log)
            try:
                ended = run(command, raw)
            finally:
                exited.set()
        events = reading.result()
    # JSON can hold half of a surrogate pair, which no later reader could encode.
    events = [it._replace(text=it.text.encode(errors="replace").decode()) for it in events]
    last = {event.kind: event.text for event in events}
    failure = f"failed: {_short(last['failure'], 400)}" if "failure" in last else None
    denied = dict.fromkeys(_short(event.text, 140) for event in events if event.kind == "denied")
    message = last.get("text", "").strip() or logs.tail(log, 2000)
    return Reply(ended, ended.complaint or failure, message, tuple(denied), last.get("question"))


def _follow(file: Path, exited: threading.Event) -> Iterator[str]:
    """A file's lines as they are written, until its writer has exited."""
    with file.open("rb") as stream:
        is_last, line = False, b""
        while not is_last:
            is_last = exited.wait(0.1)
            while (line := line + stream.readline()).endswith(b"\n") or (is_last and line):
                yield _COLOUR.sub("", line.decode(errors="replace")).rstrip("\r\n")
                line = b""


def _transcribe(parse: Parser, lines: Iterator[str], log: Path) -> list[Event]:
    events: list[Event] = []
    tools: dict[str, str] = {}
    previous = None
    with log.open("w", encoding="utf-8", errors="replace") as file:
        for line in lines:
            try:
                found = parsed(parse, json.loads(line))
            except (ValueError, RecursionError):
                found = parsed(parse, line)
            for kind, text, id_ in found:
                if kind == "tool":
                    tools[id_] = text
                elif kind == "denied" and id_:
                    text = tools.get(id_, text)
                if kind == previous == "fragment":
                    events[-1] = Event("text", events[-1].text + text)
                elif kind != "output":
                    events.append(Event("text" if kind == "fragment" else kind, text))
                if kind == "fragment":
                    file.write(text)
                elif text or previous == "fragment":
                    start = "\n" if previous == "fragment" else ""
                    file.write(f"{start}{_LABELS.get(kind, '')}{text.rstrip()}\n")
                previous = kind
            file.flush()
    return events


def _short(text: str, limit: int) -> str:
    """One line. The middle goes, because a long path ends in the name that matters."""
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[-limit // 2 :]}"
