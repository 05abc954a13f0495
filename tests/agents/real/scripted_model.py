"""A model that plays a script, in each of the protocols that the agents speak.

A script maps a pattern to steps. The first pattern that a request matches gives the steps, and the
number of tool results in the request gives the step, so the server keeps no state. `<name>` in a
step stands for what the pattern's group of that name matched.

A new kind of step is a class in `STEPS`, and a case in each protocol that can express it.
"""

import fcntl
import json
import re
import socket
import struct
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

# Each server has a network namespace to itself, so the port is always free.
PORT = 8400
URL = f"http://127.0.0.1:{PORT}"


class Say(NamedTuple):
    text: str


class Run(NamedTuple):
    command: str


class Write(NamedTuple):
    path: str
    text: str


class Delegate(NamedTuple):
    """Start a subagent."""

    prompt: str


class Refuse(NamedTuple):
    """`error` is more fields for the body's error object."""

    status: int
    message: str
    error: dict | None = None
    headers: dict | None = None


STEPS = {kind.__name__: kind for kind in (Say, Run, Write, Delegate, Refuse)}
# A continued session has the tool results of its earlier turns, so this step is passed over.
EARLIER_TURN = Say("This is not a continued session.")


def encode(script):
    return json.dumps(
        {when: [[type(step).__name__, *step] for step in steps] for when, steps in script.items()}
    )


def anthropic(request, steps):
    number = count(request["messages"], lambda it: it.get("type") == "tool_result")
    match step_at(steps if request.get("tools") else [], number):
        case Run(command):
            tool = "Bash", {"command": command}
        case Write(path, text):
            tool = "Write", {"file_path": path, "content": text}
        case Delegate(prompt):
            agent = {"subagent_type": "general-purpose", "run_in_background": False}
            tool = "Agent", {"description": "Help", "prompt": prompt, **agent}
        case Say(text):
            tool = None
    if tool:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": tool[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(tool[1])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    usage = {"input_tokens": 10, "output_tokens": 5}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
    stop = {"stop_reason": "tool_use" if tool else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"model": request["model"], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(request, steps):
    number = count(request["input"], lambda it: str(it.get("type")).endswith("_call_output"))
    call = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": "exec"}
    match step_at(steps, number):
        case Run(command):
            arguments = json.dumps({"cmd": command, "yield_time_ms": 30_000})
            item = call | {"input": f"text(await tools.exec_command({arguments}))"}
        case Write(path, text):
            added = "".join(f"+{line}\n" for line in text.splitlines())
            patch = f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch"
            item = call | {"input": f"text(await tools.apply_patch({json.dumps(patch)}))"}
        case Say(text):
            content = [{"type": "output_text", "text": text}]
            item = {"type": "message", "role": "assistant", "content": content}
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]


def gemini(request, steps):
    if request.get("generationConfig", {}).get("responseMimeType") == "application/json":
        route = {"complexity_reasoning": "Small.", "complexity_score": 1}
        steps = [Say(json.dumps(route))]
    match step_at(steps, count(request["contents"], lambda it: "functionResponse" in it)):
        case Run(command):
            parts = [{"functionCall": {"name": "run_shell_command", "args": {"command": command}}}]
        case Write(path, text):
            arguments = {"file_path": path, "content": text}
            parts = [{"functionCall": {"name": "write_file", "args": arguments}}]
        case Say(text):
            parts = [{"text": text[:3]}, {"text": text[3:]}]
    chunks = [{"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in parts]
    chunks[-1]["candidates"][0]["finishReason"] = "STOP"
    chunks[-1]["usageMetadata"] = {"promptTokenCount": 10, "candidatesTokenCount": 5}
    return chunks


def chat(request, steps):
    if not request.get("tools"):
        steps = [Say("\n\n".join(map(as_text, steps)) or "Done.")]
    number = count(request["messages"], lambda it: it.get("role") == "tool")
    match step_at(steps, number):
        case Run(command):
            tool = offered(
                request, ("bash", "run_shell_command"), command=command, description="Run"
            )
        case Write(path, text):
            paths = {"filePath": path, "path": path, "file_path": whole(request, path)}
            tool = offered(request, ("write", "write_file"), content=text, **paths)
        case Delegate(prompt):
            tool = "task", {"description": "Help", "prompt": prompt, "subagent_type": "general"}
        case Say(text):
            tool, delta = None, {"content": text}
    if tool:
        function = {"name": tool[0], "arguments": json.dumps(tool[1])}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        delta = {"tool_calls": [call]}
    chunk = {"id": "chat", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
    last = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if tool else "stop"}
    return [
        chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        chunk | {"choices": [last], "usage": {"prompt_tokens": 10, "completion_tokens": 5}},
    ]


def offered(request, names, **arguments):
    """The tool that this agent has for a job, with those of the arguments that it takes."""
    tool = next(it["function"] for it in request["tools"] if it["function"]["name"] in names)
    takes = tool["parameters"]["properties"]
    return tool["name"], {name: value for name, value in arguments.items() if name in takes}


def whole(request, path):
    """An absolute path, for an agent that takes no other."""
    folder = re.search(r'(/[^"\\ ]*/worktrees/[\w-]+/[\w-]+)', json.dumps(request["messages"]))
    return str(Path(folder[1] if folder else "", path))


def as_text(step):
    """A step for an agent that has no tools, and takes its actions from the reply."""
    match step:
        case Run(command):
            return f"```bash\n{command}\n```"
        case Write(path, text):
            return f"{path}\n```\n<<<<<<< SEARCH\n=======\n{text}>>>>>>> REPLACE\n```"
        case Say(text) | Delegate(text):
            return text


PROTOCOLS = {
    "/v1/messages": anthropic,
    "/v1/responses": responses,
    "/v1beta/models/": gemini,
    "/v1/chat/completions": chat,
}


def step_at(steps, number):
    return steps[number] if number < len(steps) else Say("Done.")


def count(value, is_wanted):
    """How many objects, at any depth, are wanted."""
    if isinstance(value, dict):
        return is_wanted(value) + count(list(value.values()), is_wanted)
    return sum(count(it, is_wanted) for it in value) if isinstance(value, list) else 0


def steps_for(script, request):
    for pattern, steps in script.items():
        if found := re.search(pattern, request):
            return [STEPS[kind](*(filled(it, found) for it in fields)) for kind, *fields in steps]
    return []


def filled(field, found):
    for name, value in found.groupdict().items():
        field = field.replace(f"<{name}>", value) if isinstance(field, str) else field
    return field


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        with self.server.script.with_name("requests").open("a") as requests:
            requests.write(f"{json.dumps([self.path, body])}\n")
        steps = steps_for(json.loads(self.server.script.read_text()), body)
        protocol = next((p for path, p in PROTOCOLS.items() if self.path.startswith(path)), None)
        match steps if protocol else [Refuse(404, "No such path")]:
            case [Refuse(status, message, more, headers)]:
                error = {"code": status, "message": message} | (more or {})
                self.send(status, json.dumps({"type": "error", "error": error}), headers=headers)
            case _ if self.path.endswith(":generateContent"):
                chunks = protocol(json.loads(body), steps)
                parts = [chunk["candidates"][0]["content"]["parts"][0] for chunk in chunks]
                chunks[-1]["candidates"][0]["content"]["parts"] = parts
                self.send(200, json.dumps(chunks[-1]))
            case _:
                chunks = protocol(json.loads(body), steps)
                self.send(200, "".join(map(as_event, chunks)), "text/event-stream")

    def send(self, status, text, kind="application/json", headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


def as_event(chunk):
    name = f"event: {chunk['type']}\n" if "type" in chunk else ""
    return f"{name}data: {json.dumps(chunk)}\n\n"


def start_loopback():
    """Refuses a network namespace that has any other interface."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    set_flags, up = 0x8914, struct.pack("16sH22x", b"lo", 1)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, up)


def serve(script):
    """In a new network namespace: serve the script in this file, and say when it is ready."""
    start_loopback()
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    server.script = Path(script)
    print("ready", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    serve(sys.argv[1])
