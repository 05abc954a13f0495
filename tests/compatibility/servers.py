"""The commands that keep running: `watch`, `board` and `mcp`."""

import json
import signal
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

from sandbox import PATIENCE, TRACKER, finish

from .shapes import shape

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "0"},
}
HELD = {"ticket": "tools/02", "attempt": 1}
CALLS = [
    ("new", {"title": "One", "spec": "tools"}),
    ("new", {"title": "Two", "spec": "tools"}),
    ("set", {"target": "tools/01", "fields": {"priority": "1"}}),
    ("note", {"ticket": "tools/01", "text": "Seen."}),
    ("block", {"ticket": "tools/01", "by": ["tools/02"]}),
    ("unblock", {"ticket": "tools/01", "by": ["tools/02"]}),
    ("close", {"tickets": ["tools/01"]}),
    ("reopen", {"tickets": ["tools/01"]}),
    ("dispatch", {"ticket": "tools/02"}),
    ("dispatch", {"ticket": "tools/02", "ttl": 60}),
    ("renew", HELD),
    ("finish", HELD | {"result": "complete"}),
    ("settle", HELD | {"return_text": "Done."}),
    ("accept", HELD),
    ("reclaim", {"ticket": "app/03"}),
    ("search", {"text": "One"}),
    ("show", {"ticket": "tools/02"}),
    ("log", {"ticket": "tools/02"}),
    ("list", {"limit": 1}),
    *((tool, {"spec": "tools"}) for tool in ("ready", "next", "status", "graph")),
    ("specs", {}),
    ("check", {}),
    ("edit", {"ticket": "tools/01", "body": "Build it."}),
    ("diff", {"ticket": "app/01"}),
    ("revert", {"ticket": "app/01", "reason": "Wrong."}),
]


def watch(repo):
    with _first_reply(repo, "watch") as (reply, process):
        pass
    return {"exit": process.returncode} | shape(reply)


def board(repo):
    """The address that it prints gives a page. Every other route is the page's own."""
    with _first_reply(repo, "board") as (reply, _):
        address = urlsplit(reply["url"])
        with closing(HTTPConnection(address.netloc, timeout=PATIENCE)) as link:
            link.request("GET", f"{address.path}?{address.query}")
            with link.getresponse() as answer:
                page = f"{answer.status} {answer.headers.get_content_type()}"
    return shape(reply) | {"routes": {"/": page}}


def mcp(repo):
    """Each tool's arguments, and the shape of its reply, asked for in the protocol itself."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*TRACKER, "mcp"], cwd=repo.path, **pipes) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        def ask(method, **params):
            send(id=method + json.dumps(params), method=method, params=params)
            messages = map(json.loads, server.stdout)
            return next(message for message in messages if "id" in message)["result"]

        ask("initialize", **HELLO)
        send(method="notifications/initialized")
        tools = {tool["name"]: _arguments(tool) for tool in ask("tools/list")["tools"]}
        replies = {}
        for name, arguments in CALLS:
            result = ask("tools/call", name=name, arguments=arguments)
            label = " ".join([name, *(f"{key}={value}" for key, value in arguments.items())])
            replies[label] = {"failed": result.get("isError", False)}
            replies[label] |= shape(result["structuredContent"])
    return {"tools": tools, "replies": replies}


def _arguments(tool):
    schema = tool["inputSchema"]
    return {
        name: {"required": name in schema.get("required", ()), "accepts": list(_accepted(about))}
        | ({"default": about["default"]} if "default" in about else {})
        for name, about in schema["properties"].items()
    }


def _accepted(schema):
    """What a JSON schema lets through, as a phrase for each alternative."""
    if "anyOf" in schema:
        for alternative in schema["anyOf"]:
            yield from _accepted(alternative)
    elif "enum" in schema:
        yield from map(repr, schema["enum"])
    elif isinstance(inner := schema.get("items") or schema.get("additionalProperties"), dict):
        yield from (f"{schema['type']} of {phrase}" for phrase in _accepted(inner))
    else:
        yield schema.get("type", "anything")


@contextmanager
def _first_reply(repo, command):
    process = repo.start(command, "--json")
    try:
        yield json.loads(process.stdout.readline()), process
    finally:
        process.send_signal(signal.SIGTERM)
        finish(process)
