"""`help`."""

import click

from tracker_cli import output


@click.command("help")
@click.argument("names", nargs=-1, metavar="[COMMAND]")
@click.option("--all", "has_all", is_flag=True, help="List every command.")
@click.pass_context
def help_(ctx: click.Context, names: tuple[str, ...], has_all: bool) -> None:
    """Explain a command, or list them."""
    shown = ctx.find_root()
    shown.meta["tracker.all"] = has_all
    for name in names:
        if not isinstance(shown.command, click.Group):
            break
        command = shown.command.resolve_command(shown, [name])[1]
        assert command, "an unknown name has failed"
        shown = click.Context(command, shown, name)
    output.write(shown.get_help())
