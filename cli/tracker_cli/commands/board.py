"""`board`."""

import os
import sys
import threading
from pathlib import Path

import click

from tracker import disk
from tracker.board import of_spec, render
from tracker.project import Project
from tracker.queries import Feed
from tracker_cli import output
from tracker_cli.board_server import Server
from tracker_cli.options import command, open_project, spec_argument


@command()
@spec_argument
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="Default: a free one.")
@click.option(
    "--output", "file", metavar="FILE", help="Write one self-contained page, or print it for -."
)
def board(spec: str | None, port: int | None, file: str | None) -> None:
    """Serve a live web board, or write it to a file."""
    if file is not None and port is not None:
        raise click.UsageError("--output writes a file and serves nothing, so it takes no --port")
    if file == "-" and output.wants_json():
        raise click.UsageError("--output - prints the page, so it takes no --json")
    if file is None:
        _serve(open_project(), spec, port or 0)
    else:
        _write(open_project(), spec, file)


def _write(project: Project, spec: str | None, file: str) -> None:
    snapshot = project.snapshot()
    html = render(of_spec(project, snapshot, project.scope(snapshot, spec)), live=False).encode()
    if file == "-":
        click.echo(html, nl=False)
        return
    path = project.cwd / file
    if path.exists() and not path.is_file():
        path.write_bytes(html)  # A device or a pipe must not be replaced by a file.
    else:
        path = Path(os.path.realpath(path))
        disk.replace(path, html)
    output.emit({"output": path}, lambda _: output.say(str(path)))


def _serve(project: Project, spec: str | None, port: int) -> None:
    moments = iter(Feed(project, spec))
    with Server(port) as server:
        try:
            output.emit({"url": server.url}, lambda _: output.say(server.url))
            output.tell("The board follows your files. Press Ctrl-C to stop.")
            server.publish(next(moments))
            threading.Thread(target=server.serve_forever, args=[60], daemon=True).start()
            for moment in moments:
                server.publish(moment)
        except KeyboardInterrupt:
            sys.exit(130)
