"""What commands share: the project that they act on, and their common arguments."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import click

from tracker.errors import TrackerError
from tracker.project import Project
from tracker_cli import output


class _Command(click.Command):
    """`groups` has the flags under each heading of its help."""

    def __init__(self, groups: Mapping[str, str], **settings: Any) -> None:
        super().__init__(**settings)
        self._groups = groups

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {it.opts[-1]: it.get_help_record(ctx) for it in self.get_params(ctx)}
        rows = {flag: row for flag, row in records.items() if row}
        for title, flags in self._groups.items():
            with formatter.section(title):
                formatter.write_dl([rows.pop(f"--{flag}") for flag in flags.split()])
        with formatter.section("Options"):
            formatter.write_dl([*rows.values()])


def command(
    name: str | None = None, groups: Mapping[str, str] = {}
) -> Callable[[Callable[..., Any]], click.Command]:
    """A command that also takes `--json`, which `output.emit` obeys."""
    about = "Print one JSON object."
    flag = click.option("--json", is_flag=True, expose_value=False, callback=_note_json, help=about)
    return lambda function: flag(click.command(name, _Command, groups=groups)(function))


def _note_json(ctx: click.Context, _: click.Parameter, given: bool) -> None:
    ctx.meta[output.JSON] = given


def start_folder(ctx: click.Context | None = None) -> str:
    """Where `-C` says to start."""
    root = (ctx or click.get_current_context()).find_root()
    return os.path.join(".", *root.params.get("folders") or ())


def open_project(ctx: click.Context | None = None) -> Project:
    params = (ctx or click.get_current_context()).params
    return Project(start_folder(ctx)).include(*names_in(params))


def names_in(arguments: Mapping[str, Any]) -> list[str]:
    """The specs and tickets among a command's arguments."""
    keys = "spec", "specs", "target", "ticket", "tickets", "name", "by"
    given = filter(None, map(arguments.get, keys))
    return [name for value in given for name in ([value] if isinstance(value, str) else value)]


def amount(
    what: str, *, may_be_zero: bool = False, most: float = 1e9 - 1
) -> Callable[[Any], float]:
    def convert(typed: Any) -> float:
        number: float = click.FLOAT(typed)
        if not (0 < number <= most or (may_be_zero and number == 0)):
            raise click.BadParameter(f"{typed} is not {what}")
        return number

    return convert


def _complete(
    ctx: click.Context, _: click.Parameter, typed: str, specs: bool = False, tickets: bool = False
) -> list[str]:
    try:
        catalog = open_project(ctx).store.load()
    except TrackerError:
        return []
    names = [*(catalog.specs if specs else ()), *(catalog.tickets if tickets else ())]
    return [n for n in names if n.startswith(typed) or n.partition("/")[2].startswith(typed)]


_specs, _tickets = partial(_complete, specs=True), partial(_complete, tickets=True)

spec_argument = click.argument("spec", required=False, shell_complete=_specs)
specs_argument = click.argument("specs", nargs=-1, metavar="[SPEC]...", shell_complete=_specs)
ticket_argument = partial(click.argument, shell_complete=_tickets)
# A ticket or a spec.
target_argument = partial(click.argument, "target", shell_complete=partial(_specs, tickets=True))

spec_option = partial(click.option, "--spec", shell_complete=_specs)
tickets_option = partial(click.option, multiple=True, metavar="TICKET", shell_complete=_tickets)
count_option = partial(click.option, type=click.IntRange(1), metavar="N")
seconds_option = partial(click.option, type=amount("a time above 0"), metavar="SECONDS")
remote_option = click.option(
    "--remote", metavar="NAME", help="Share the work through this git remote."
)
