"""What commands share: the project that they act on, and their common arguments."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from tracker.errors import TrackerError
from tracker.project import Project
from tracker_cli import output

_F = TypeVar("_F", bound=Callable[..., Any])

remote_option = click.option(
    "--remote", metavar="NAME", help="Share the work through this git remote."
)


class _Seconds(click.types.FloatParamType):
    name = "seconds"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        seconds = click.FLOAT.convert(value, param, ctx)
        if not 0 < seconds < 1e9:
            self.fail(f"{value} is not a time above 0", param, ctx)
        return seconds


SECONDS = _Seconds()


def command(name: str | None = None) -> Callable[[Callable[..., Any]], click.Command]:
    """A command that also takes `--json`, which `output.emit` obeys."""
    about = "Print one JSON object."
    flag = click.option("--json", is_flag=True, expose_value=False, callback=_note_json, help=about)
    return lambda function: flag(click.command(name)(function))


def _note_json(ctx: click.Context, _: click.Parameter, given: bool) -> None:
    ctx.meta[output.JSON] = given


def start_folder(ctx: click.Context | None = None) -> str:
    """Where `-C` says to start."""
    root = (ctx or click.get_current_context()).find_root()
    return os.path.join(".", *root.params.get("folders") or ())


def open_project(ctx: click.Context | None = None) -> Project:
    return Project(start_folder(ctx))


def ticket_argument(name: str = "ticket", **settings: Any) -> Callable[[_F], _F]:
    return click.argument(name, shell_complete=complete_tickets, **settings)


def target_argument(**settings: Any) -> Callable[[_F], _F]:
    """A ticket or a spec."""
    return click.argument("target", shell_complete=_completer(True, True), **settings)


def _completer(
    tickets: bool, specs: bool
) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    def complete(ctx: click.Context, _: click.Parameter, typed: str) -> list[str]:
        try:
            catalog = open_project(ctx).store.load()
        except TrackerError:
            return []
        names = [*(catalog.specs if specs else ()), *(catalog.tickets if tickets else ())]
        return [n for n in names if n.startswith(typed) or n.partition("/")[2].startswith(typed)]

    return complete


complete_tickets = _completer(tickets=True, specs=False)
complete_specs = _completer(tickets=False, specs=True)
spec_argument = click.argument("spec", required=False, shell_complete=complete_specs)
