"""One call of a worker: run it, and sum up how it went."""

import json
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tracker import logs
from tracker.agents.agent import Agent, AgentEvent, Call
from tracker.agents.progress import CallProgress, Trouble, short
from tracker.agents.transcript import COLOUR, Transcript
from tracker.ledger.usage import Usage
from tracker.system.command import Command, Exit
from tracker.system.output import OutputListener

# Runs a command to its end, with its output going to a log and to a listener.
RunCommand = Callable[[Command, Path, OutputListener], Exit]


class Reply(NamedTuple):
    """How a call went. `complaint` is also set where the program failed, yet exited 0."""

    exit: Exit
    complaint: str | None
    message: str
    denied: tuple[str, ...]
    question: str | None
    # Why it failed, if that is no fault of its task.
    trouble: Trouble | None
    # The last thing that it said, which a worker that is broken says for every task.
    last_line: str
    # Whether its model wrote or did anything, and that model's own last message.
    has_acted: bool
    said: str
    # Whether an agent has failed before any reply from its model, and so has not tried its task.
    is_unanswered: bool = False


def call(
    agent: Agent, call: Call, run: RunCommand, log: Path, progress: CallProgress | None = None
) -> Reply:
    """Run one call of a worker.

    A structured stream goes to a `.jsonl` file, and to `log` as a conversation.

    `progress` has what the call spent, even if this raises.
    """
    progress = progress or CallProgress()
    file = call.prompt.with_name("usage.json")
    file.unlink(missing_ok=True)
    call = call._replace(env={**call.env, "TRACKER_USAGE": str(file)}, options=agent.options)
    access = agent.access._replace(folders=(call.prompt.parent, *call.writable))
    command = agent.command(call)._replace(idle=call.idle, access=access, is_agent=agent.is_agent)
    try:
        if agent.events:
            with closing(Transcript(agent.events, log, progress)) as transcript:
                ended = run(command, log.with_suffix(".jsonl"), transcript.feed)
        else:
            ended = run(command, log, partial(_show_last_line, progress))
    finally:
        call = call._replace(session=progress.last.get("session"))
        for event in (*agent.afterwards(call), *_reported_usage(file)):
            progress.add(event)
    return _reply(agent, ended, progress, logs.tail(log, 2000))


def _reply(agent: Agent, ended: Exit, progress: CallProgress, tail: str) -> Reply:
    last = progress.last
    trouble = progress.trouble
    failure = short(last["failure"], 400) if "failure" in last else None
    last_line = failure or short(COLOUR.sub("", tail).rpartition("\n")[2], 400)
    # An agent that exits 0 after its own retries has got through.
    if progress.is_retrying and not (ended.complaint or progress.is_stalled):
        trouble = None
    kind = agent.exits.get(ended.code)
    if kind and not trouble and not ended.ended_by_us:
        progress.add(AgentEvent(kind, last_line or f"it exited with {ended.code}"))
        trouble = progress.trouble
    if trouble and ended.remark:
        trouble = trouble._replace(words=f"{trouble.words} ({ended.remark})")
    said = trouble.words if trouble else failure
    complaint = ended.complaint or (said and f"failed: {said}")
    if said and ended.code > 0 and not (ended.ended_by_us or trouble):
        complaint = f"{complaint}: {said}"
    is_unanswered = bool(agent.is_agent and complaint and not progress.has_replied)
    own = (last.get("summary") or last.get("text", "")).strip()
    # Without its structured stream, all that a program prints is its message.
    own = own or ("" if last.keys() - {"output"} else tail)
    denied = tuple(progress.denied)
    question = last.get("question")
    return Reply(
        ended,
        complaint,
        own or tail,
        denied,
        question,
        trouble,
        last_line,
        progress.has_acted,
        own,
        is_unanswered,
    )


def _show_last_line(progress: CallProgress, data: bytes) -> bool:
    if lines := COLOUR.sub("", data[-1000:].decode(errors="replace")).strip().splitlines():
        progress.show(lines[-1])
    return False


def _reported_usage(file: Path) -> list[AgentEvent]:
    """The usage that a worker wrote to `TRACKER_USAGE`. A malformed file gives none."""
    try:
        match json.loads(logs.tail(file, 100_000).lstrip("\ufeff") if file.is_file() else ""):
            case {"usage": dict(figures)} | dict(figures):
                return [AgentEvent("usage", "", "reported", Usage.named(figures))]
    except (ValueError, RecursionError):
        pass
    return []
