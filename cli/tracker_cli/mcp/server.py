"""Offers the tools over stdio.

The SDK's own argument handling drops a misspelt argument and reads text such as `null` as JSON.
Both are silent misreads, so arguments are checked here, and every failure has the CLI's shape.
"""

import inspect
import itertools
import json
from collections.abc import Callable, Iterable
from importlib.metadata import version
from typing import Any

import anyio.to_thread
from mcp import MCPError
from mcp.server.mcpserver import MCPServer
from mcp.types import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    CallToolResult,
    TextContent,
    Tool,
    ToolAnnotations,
)
from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from tracker.errors import TrackerError, suggest
from tracker.project import Project
from tracker.system.cancel import Cancel
from tracker_cli import output
from tracker_cli.mcp import paging, tools
from tracker_cli.options import names_in

_INSTRUCTIONS = (
    "Tickets are markdown files in this git repository. To do one: `ready`, `dispatch` with "
    "`worktree`, work in that worktree, `finish`, then `accept` to land it or `reclaim` to send "
    "it back. Where a reply's `next_offset` is not null, pass it as `offset` to get more."
)


class Server(MCPServer[None]):
    """Opens the project for each call, so that it sees the settings as they are then."""

    def __init__(self, open_project: Callable[[], Project]) -> None:
        super().__init__(
            "tracker", instructions=_INSTRUCTIONS, version=version("tracker"), log_level="WARNING"
        )
        self._open_project = open_project
        self._functions = {f.__name__.rstrip("_"): f for f in tools.ALL}
        self._arguments = {name: _model(name, f) for name, f in self._functions.items()}

    async def list_tools(self) -> list[Tool]:
        return [
            Tool(
                name=name,
                description=inspect.getdoc(function),
                input_schema=_untitled(self._arguments[name].model_json_schema()),
                annotations=ToolAnnotations(
                    read_only_hint=function in tools.READING,
                    destructive_hint=function in tools.OVERWRITING,
                    open_world_hint=function in tools.ATTEMPTING,
                ),
            )
            for name, function in self._functions.items()
        ]

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Any = None
    ) -> CallToolResult:
        if name not in self._functions:
            hint = suggest(name, self._functions, "List the tools.")
            raise MCPError(INVALID_PARAMS, f"There is no tool `{name}`. {hint}")
        cancel = Cancel()
        async with anyio.create_task_group() as group:
            group.start_soon(_attend, context, name, cancel)
            try:
                return _result(await anyio.to_thread.run_sync(self._call, name, arguments, cancel))
            except (TrackerError, OSError) as error:
                return _result(output.failure(TrackerError.of(error)), is_error=True)
            finally:
                group.cancel_scope.cancel()
        raise MCPError(INTERNAL_ERROR, "The call was cancelled.")

    def _call(self, name: str, arguments: dict[str, Any], cancel: Cancel) -> dict[str, Any]:
        model = self._arguments[name]
        try:
            checked = dict(model.model_validate(arguments))
        except ValidationError as error:
            raise _usage(name, error, model.model_fields) from error
        project = self._open_project().include(*names_in(checked))
        project.cancel = cancel
        reply = paging.reply(self._functions[name](project, **checked))
        return dict(project.secrets.mask_all(reply))


async def _attend(context: Any, name: str, cancel: Cancel) -> None:
    """Tell the client that a call goes on, and end its gate if the client gives up."""
    try:
        for seconds in itertools.count(1):
            await anyio.sleep(1)
            if context:
                await context.report_progress(seconds, None, f"`{name}` has run for {seconds} s")
    finally:
        cancel.request()


def _model(name: str, function: Callable[..., object]) -> type[BaseModel]:
    _project, *parameters = inspect.signature(function).parameters.values()
    fields: dict[str, Any] = {
        p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters
    }
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    return create_model(name, __config__=config, **fields)


def _untitled(schema: dict[str, Any]) -> dict[str, Any]:
    """A title only repeats a name, and a client pays for it in every conversation."""
    for part in (schema, *schema["properties"].values()):
        part.pop("title", None)
    return schema


def _usage(name: str, error: ValidationError, known: Iterable[str]) -> TrackerError:
    faults = (f"`{'.'.join(map(str, e['loc']))}`: {e['msg']}" for e in error.errors())
    return TrackerError("usage", "; ".join(faults), f"`{name}` takes {', '.join(known)}.")


def _result(value: dict[str, Any], *, is_error: bool = False) -> CallToolResult:
    # A file's name need not be valid UTF-8, but a message must be.
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    text = text.encode(errors="replace").decode()
    content: list[Any] = [TextContent(type="text", text=text)]
    return CallToolResult(content=content, structured_content=json.loads(text), is_error=is_error)
