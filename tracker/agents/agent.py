"""What an agent is: a way from a call to a command, and from its output to events."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from tracker.execution.command import Command


class Call(NamedTuple):
    """`folder` is the spec's. `answer` is a file outside the worktree that the prompt asks for."""

    prompt: Path
    folder: Path
    reading: list[Path]
    gate: str | None
    env: Mapping[str, str]
    answer: Path | None = None

    @property
    def text(self) -> str:
        return os.fsdecode(self.prompt.read_bytes())


class Event(NamedTuple):
    """A `fragment` continues the text before it. `id` ties a denial to the tool that it refused."""

    kind: Literal["text", "fragment", "tool", "output", "denied", "failure", "question"]
    text: str
    id: str = ""


# The events in one line of a structured stream, decoded if it is JSON. None if it is unknown.
Parser = Callable[[object], list[Event] | None]


class Agent(NamedTuple):
    command: Callable[[Call], Command]
    events: Parser | None = None
    # For a program that has no such stream: the events in the files that it left.
    afterwards: Callable[[Call], list[Event]] = lambda call: []
    # What it leaves in a worktree that is no part of its work.
    litter: tuple[str, ...] = ()


def parsed(parse: Parser, record: object) -> list[Event]:
    """What is unknown becomes plain output, so that the log keeps it."""
    if (events := parse(record)) is not None:
        return events
    return [Event("output", record if isinstance(record, str) else json.dumps(record))]


def tool(name: str, arguments: Mapping[str, object], id_: str = "") -> Event:
    subjects = map(arguments.get, ("command", "file_path", "filePath", "pattern", "path", "url"))
    return Event("tool", f"{name} {next(filter(None, subjects), '')}".strip(), id_)
