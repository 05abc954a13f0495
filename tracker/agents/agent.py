"""What an agent is: a way from a call to a command, and from its output to events."""

import json
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from tracker.ledger.usage import Usage
from tracker.system.command import Access, Command

# The variables that hold a key to some model, for a worker that may call any.
ANY_MODEL = (
    r"(ANTHROPIC|CLAUDE_CODE|OPENAI|AZURE(_OPENAI)?_API|CODEX|GEMINI|GOOGLE(_GENERATIVE_AI)?_API"
    r"|OPENROUTER|DEEPSEEK|GROQ|MISTRAL|XAI|COHERE|TOGETHER|FIREWORKS|OLLAMA|OPENCODE|AIDER"
    r"|DASHSCOPE|QWEN|MOONSHOT|KIMI|CURSOR|CLINE|GOOSE|KIRO|COPILOT)_\w+"
)
TroubleKind = Literal["outage", "broken"]


class Quota(NamedTuple):
    """How much of one window of a subscription is used, and the seconds until that is reset."""

    window: str
    percent: float
    seconds: float | None
    # Whether further calls are paid for, and whether the window is only that of one model.
    is_overage: bool = False
    is_for_a_model: bool = False


class Call(NamedTuple):
    """What a worker is asked to do, once.

    `folder` is the spec's. `answer` is a file outside the worktree that the prompt asks for.
    """

    prompt: Path
    folder: Path
    reading: list[Path]
    gate: str | None
    env: Mapping[str, str]
    answer: Path | None = None
    # The session to continue, and the seconds for which the worker may be silent.
    session: str | None = None
    idle: float | None = None
    # The model, and the user's own arguments.
    options: tuple[str, ...] = ()
    # The folders that it may write in, beside its worktree and its prompt's.
    writable: tuple[Path, ...] = ()
    is_confined: bool = False
    # The files of its worktree that its ticket names.
    files: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return os.fsdecode(self.prompt.read_bytes())


class AgentEvent(NamedTuple):
    """One thing that a worker said, did or spent.

    A `fragment` continues the text before it. A `summary` is the last message again.

    A `reset` says when a limit is lifted. `id` ties a denial to the tool that it refused. A usage
    replaces one with the same `id`. Three ids stand for all others: `total` is the call's,
    `session` counts from the session's first call, and `reported` is from `TRACKER_USAGE`.
    """

    kind: Literal[
        "text", "fragment", "summary", "thinking", "tool", "output", "denied", "question",
        "usage", "session", "failure", "outage", "broken", "reset", "quota",
    ]  # fmt: skip
    text: str
    id: str = ""
    usage: Usage = Usage()
    # For an outage: how long it will last, and whether the program tries again by itself.
    seconds: float | None = None
    will_retry: bool = False
    quota: Quota | None = None


# The events in one line of a structured stream, decoded if it is JSON. None if it is unknown.
EventParser = Callable[[object], list[AgentEvent] | None]


class Agent(NamedTuple):
    # The preset's program, or else the whole command.
    program: str
    command: Callable[[Call], Command]
    # False for a plain shell command.
    is_agent: bool = False
    events: EventParser | None = None
    # The events in the files that it left. It is given the call's session, if there was one.
    afterwards: Callable[[Call], list[AgentEvent]] = lambda call: []
    # What it leaves in a worktree that is no part of its work.
    litter: tuple[str, ...] = ()
    # The exit codes that are no fault of the task.
    exits: Mapping[int, TroubleKind] = {75: "outage"}
    has_cost: bool = True
    # Whether it edits only the files that it is given.
    is_given_files: bool = False
    # Where it can continue a session.
    resumes: Literal["nowhere", "same folder", "anywhere"] = "nowhere"
    # Its login and its sessions, which it keeps in the sandbox.
    access: Access = Access()
    model: str | None = None
    args: tuple[str, ...] = ()

    @property
    def options(self) -> tuple[str, ...]:
        return (*(("--model", self.model) if self.model else ()), *self.args)


def parsed(parse: EventParser, record: object) -> list[AgentEvent]:
    """The events in a record. What is unknown becomes plain output, so that the log keeps it."""
    events = parse(record)
    if events is not None:
        return events
    return [AgentEvent("output", record if isinstance(record, str) else json.dumps(record))]


def tool(name: str, arguments: Mapping[str, object], id_: str = "") -> AgentEvent:
    subjects = map(arguments.get, ("command", "file_path", "filePath", "pattern", "path", "url"))
    return AgentEvent("tool", f"{name} {next(filter(None, subjects), '')}".strip(), id_)


def error(words: str, causes: Mapping[TroubleKind, str], status: object = None) -> AgentEvent:
    """An error of the program's own, never a tool's. `causes` has a pattern for each cause."""
    if isinstance(status, int) and (status in (408, 429) or status >= 500):
        return AgentEvent("outage", words)
    if status in (401, 402, 403, 404):
        return AgentEvent("broken", words)
    for cause, pattern in causes.items():
        if re.search(pattern, words, re.IGNORECASE):
            return AgentEvent(cause, words)
    return AgentEvent("failure", words)


def retry(event: AgentEvent, seconds: float | None = None) -> AgentEvent:
    """An error after which the program tries again, so it takes the service to be at fault."""
    kind: TroubleKind = "broken" if event.kind == "broken" else "outage"
    return AgentEvent(kind, event.text, seconds=seconds, will_retry=True)


def sum_of(*figures: object) -> int | None:
    known = [figure for figure in figures if isinstance(figure, int)]
    return sum(known) if known else None
