"""What the page asks for only when it shows it. A request never names a file."""

from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate
from pathlib import Path

from tracker import board
from tracker.board import Board, LogFile, Review, is_for_a_spec
from tracker.commands import diff as diffing
from tracker.errors import TrackerError
from tracker.project import Project
from tracker.views import plain

Query = Mapping[str, str]
_OWN_TASKS = ("explore", "update", "tip", "review", "fix", "merge", "revert")
# In characters: how much of the diffs and logs goes into a page that is written to a file.
_MOST_SAVED = 10_000_000
# Of each diff, in lines. docs/board.md and the page state these.
_MOST_TARGETS, _MOST_LINES = 100, 20_000


def targets(shown: Board) -> list[str]:
    """Those that need a person come first."""
    cards = (card.view.view.id for card in (*shown.tickets, *shown.outside))
    return [*dict.fromkeys([*(need.target for need in shown.view.needs), *shown.about, *cards])]


def diff(project: Project, target: str, query: Query) -> object:
    wanted = {_number(it) or 0 for it in query["files"].split(",")} if "files" in query else None
    return _review(project, target).changes(wanted)


def lines(project: Project, target: str, query: Query) -> object:
    place = _number(query.get("file", "")) or 0
    return _review(project, target).lines(place, query.get("version", ""))


def tests(project: Project, target: str, query: Query) -> object:
    return _review(project, target).tests()


def logs(project: Project, target: str, query: Query) -> object:
    return [*_logs(project, target)]


def output(project: Project, target: str, query: Query) -> object:
    for log, file in _logs(project, target).items():
        if _name(log) == query.get("log"):
            return board.page(file, *(_number(query.get(it, "")) for it in ("start", "end")))
    raise TrackerError("unknown-log", f"{target} has no such log", "It may have been cleaned.")


ROUTES: dict[str, Callable[[Project, str, Query], object]] = {
    "/diff": diff,
    "/lines": lines,
    "/tests": tests,
    "/logs": logs,
    "/output": output,
}


def saved(project: Project, shown: Board) -> dict[str, object]:
    """For a page with no server, by the words of each request. A file with a key is left out."""
    started = {card.view.view.id for card in shown.tickets if card.view.attempts}
    concerns = (it for card in shown.tickets for a in card.view.attempts for it in a.concerns)
    unseen = (it for need in shown.view.needs for it in need.concerns)
    secret = {concern.path for concern in (*concerns, *unseen) if concern.code == "secret"}

    snapshot = project.snapshot()

    def replies(target: str) -> Iterator[tuple[str, object]]:
        review = Review(project, diffing.locate(project, snapshot, target)[1])
        sizes = accumulate(it.size for it in review.changes(()).files)
        found = review.changes({at for at, size in enumerate(sizes) if size <= _MOST_LINES})
        files = [it._replace(hunks=None) if it.view.path in secret else it for it in found.files]
        yield f"diff {target}", found._replace(files=files)
        yield f"tests {target}", review.tests()
        yield f"logs {target}", [*_logs(project, target)]
        for log, file in _logs(project, target).items():
            yield f"output {target} {_name(log)}", board.page(file)

    found, room = {}, _MOST_SAVED
    worked_on = [it for it in targets(shown) if it in started or "/" not in it or is_for_a_spec(it)]
    for target in worked_on[:_MOST_TARGETS]:
        for request, reply in replies(target) if room > 0 else ():
            found[request] = plain(reply)
            room -= len(str(found[request]))
    return found


def _review(project: Project, target: str) -> Review:
    return Review(project, diffing.locate(project, project.snapshot(), target)[1])


def _logs(project: Project, target: str) -> dict[LogFile, Path]:
    tasks = [target] if "/" in target else [f"{target}/.{kind}" for kind in _OWN_TASKS]
    return {
        log: file for task in tasks for log, file in board.logs_of(project.repository, task).items()
    }


def _name(log: LogFile) -> str:
    own = log.task.partition("/.")[2]
    return f"{own}{log.attempt}-{log.stage}"


def _number(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 15 else None
