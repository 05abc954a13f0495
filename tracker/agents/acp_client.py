"""One turn with an agent that speaks the Agent Client Protocol. `acp.py` runs this as a program.

As a command of its own it shares the agent's sandbox, process group and limits, and the SDK's slow
import stays out of the run. It reads one request on stdin, and prints one JSON value on each line.
"""

import asyncio
import json
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import acp
from acp import schema
from acp.client.connection import ClientSideConnection
from pydantic import ValidationError

Message = dict[str, Any]

_ON_FILES = ("read", "edit", "delete", "move", "search")
_LONGEST_LINE = 64 << 20
# So many lines in a row that are no messages show that none will come.
_NONSENSE_LINES = 1000


class Failed(Exception):
    """The turn cannot go on."""


def tell(record: object) -> None:
    print(json.dumps(record), flush=True)


class Turn:
    """Both the SDK's client, and the transport that carries its messages."""

    def __init__(self, request: Message, process: asyncio.subprocess.Process) -> None:
        self._request, self._process = request, process
        self._folders = [Path(it).resolve() for it in (".", *request["folders"])]
        # Updates from before the prompt replay an earlier turn, or are a banner.
        self._prompt_id: object = None
        self._tools: dict[str, Message] = {}
        self._running: set[str] = set()
        self._nonsense: list[str] = []
        # What it answered as it started. Some agents send a part of that again, as a message.
        self._greeting = ""
        self._has_started = self._has_replied = False
        self.failure: str | None = None

    async def take(self) -> None:
        self._agent: ClientSideConnection = acp.connect_to_agent(
            self,  # type: ignore[arg-type]  # It offers no files and no terminal.
            self,
            use_unstable_protocol=True,
        )
        forms = schema.ElicitationCapabilities(form=schema.ElicitationFormCapabilities())
        hello = await self._agent.initialize(
            acp.PROTOCOL_VERSION, schema.ClientCapabilities(elicitation=forms)
        )
        if hello.protocol_version != acp.PROTOCOL_VERSION:
            raise Failed(f"it speaks version {hello.protocol_version} of the protocol")
        session = await self._open(hello.agent_capabilities or schema.AgentCapabilities())
        self._has_started = True
        text = schema.TextContentBlock(type="text", text=self._request["prompt"])
        await self._agent.prompt(session, [text])
        if not (self._has_replied or self._tools):
            raise Failed("it ended its turn with no reply from its model")

    async def _open(self, offers: schema.AgentCapabilities) -> str:
        sessions = offers.session_capabilities or schema.SessionCapabilities()
        place: Message = {"cwd": os.getcwd(), "mcp_servers": []}
        if sessions.additional_directories is not None:
            place["additional_directories"] = self._request["folders"]
        session = self._request["session"]
        opened: Any
        if not session:
            opened = await self._agent.new_session(**place)
            session = opened.session_id
        elif sessions.resume is not None:
            opened = await self._agent.resume_session(session_id=session, **place)
        else:
            opened = await self._agent.load_session(session_id=session, **place)
        if offers.load_session or sessions.resume is not None:
            tell({"session": session})
        if model := self._request["model"]:
            choices = (it for it in opened.config_options or () if it.category == "model")
            choice = next(choices, None)
            if not choice:
                raise Failed("it offers no choice of model; name the model in its command")
            await self._agent.set_config_option(choice.id, session, model)
        return str(session)

    async def request_permission(
        self, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        tool = self._follow(tool_call.model_dump(mode="json", by_alias=True, exclude_none=True))
        wanted = ["allow_once", "allow_always"] if self._allows(tool) else ["reject_once"]
        chosen = next((it for kind in wanted for it in options if it.kind == kind), None)
        if not chosen or chosen.kind == "reject_once":
            tell({"denied": tool})
        if not chosen:
            return schema.RequestPermissionResponse(
                outcome=schema.DeniedOutcome(outcome="cancelled")
            )
        selected = schema.AllowedOutcome(outcome="selected", option_id=chosen.option_id)
        return schema.RequestPermissionResponse(outcome=selected)

    def _allows(self, tool: Message) -> bool:
        """As a preset may: run commands, and use the files of its worktree and its spec."""
        if tool.get("kind") in ("execute", "think"):
            return True
        paths = (Path(os.path.realpath(os.path.expanduser(it))) for it in _paths(tool))
        is_inside = all(any(map(it.is_relative_to, self._folders)) for it in paths)
        return tool.get("kind") in _ON_FILES and is_inside

    async def create_elicitation(
        self, message: str, mode: Any, **_: Any
    ) -> schema.CancelElicitationResponse:
        """Nobody is there to answer, so the question ends the turn."""
        self._has_replied = True
        tell({"question": message, "form": mode.model_dump(mode="json", by_alias=True)})
        if session := getattr(mode, "session_id", None):
            await self._agent.cancel(session)
        return schema.CancelElicitationResponse(action="cancel")

    async def send(self, message: Message) -> None:
        assert self._process.stdin
        if message.get("method") == acp.AGENT_METHODS["session_prompt"]:
            self._prompt_id = message["id"]
        self._process.stdin.write(json.dumps(message).encode() + b"\n")
        await self._process.stdin.drain()

    async def receive(self) -> Message | None:
        """The next message. None ends the connection, with `failure` set if that is our doing."""
        while line := await self._line():
            with suppress(ValueError, RecursionError):
                message = json.loads(line)
                if isinstance(message, dict) and "jsonrpc" in message:
                    self._nonsense.clear()
                    self._pass_on(message)
                    return message
            if line.strip():
                self._nonsense.append(line.strip()[:200])
                tell(line.rstrip())
            if len(self._nonsense) > _NONSENSE_LINES:
                self.failure = self._why_silent(0)
                break
        return None

    async def close(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    async def _line(self) -> str:
        """Once the agent has started, only `--idle` limits a silence that follows a message."""
        assert self._process.stdout
        seconds = None if self._has_started else self._request["patience"]["start"]
        if self._nonsense and not self._running:
            seconds = self._request["patience"]["nonsense"]
        try:
            line = await asyncio.wait_for(self._process.stdout.readline(), seconds)
        except TimeoutError:
            self.failure = self._why_silent(seconds or 0)
        except ValueError:
            self.failure = f"it wrote a line of over {_LONGEST_LINE >> 20} MiB"
        else:
            return line.decode(errors="replace")
        return ""

    def _why_silent(self, seconds: float) -> str:
        if self._nonsense:
            return f"it wrote what is not the Agent Client Protocol: {self._nonsense[0]}"
        return f"it did not answer in the Agent Client Protocol within {seconds:g} s"

    def _pass_on(self, message: Message) -> None:
        """Agents send fields that the SDK's types drop, such as tokens, so these go on as sent."""
        match message:
            case _ if self._prompt_id is None:
                self._greeting += json.dumps(message.get("result"))
            case {"params": {"update": {"content": {"text": str(text)}} as update}}:
                if text and (self._has_replied or json.dumps(text) not in self._greeting):
                    self._has_replied = True
                    tell(update)
            case {"params": {"update": {"toolCallId": str()} as update}}:
                self._follow(update)
            case {"method": "session/update", "params": {"update": dict(update)}}:
                tell(update)
            case {"result": dict(result)} if message.get("id") == self._prompt_id:
                tell({"result": result})

    def _follow(self, update: Message) -> Message:
        """Put a tool call together from its updates. Tell of it once known, and as it ends."""
        id_ = update["toolCallId"]
        is_new, before = id_ not in self._tools, self._tools.get(id_, {})
        tool = self._tools[id_] = before | {k: it for k, it in update.items() if it is not None}
        if is_new:
            self._running.add(id_)
        if _is_known(tool) and not _is_known(before):
            tell({"tool": tool})
        elif tool.get("status") == "in_progress":
            tell({"busy": id_})
        if tool.get("status") in ("completed", "failed") and id_ in self._running:
            self._running.remove(id_)
            tell({"ended": tool})
        return tool


def _is_known(tool: Message) -> bool:
    return bool(tool.get("rawInput")) or tool.get("status", "pending") != "pending"


def _paths(value: object, key: str = "") -> Iterator[str]:
    """Every path that a tool call names, in its locations, its diffs or its own arguments."""
    if isinstance(value, dict):
        for name, part in value.items():
            yield from _paths(part, name)
    elif isinstance(value, list):
        for part in value:
            yield from _paths(part, key)
    elif isinstance(value, str) and key.lower().endswith(("path", "paths")):
        yield value.replace("\0", "")


async def _show_errors(stream: asyncio.StreamReader, last: list[str]) -> None:
    while data := await stream.read(1 << 16):
        for line in filter(str.strip, data.decode(errors="replace").splitlines()):
            last[:] = [line.strip()]
            tell(line)


async def main(request: Message) -> int:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_shell(
        request["command"], stdin=pipe, stdout=pipe, stderr=pipe, limit=_LONGEST_LINE
    )
    assert process.stderr
    turn, last_words = Turn(request, process), list[str]()
    showing = asyncio.create_task(_show_errors(process.stderr, last_words))
    error: Message | None = None
    has_gone = False
    try:
        await turn.take()
    except acp.RequestError as refusal:
        error = refusal.to_error_obj()
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        error = {"message": f"its answer breaks the protocol: {where}: {fault['msg']}"}
    except ConnectionError:
        has_gone = True
    except Exception as failed:
        # Whatever went wrong, we must reach our exit, or the SDK's tasks would wait for ever.
        error = {"message": str(failed) or repr(failed)}
    await turn.close()
    # It may be saving its session. Whatever still runs after that ends with the process group.
    await asyncio.wait([showing, asyncio.create_task(process.wait())], timeout=2)
    if has_gone:
        how = (
            "closed its output"
            if process.returncode is None
            else f"exited with {process.returncode}"
        )
        error = {"message": turn.failure or ": ".join([f"it {how} in mid-turn", *last_words])}
    if error:
        tell({"error": error})
    os._exit(1 if error else 0)


if __name__ == "__main__":
    logging.disable()
    asyncio.run(main(json.load(sys.stdin)))
