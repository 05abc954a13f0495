"""Claude Code. What `events` and its patterns match was seen on 2.1.358."""

import time
from collections.abc import Mapping

from tracker.agents.agent import (
    Agent,
    AgentEvent,
    Call,
    TroubleKind,
    error,
    parsed,
    retry,
    sum_of,
    tool,
)
from tracker.ledger.usage import Usage
from tracker.system.command import Access, Command

_CAUSES: Mapping[TroubleKind, str] = {
    "broken": r"invalid api key|not logged in|run /login|credit balance|the selected model",
    "outage": r"usage limit|rate limit|(hit|reached) your .*limit|limit reached|overloaded"
    r"|API Error: (5\d\d|429|.*(connect|timed out|socket))|^Request timed out",
}
_SETTINGS = "settings.json settings.local.json CLAUDE.md agents commands hooks plugins skills local"
_ACCESS = Access(
    write=("$CLAUDE_CONFIG_DIR",),
    read=("~/.claude.json", *(f"$CLAUDE_CONFIG_DIR/{name}" for name in _SETTINGS.split())),
    variables=r"(ANTHROPIC|CLAUDE_CODE)_\w+",
)


def command(call: Call) -> Command:
    argv = ["claude", "-p", "--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
    argv += ["--add-dir", str(call.folder), "--output-format", "stream-json", "--verbose"]
    if call.session:
        argv += ["--resume", call.session]
    return Command([*argv, *call.options], call.env, call.prompt)


def events(record: object) -> list[AgentEvent] | None:
    match record:
        case {"subtype": "init", "session_id": str(session)}:
            return [AgentEvent("session", session)]
        case {"is_api_error_message": True} | {"message": {"model": "<synthetic>"}}:
            # The result repeats it.
            return []
        case {"type": "assistant" | "user", "message": {"content": list(blocks), **message}}:
            # A call that is cut short has no result, so each message's own figures count too.
            spent = [_usage(message["usage"], str(message.get("id")))] if "usage" in message else []
            return [*_each(blocks), *spent]
        case {"type": "text", "text": str(text)}:
            return [AgentEvent("text", text)]
        case {"type": "tool_use", "name": str(name), "input": dict(arguments)}:
            return [tool(name, arguments)]
        case {"type": "tool_result", "content": content}:
            return [AgentEvent("output", content)] if isinstance(content, str) else []
        case {"type": "result", **result}:
            return _result(result)
        case {"subtype": "api_retry", "error_status": status, **rest}:
            words = f"{rest.get('error')} ({status})" if status else "the service cannot be reached"
            delay = sum_of(rest.get("retry_delay_ms"))
            return [retry(error(words, _CAUSES, status), delay and delay / 1000)]
        case {"rate_limit_info": {"status": "rejected", "resetsAt": int(epoch)}}:
            return [AgentEvent("reset", "", seconds=max(epoch - time.time(), 0))]
        case {"type": "thinking"}:
            return [AgentEvent("thinking", "")]
        case {"type": "rate_limit_event"}:
            return []
        case {"subtype": "init" | "permission_denied" | "vcs_state_changed"}:
            return []
        case {"tool_name": str(name), "tool_input": dict(arguments)}:
            return [AgentEvent("denied", tool(name, arguments).text)]
    return None


def _result(result: Mapping[object, object]) -> list[AgentEvent]:
    denials, said, session = map(result.get, ("permission_denials", "result", "session_id"))
    found = [_usage(result.get("usage"), "total", result.get("total_cost_usd"))]
    if isinstance(session, str):
        found.append(AgentEvent("session", session))
    if isinstance(denials, list):
        found += _each(denials)
    if result.get("is_error") is True:
        words = str(said or result.get("errors") or result.get("subtype"))
        return [*found, error(words, _CAUSES, result.get("api_error_status"))]
    return [*found, AgentEvent("summary", said)] if isinstance(said, str) else found


def _usage(figures: object, id_: str, cost: object = None) -> AgentEvent:
    get = figures.get if isinstance(figures, dict) else {}.get
    inputs = map(get, ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"))
    return AgentEvent("usage", "", id_, Usage.of(sum_of(*inputs), get("output_tokens"), cost))


def _each(parts: list[object]) -> list[AgentEvent]:
    return [event for part in parts for event in parsed(events, part)]


AGENT = Agent(
    "claude", command, True, events, resumes="anywhere", cumulative=("cost",), access=_ACCESS
)
