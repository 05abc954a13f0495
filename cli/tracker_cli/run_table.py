"""A run on a terminal: each ticket's state, time and last line of output, under a progress bar."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from tracker import listing, logs
from tracker.run import Entry, Listener, Run
from tracker.views import FINISHED, MARKS
from tracker_cli import output
from tracker_cli.run_output import COLOURS, describe

# The status whose mark and colour each state has. When rows must be left out, the last go first.
_LOOKS = {
    **dict.fromkeys(("started", "working", "queued"), "in-progress"),
    **dict.fromkeys(("failed", "error"), "failed"),
    **dict.fromkeys(("parked", "held", "blocked"), "blocked"),
    **dict.fromkeys(("sent back", "stopped", "paused", "waiting"), "not-started"),
    **dict.fromkeys(("landed", "done"), "complete"),
}


@dataclass
class _Row:
    state: str = "waiting"
    label: str = ""
    text: str = ""
    log: Path | None = None
    started: float | None = None
    ended: float | None = None


class _Table:
    def __init__(self, job: Run, console: Console) -> None:
        self._job = job
        self._console = console
        self._rows: dict[str, _Row] = {}
        self._branches: list[str] = []
        self._finished = 0
        self._began = time.monotonic()

    def tell(self, entry: Entry) -> None:
        if entry.kind in ("note", "sent back", "failed", "error", "denied"):
            self._console.print(Text(output.clean(describe(entry)), COLOURS.get(entry.kind, "dim")))
        if entry.kind == "opened":
            self._open(entry.detail)
        elif entry.kind == "doing" and entry.ticket in self._rows:
            self._rows[entry.ticket].text, self._rows[entry.ticket].log = entry.detail, None
        elif entry.kind in _LOOKS:
            self._update(self._rows.setdefault(entry.ticket, _Row()), entry)

    def _open(self, branch: str) -> None:
        """The specs are opened in their order."""
        self._branches.append(branch)
        spec = [*self._job.parts][len(self._branches) - 1]
        tickets = listing.tickets(self._job.project, spec, all=True).tickets
        left = [ticket for ticket in tickets if ticket.status not in FINISHED]
        stuck = ("blocked", "failed")
        self._rows |= {
            t.id: _Row(t.status if t.status in stuck else "waiting", text=t.title) for t in left
        }
        self._finished += len(tickets) - len(left)

    def _update(self, row: _Row, entry: Entry) -> None:
        active = _LOOKS[entry.kind] == "in-progress"
        row.state, row.label = entry.kind, entry.stage
        row.log = Path(entry.log) if active and entry.log else None
        row.text = "" if entry.kind == "working" else entry.detail
        row.started = row.started or time.monotonic()
        row.ended = None if active else time.monotonic()

    def __rich__(self) -> Group:
        rows = dict(self._rows)
        if not self._branches:
            return Group()
        done = self._finished + sum(_LOOKS[row.state] == "complete" for row in rows.values())
        total = self._finished + len(rows)
        head = Table.grid(padding=(0, 2))
        title = Text(output.clean(", ".join(self._branches)), "bold", no_wrap=True)
        bar = ProgressBar(total, done, width=24)
        head.add_row(title, bar, f"{done}/{total}", _clock(self._began, None))
        room, order = max(3, self._console.height - 4), list(dict.fromkeys(_LOOKS.values()))
        shown = set(sorted(rows, key=lambda id_: order.index(_LOOKS[rows[id_].state]))[:room])
        table = Table.grid(padding=(0, 2))
        # The terminal echoes `^C` after the last row. If that wrapped, a stale row would stay.
        table.width = self._console.width - 3
        table.add_column(no_wrap=True, max_width=self._console.width * 2 // 5)
        table.add_column(no_wrap=True, width=11)
        table.add_column(no_wrap=True, width=5, justify="right")
        table.add_column(no_wrap=True, ratio=1, style="dim")
        for id_, row in rows.items():
            if id_ in shown:
                table.add_row(
                    *_cells(id_ if self._job.is_joint else id_.partition("/")[2].lstrip("."), row)
                )
        more = [Text(f"and {len(rows) - room} more", "dim")] if len(rows) > room else []
        return Group(head, table, *more)


@contextmanager
def live(job: Run) -> Iterator[Listener]:
    console = Console(stderr=True)
    table = _Table(job, console)
    with Live(table, console=console, refresh_per_second=8, redirect_stdout=False):
        yield table.tell


def _cells(name: str, row: _Row) -> list[Text]:
    mark, colour = MARKS[_LOOKS[row.state]], output.COLOURS[_LOOKS[row.state]]
    said = logs.tail(row.log, 600).replace("\r", "\n").rpartition("\n")[2] if row.log else row.text
    return [
        Text(output.clean(name)),
        Text(f"{mark} {output.clean(row.label) or row.state}", colour or ""),
        Text(_clock(row.started, row.ended) if row.started else ""),
        Text(" ".join(output.clean(Text.from_ansi(said).plain).split())),
    ]


def _clock(started: float, ended: float | None) -> str:
    minutes, seconds = divmod(int((ended or time.monotonic()) - started), 60)
    return f"{minutes}:{seconds:02}" if minutes < 100 else f"{minutes // 60}h{minutes % 60:02}"
