"""`lsp`."""

import click


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, help="Some editors always pass this.")
def lsp(stdio: bool) -> None:
    """Serve tickets and plans to an editor, over stdio."""
    from tracker_cli.lsp.server import serve

    serve()
