"""`watch`."""

import select
import signal
import sys
import termios
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import click
from rich.console import Console, Group

from tracker.queries import Feed
from tracker_cli import output, signals
from tracker_cli.options import open_project, spec_argument
from tracker_cli.watch_screen import screen


@click.command()
@spec_argument
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each change.")
def watch(spec: str | None, as_json: bool) -> None:
    """Show the frontier, running attempts and problems as they change."""
    feed = Feed(open_project(), spec)
    signal.signal(signal.SIGTERM, lambda *_: feed.stop())
    threading.Thread(target=_stop_when_unread, args=[feed], daemon=True).start()
    with signals.until_interrupted(feed.stop):
        if as_json:
            _print_json(feed)
        elif sys.stdout.isatty():
            _draw(feed)
        else:
            _print_screens(feed)


def _stop_when_unread(feed: Feed) -> None:
    """`watch | head -1` ends when `head` does, and not at the next change."""
    poll = select.poll()
    poll.register(sys.stdout, select.POLLHUP)
    if not poll.poll()[0][1] & select.POLLNVAL:
        feed.stop()


def _print_json(feed: Feed) -> None:
    for moment in feed:
        output.json(moment.overview)


def _print_screens(feed: Feed) -> None:
    for moment in feed:
        lines = screen(moment.overview, moment.stages)
        output.say("".join(f"{line.plain.rstrip()}\n" for line in lines))


def _draw(feed: Feed) -> None:
    console = Console(no_color=not output.has_colour(sys.stdout))
    signal.signal(signal.SIGWINCH, lambda *_: feed.repeat())
    if console.is_dumb_terminal:
        _print_screens(feed)
        return
    with console.screen() as terminal, _without_echo():
        for moment in feed:
            terminal.update(Group(*screen(moment.overview, moment.stages, console.size)))


@contextmanager
def _without_echo() -> Iterator[None]:
    """What was typed meanwhile is dropped, so that the shell does not run it afterwards."""
    before, quiet = (termios.tcgetattr(sys.stdout) for _ in range(2))
    quiet[3] &= ~termios.ECHO
    termios.tcsetattr(sys.stdout, termios.TCSANOW, quiet)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdout, termios.TCSAFLUSH, before)
