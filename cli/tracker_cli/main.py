"""The `tracker` command. A command's module is imported only when that command runs."""

import gc
import sys
from importlib import import_module

import click

from tracker.errors import Refused, TrackerError, suggest
from tracker_cli import output

# Each module under `commands`, and the commands that it has.
_COMMANDS = {
    "attempts": "dispatch renew finish settle",
    "verdicts": "accept reclaim",
    "closing": "close reopen",
    "details": "search show log",
    "editing": "new edit set note block unblock",
    "hooks": "hooks hook",
    "housekeeping": "mv rm archive",
    "importing": "import",
    "listing": "list ready",
    "planning": "plan",
    "progress": "next status specs",
    "running": "run merge",
    "steering": "diff stop revert",
    "upkeep": "sync clean",
}
SECTIONS = {
    "Start here": "demo init plan run merge",
    "Follow a run": "status watch board log stop",
    "Judge its work": "diff accept reclaim revert",
    "Find tickets": "list ready next specs search show graph check",
    "Write tickets": "new edit set note block unblock close reopen mv rm archive import lsp",
    "Put your own agent in charge": "dispatch renew finish settle prime mcp",
    "Maintain": "doctor clean sync hooks hook help",
}
EVERYDAY = {
    "In the evening": "demo init plan run",
    "While it runs": "board log stop",
    "In the morning": "status diff accept reclaim merge",
    "Tickets": "new list show check",
}
# Any other command has a module of its own name.
_MODULES = {name: name for names in SECTIONS.values() for name in names.split()}
_MODULES |= {name: module for module, names in _COMMANDS.items() for name in names.split()}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        found = vars(import_module(f"tracker_cli.commands.{_MODULES[cmd_name]}")).values()
        return next(c for c in found if isinstance(c, click.Command) and c.name == cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not ctx.resilient_parsing:
            ctx.fail(f"there is no command `{args[0]}`. {suggest(args[0], _MODULES, '')}".strip())
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        has_all = ctx.meta.get("tracker.all")
        for title, names in (SECTIONS if has_all else EVERYDAY).items():
            commands = [self.get_command(ctx, name) for name in names.split()]
            rows = [(f"{c.name:8}", c.get_short_help_str(66)) for c in commands if c]
            with formatter.section(title):
                formatter.write_dl(rows)
        if not has_all:
            formatter.write("\n`tracker help --all` lists every command.\n")


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("-C", "folders", multiple=True, metavar="DIR", help="Start in DIR, as git does.")
@click.version_option(package_name="tracker", message="tracker %(version)s")
def tracker(folders: tuple[str, ...]) -> None:
    """Take a spec's markdown tickets to one finished integration branch."""


def main() -> None:
    """Run a command. Every failure is rendered here, and nowhere else."""
    # Loading ten thousand tickets would set the collector off again and again, for nothing.
    gc.set_threshold(100_000)
    output.prepare()
    code = _run()
    # Nor is there any point in its last sweep of a process that is ending.
    gc.freeze()
    sys.exit(code)


def _run() -> int:
    try:
        code = tracker.main(prog_name="tracker", standalone_mode=False)
        return code if isinstance(code, int) else 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "tracker"
        return _fail(TrackerError("usage", error.format_message(), f"See `{command} --help`."), 2)
    except click.ClickException as error:
        return _fail(TrackerError("failed", error.format_message()), 1)
    except (click.Abort, KeyboardInterrupt):
        return _fail(TrackerError("interrupted", "interrupted", "Run it again to carry on."), 130)
    except UnicodeEncodeError as error:
        message = f"{error.object[error.start : error.end]!r} cannot be written in {error.encoding}"
        return _fail(TrackerError("bad-text", message, "Use a UTF-8 locale, or PYTHONUTF8=1."), 1)
    except (TrackerError, OSError) as error:
        return _fail(TrackerError.of(error), 3 if isinstance(error, Refused) else 1)


def _fail(error: TrackerError, code: int) -> int:
    arguments = sys.argv[1 : sys.argv.index("--")] if "--" in sys.argv else sys.argv[1:]
    if "--json" in arguments:
        output.json(output.failure(error))
    else:
        label = f"refused ({error.code})" if isinstance(error, Refused) else "error"
        output.tell(f"{label}: {error.message}", "red")
        if error.hint:
            output.tell(f"hint: {error.hint}")
    return code
