"""`board`."""

import os
import threading
from pathlib import Path

import click

from tracker.board import of_spec, render
from tracker.project import Project
from tracker.queries import Feed
from tracker.system import disk
from tracker_cli import output, signals
from tracker_cli.board import replies
from tracker_cli.board.address import address_of
from tracker_cli.board.server import BoardServer
from tracker_cli.options import command, open_project, spec_argument


@command()
@spec_argument
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="Default: the same as last time."
)
@click.option(
    "--output", "file", metavar="FILE", help="Write one self-contained page, or print it for -."
)
@click.option("--edit", is_flag=True, help="Let the page act.")
def board(spec: str | None, port: int | None, file: str | None, edit: bool) -> None:
    """Serve a live web board, or write it to a file."""
    if file is not None and (port is not None or edit):
        flag = "--edit" if edit else "--port"
        raise click.UsageError(f"--output writes a file and serves nothing, so it takes no {flag}")
    if file == "-" and output.wants_json():
        raise click.UsageError("--output - prints the page, so it takes no --json")
    if file is None:
        _serve(open_project(), spec, port, edit)
    else:
        _write(open_project(), spec, file)


def _write(project: Project, spec: str | None, file: str) -> None:
    snapshot = project.snapshot()
    shown = of_spec(project, snapshot, project.scope(snapshot, spec))
    html = render(
        shown, project.secrets, live=False, replies=replies.saved(project, shown)
    ).encode()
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


def _serve(project: Project, spec: str | None, port: int | None, can_act: bool) -> None:
    if can_act:
        project.require_a_person("open a board that can act")
    feed = Feed(project, spec, is_eager=True)
    moments = iter(feed)
    server = BoardServer(address_of(project, spec), port, can_act=can_act)
    with server, signals.until_interrupted(feed.stop):
        output.emit({"url": server.url}, lambda _: output.say(server.url))
        output.tell("The board follows your files. Press Ctrl-C to stop.")
        server.publish(next(moments))
        threading.Thread(target=server.serve_forever, args=[60], daemon=True).start()
        for moment in moments:
            server.publish(moment)
