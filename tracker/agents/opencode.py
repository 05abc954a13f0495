"""opencode. What `events` and its pattern match was seen on 1.19.5."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path

from tracker.agents.agent import (
    ANY_MODEL,
    Agent,
    AgentEvent,
    Call,
    TroubleKind,
    error,
    retry,
    sum_of,
    tool,
)
from tracker.ledger.usage import Usage
from tracker.system.command import Access, Command

_REFUSAL = re.compile(r"The user (rejected permission|has specified a rule)")
_CAUSES: Mapping[TroubleKind, str] = {
    "broken": r"ProviderAuthError|ModelNotFound|model not found|api key",
    "outage": r"rate limit|usage limit|overloaded|(unable to|cannot) connect",
}
# In its own log. A `small` request, such as the one for a title, may fail without harm.
_RETRY = re.compile(r'timestamp=.* message="stream error" .* small=false .* error\.error="(.*)"')
_NO_MODEL = re.compile(r"timestamp=.*?(ProviderModelNotFoundError[^\\]*)")
_ROUTINE = re.compile(r"timestamp=\S+ level=(INFO|WARN) ")
_SPENT = """
    WITH RECURSIVE family(id) AS (
        VALUES (?) UNION SELECT session.id FROM session JOIN family ON parent_id = family.id
    )
    SELECT sum(tokens_input + tokens_cache_read + tokens_cache_write),
           sum(tokens_output + tokens_reasoning), sum(cost)
    FROM session WHERE id IN family
"""
_SETTINGS = """
    opencode.json opencode.jsonc config.json AGENTS.md agent agents command commands plugin plugins
    tool tools skills
"""
_ACCESS = Access(
    write=tuple(f"$XDG_{kind}_HOME/opencode" for kind in ("CONFIG", "DATA", "STATE", "CACHE")),
    read=tuple(f"$XDG_CONFIG_HOME/opencode/{name}" for name in _SETTINGS.split()),
    variables=ANY_MODEL,
)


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
    # Only its log tells that it retries, which it does for ever, or that a subagent is at work.
    argv = ["opencode", "run", "--format", "json", "--print-logs", "--log-level", "INFO"]
    if call.session:
        argv += ["--session", call.session]
    return Command([*argv, *call.options, call.text], env)


def events(record: object) -> list[AgentEvent] | None:
    found = _events(record)
    session = record.get("sessionID") if isinstance(record, dict) else None
    if found is None or not isinstance(session, str):
        return found
    return [AgentEvent("session", session), *found]


def _events(record: object) -> list[AgentEvent] | None:
    match record:
        case {"type": "text", "part": {"text": str(text)}}:
            return [AgentEvent("text", text)]
        case {"part": {"tool": str(name), "state": {"input": dict(arguments), **state}}}:
            used = tool(name, arguments)
            fault = str(state.get("error", ""))
            denied = [AgentEvent("denied", used.text)] if _REFUSAL.match(fault) else []
            return [used, AgentEvent("output", fault or str(state.get("output", ""))), *denied]
        case {"type": "error", "error": {"data": {"message": str(text), **data}, "name": name}}:
            failed = error(f"{name}: {text}", _CAUSES, data.get("statusCode"))._replace(text=text)
            return [failed._replace(kind="outage") if data.get("isRetryable") is True else failed]
        case {"type": "error", "error": {"data": {"message": str(text)}} | {"name": str(text)}}:
            return [error(text, _CAUSES)]
        case {"type": "step_finish", "part": {"tokens": dict(tokens), **part}}:
            cached = tokens.get("cache")
            cache = cached if isinstance(cached, dict) else {}
            inputs = sum_of(tokens.get("input"), *cache.values())
            outputs = sum_of(tokens.get("output"), tokens.get("reasoning"))
            return [AgentEvent("usage", "", usage=Usage.of(inputs, outputs, part.get("cost")))]
        case str(line) if found := _NO_MODEL.match(line):
            return [AgentEvent("broken", found[1])]
        case str(line) if found := _RETRY.match(line):
            return [retry(error(found[1], _CAUSES))]
        case str(line) if _ROUTINE.match(line):
            return []
        case {"type": "step_start" | "step_finish"}:
            return [AgentEvent("thinking", "")]
    return None


def afterwards(call: Call) -> list[AgentEvent]:
    """The stream leaves out what subagents spend. Its database has that."""
    import sqlite3

    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share").absolute()
    address = f"{(data / 'opencode/opencode.db').as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
        figures = database.execute(_SPENT, [call.session]).fetchone()
        return [AgentEvent("usage", "", "session", Usage.of(*figures))]
    return []


def _merged(ours: object, theirs: object) -> object:
    """Merge two configs. The user's keys go last, in order, because the last matching rule wins."""
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        return theirs
    kept = {key: value for key, value in ours.items() if key not in theirs}
    return kept | {key: _merged(ours.get(key), value) for key, value in theirs.items()}


AGENT = Agent("opencode", command, True, events, afterwards, resumes="same folder", access=_ACCESS)
