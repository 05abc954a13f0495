"""Claude Code. What `events` matches was seen on 2.1.358."""

from tracker.agents.agent import Call, Event, parsed, tool
from tracker.execution.command import Command


def command(call: Call) -> Command:
    argv = ["claude", "-p", "--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
    argv += ["--add-dir", str(call.folder), "--output-format", "stream-json", "--verbose"]
    return Command(argv, call.env, call.prompt)


def events(record: object) -> list[Event] | None:
    match record:
        case {"type": "assistant" | "user", "message": {"content": list(blocks)}}:
            return _each(blocks)
        case {"type": "text", "text": str(text)}:
            return [Event("text", text)]
        case {"type": "tool_use", "name": str(name), "input": dict(arguments)}:
            return [tool(name, arguments)]
        case {"type": "tool_result", "content": content}:
            return [Event("output", content)] if isinstance(content, str) else []
        case {"type": "result", "is_error": True, **rest}:
            failure = Event("failure", str(rest.get("result") or rest.get("subtype")))
            return [*(events({**rest, "type": "result"}) or ()), failure]
        case {"type": "result", "permission_denials": list(denials)}:
            return _each(denials)
        case {"type": "thinking"} | {"subtype": "init" | "permission_denied" | "vcs_state_changed"}:
            return []
        case {"tool_name": str(name), "tool_input": dict(arguments)}:
            return [Event("denied", tool(name, arguments).text)]
    return None


def _each(parts: list[object]) -> list[Event]:
    return [event for part in parts for event in parsed(events, part)]
