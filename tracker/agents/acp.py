"""Any agent that speaks the Agent Client Protocol. `acp_client.py` holds the conversation."""

import json
import shlex
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from tracker.agents import claude
from tracker.agents.agent import Agent, AgentEvent, Call, TroubleKind, error, sum_of, tool
from tracker.ledger.usage import Usage
from tracker.system import disk
from tracker.system.command import Access, Command

# In seconds: for each answer as it starts, and for a message after a line that is none.
PATIENCE = {"start": 120.0, "nonsense": 30.0}
_CODES: Mapping[object, TroubleKind] = {-32000: "broken", -32003: "outage", -32004: "outage"}
# Many agents give every error the code for an internal one.
_CAUSES: Mapping[TroubleKind, str] = {
    "broken": r"\b40[1-4]\b|api key|not logged in|authenticat|no choice of model",
    "outage": r"\b(408|429|5\d\d)\b|(rate|usage) limit|quota|overloaded|(at|no) capacity"
    r"|fetch failed|connection (error|refused|failed)|(unable to|cannot) connect",
}
_HOMES = {
    "qwen": "~/.qwen",
    "pi": "~/.pi",
    "copilot": "~/.copilot",
    "cline": "~/.cline",
    "kimi": "~/.kimi",
    "vibe": "~/.vibe",
    "auggie": "~/.augment",
    "droid": "~/.factory",
    "cursor": "~/.cursor $XDG_CONFIG_HOME/cursor",
    "goose": "$XDG_CONFIG_HOME/goose $XDG_DATA_HOME/goose $XDG_STATE_HOME/goose",
    "kiro": "~/.kiro $XDG_DATA_HOME/kiro-cli",
}
# What these start runs outside the sandbox the next time that the user starts the agent.
_SETTINGS = "settings.json config.yaml config.toml mcp.json mcp-config.json hooks extensions skills"
ACCESS = {
    name: Access(
        write=(*homes.split(),),
        read=tuple(
            f"{home}/{folder}{file}"
            for home in homes.split()
            for folder in ("", "agent/")
            for file in _SETTINGS.split()
        ),
    )
    for name, homes in _HOMES.items()
}
_STOPS = {
    "max_tokens": "it reached its limit of tokens",
    "max_turn_requests": "it reached its limit of requests",
    "refusal": "its model refused to go on",
}


def agent(line: str, model: str | None, args: tuple[str, ...], access: Access) -> Agent:
    """`line` is the shell command that starts it."""
    whole = f"{line} {shlex.join(args)}".rstrip()
    command = partial(_command, whole, model)
    return Agent(line, command, True, events, resumes="same folder", access=access)


def _command(line: str, model: str | None, call: Call) -> Command:
    request = call.prompt.with_name("acp-request.json")
    fields = {"command": line, "model": model, "prompt": call.text, "session": call.session}
    data = json.dumps({**fields, "folders": [str(call.folder)], "patience": PATIENCE})
    disk.replace(request, data.encode(), durable=False)
    # The worktree's PYTHONPATH is meant for the agent's commands, and may hide our libraries.
    client = Path(__file__).with_name("acp_client.py")
    return Command([sys.executable, "-E", "-P", str(client)], call.env, request)


def events(record: object) -> list[AgentEvent] | None:
    match record:
        case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
            return [AgentEvent("fragment", text)]
        case {"sessionUpdate": "agent_thought_chunk"}:
            return [AgentEvent("thinking", "")]
        case {"sessionUpdate": "usage_update", **update}:
            return _so_far(update)
        case {"sessionUpdate": "token_usage", "usage": figures}:
            return [AgentEvent("usage", "", usage=_tokens(figures))]
        case {"sessionUpdate": "notice", "title": str(title)}:
            return [AgentEvent("output", title)]
        case {"sessionUpdate": str()} | {"busy": str()}:
            return []
        case {"tool": dict(call)}:
            return [_tool(call)]
        case {"denied": dict(call)}:
            return [AgentEvent("denied", _tool(call).text)]
        case {"ended": dict(call)}:
            return [AgentEvent("output", text) for text in _texts(call.get("content"))]
        case {"session": str(session)}:
            return [AgentEvent("session", session)]
        case {"question": str(text), "form": form}:
            asked = dict.fromkeys([text, *_texts(form, ("title", "description"))])
            return [AgentEvent("question", "\n".join(asked))]
        case {"result": dict(result)}:
            why = _STOPS.get(str(result.get("stopReason")))
            return [*_of_the_turn(result), *([AgentEvent("failure", why)] if why else [])]
        case {"error": {"message": str(text), **fault}}:
            details = _texts(fault.get("data"), ("details", "message", "error"))
            words = ": ".join(dict.fromkeys([text, *details]))
            kind = _CODES.get(sum_of(fault.get("code")))
            return [AgentEvent(kind, words) if kind else error(words, _CAUSES)]
    return None


def _tool(call: Mapping[object, object]) -> AgentEvent:
    """A title is sometimes the whole command, and sometimes only the tool's name."""
    title, given = str(call.get("title") or call.get("kind") or "A tool"), call.get("rawInput")
    subject = tool("", given if isinstance(given, dict) else {}).text
    subject = subject or next(iter(_texts(call.get("locations"), ("path",))), "")
    return AgentEvent("tool", title if subject in title else f"{title} {subject}")


def _texts(value: object, keys: tuple[str, ...] = ("text",)) -> list[str]:
    """The strings under these keys, at any depth."""
    if isinstance(value, list):
        return [text for part in value for text in _texts(part, keys)]
    if not isinstance(value, dict):
        return []
    own = [it for key in keys if isinstance(it := value.get(key), str)]
    return own + _texts([*value.values()], keys)


def _so_far(update: Mapping[object, object]) -> list[AgentEvent]:
    usage = _tokens(update.get("cumulativeUsage"))
    match update.get("cost"):
        case {"currency": "USD", "amount": amount}:
            usage = Usage.of(*usage[:2], amount)
    found = [AgentEvent("usage", "", "session", usage)] if usage != Usage() else []
    match update.get("_meta"):
        case {"_claude/rateLimit": dict(limit)}:
            found += claude.limits(limit)
    return found


def _of_the_turn(result: Mapping[object, object]) -> list[AgentEvent]:
    match result:
        case {"usage": dict(figures)}:
            return [AgentEvent("usage", "", "total", _tokens(figures))]
        case {"_meta": {"quota": {"token_count": dict(figures)}}}:
            return [AgentEvent("usage", "", "total", Usage.named(figures))]
    return []


def _tokens(figures: object) -> Usage:
    """Agents differ on whether the input has the cached tokens, and agree that the total has."""
    get = figures.get if isinstance(figures, dict) else {}.get
    output, whole = sum_of(get("outputTokens")), sum_of(get("totalTokens"))
    return Usage.of(whole - (output or 0) if whole else get("inputTokens"), output)
