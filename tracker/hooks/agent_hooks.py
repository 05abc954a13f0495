"""What happens when a coding agent stops. The agent's program sends an event as JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tracker import folders
from tracker.commands.holding import settle
from tracker.errors import TrackerError
from tracker.git.repository import Repository
from tracker.project import Project
from tracker.work.steps import refresh_dashboard

_ATTEMPT = re.compile(r"[`*'\"]*,\s+attempt\s+[`*]*(\d{1,9})\b", re.IGNORECASE)


class StopEvent(NamedTuple):
    cwd: str | None = None
    agent_transcript_path: str | None = None
    last_assistant_message: str | None = None


def read_event(data: bytes) -> StopEvent:
    try:
        sent = json.loads(data)
        return StopEvent(
            **{key: sent[key] for key in StopEvent._fields if isinstance(sent.get(key), str)}
        )
    except (ValueError, AttributeError) as error:
        raise TrackerError("bad-event", "the event on stdin is not a JSON object") from error


def subagent_stopped(project: Project, event: StopEvent) -> None:
    """Settle the attempt that the agent's first prompt names, with the agent's last message."""
    if not event.agent_transcript_path:
        raise TrackerError("bad-event", "the event has no `agent_transcript_path`")
    transcript = project.cwd / Path(event.agent_transcript_path).expanduser()
    prompt = next(_said(transcript, "user"), "")
    ticket, number = _attempt_named(prompt, project)
    last = event.last_assistant_message or ["", *_said(transcript, "assistant")][-1]
    settle(project, ticket, number, last)


def has_steps(folder: str) -> bool:
    """Whether any step has left context for the repository at `folder`. Creates nothing."""
    with suppress(TrackerError):
        return folders.has_context(Repository(Path(folder)))
    return False


def stopped(project: Project) -> None:
    """Refresh the dashboard of each spec that has step context."""
    for spec in project.store.load().specs:
        if folders.has_context(project.repository, spec):
            refresh_dashboard(project, spec)


def _said(transcript: Path, role: str) -> Iterator[str]:
    """The text of each message from one side. The last line may still be half written."""
    with transcript.open("rb") as lines:
        for line in lines:
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                entry = json.loads(line)
                is_own = entry["type"] == role and not entry.get("isMeta")
                text = _text(entry["message"]["content"]) if is_own else ""
                if text:
                    yield text


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if block.get("type") == "text")


def _attempt_named(prompt: str, project: Project) -> tuple[str, int]:
    """The ticket and the attempt that a prompt names.

    An id may hold any character, so only the ids themselves can tell where one starts.
    """
    catalog = project.store.load()
    tickets = project.ledger.read().records.keys() | catalog.tickets.keys()
    for match in _ATTEMPT.finditer(prompt):
        before = prompt[: match.start()]
        ending = (id_ for id_ in tickets if before.endswith(id_))
        whole = [i for i in ending if not re.search(r"[\w-]\Z", before[: -len(i)][-1:], re.ASCII)]
        if whole:
            return max(whole, key=len), int(match[1])
        # A bare number could be anything's, but `app/01` is a ticket's.
        if short := re.search(r"[\w.-]+/[\w./-]+\Z", before[-200:], re.ASCII):
            with suppress(TrackerError):
                return catalog.ticket(short[0]).id, int(match[1])
    message = "the agent's first prompt names no ticket as `<id>, attempt <N>`"
    raise TrackerError("no-attempt", message)
