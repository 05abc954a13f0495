"""opencode. What `events` and its pattern match was seen on 1.19.5."""

import json
import os
import re
from contextlib import suppress

from tracker.agents.agent import Call, Event, tool
from tracker.execution.command import Command

_REFUSAL = re.compile(r"The user (rejected permission|has specified a rule)")


def command(call: Call) -> Command:
    outside = {f"{call.folder}/*": "allow"}
    ours = {
        "permission": {"edit": "allow", "bash": "allow", "external_directory": outside},
        # Without this it exits 0 at the first denial, with its work half done.
        "experimental": {"continue_loop_on_deny": True},
    }
    config = os.environ.get("OPENCODE_CONFIG_CONTENT") or "{}"
    # opencode also takes JSON with comments. That is passed on as it is.
    with suppress(ValueError):
        config = json.dumps(_merged(ours, json.loads(config)))
    env = {**call.env, "OPENCODE_CONFIG_CONTENT": config}
    return Command(["opencode", "run", "--format", "json", call.text], env)


def events(record: object) -> list[Event] | None:
    match record:
        case {"type": "text", "part": {"text": str(text)}}:
            return [Event("text", text)]
        case {"part": {"tool": str(name), "state": {"input": dict(arguments), **state}}}:
            used, error = tool(name, arguments), str(state.get("error", ""))
            denied = [Event("denied", used.text)] if _REFUSAL.match(error) else []
            return [used, Event("output", error or str(state.get("output", ""))), *denied]
        case {"type": "error", "error": {"data": {"message": str(text)}} | {"name": str(text)}}:
            return [Event("failure", text)]
        case {"type": "step_start" | "step_finish"}:
            return []
    return None


def _merged(ours: object, theirs: object) -> object:
    """The user's keys go last and keep their order, because the last rule that matches wins."""
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        return theirs
    kept = {key: value for key, value in ours.items() if key not in theirs}
    return kept | {key: _merged(ours.get(key), value) for key, value in theirs.items()}
