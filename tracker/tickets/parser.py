"""Reading all of a checkout's files, and each again only once it has changed."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from tracker import disk
from tracker.tickets import layout, reader
from tracker.tickets.catalog import natural
from tracker.tickets.document import Document
from tracker.tickets.layout import Place, Stamp
from tracker.tickets.links import Mention, Reading, link
from tracker.tickets.model import Problem, Spec, Status, Ticket, Unreadable
from tracker.tickets.words import squash

_Content = Callable[[str], bytes]


class Parser:
    document = staticmethod(Document.decode)

    def __init__(
        self, roots: tuple[str, ...], words: Mapping[str, Status], cache: Path, rules: object
    ) -> None:
        """The cache holds only while `rules` stay the same."""
        self.team_words = {squash(word) or word: status for word, status in words.items()}
        self._roots, self._cache, self._rules = roots, cache, rules
        self._readings: dict[str, tuple[Stamp, Place, Reading]] | None = None

    def read(self, path: str, data: bytes) -> Reading:
        known = (self._readings or {}).get(path)
        place = known[1] if known else layout.arrange([path], self._roots)[0].get(path)
        return reader.read(data, path, place or Place(path.partition("/")[0], ""), self.team_words)

    def read_all(
        self, stamps: dict[str, Stamp], content: _Content
    ) -> tuple[list[Ticket], list[Spec], list[Problem]]:
        places, specs = layout.arrange(stamps, self._roots)
        known = self._readings if self._readings is not None else self._recall_readings()
        readings = {}
        for path in sorted(places, key=natural):
            stamp, place, entry = stamps[path], places[path], known.get(path)
            fresh = stamp and entry and entry[:2] == (stamp, place)
            reading = entry[2] if entry and fresh else self._parse(path, place, content)
            readings[path] = stamp, place, reading
        if self._readings is None and readings != known:
            rows = {path: (s, tuple(p), _flatten(r)) for path, (s, p, r) in readings.items()}
            disk.remember(self._cache, [self._rules, rows])
        self._readings = readings
        tickets, problems = link(reading for _, _, reading in readings.values())
        used = {ticket.spec for ticket in tickets}
        specs = [
            spec
            for spec in sorted(specs, key=lambda spec: (natural(spec.name), spec.file is not None))
            if spec.name in used
            or spec.file
            or any(problem.path.startswith(spec.folder + "/") for problem in problems)
        ]
        return tickets, specs, problems

    def _parse(self, path: str, place: Place, content: _Content) -> Reading:
        try:
            return reader.read(content(path), path, place, self.team_words)
        except Unreadable as error:
            return Reading(None, (Problem(error.code, "error", path, error.line, error.message),))

    def _recall_readings(self) -> dict[str, tuple[Stamp, Place, Reading]]:
        rules, rows = disk.recall(self._cache) or (None, {})
        kept: dict[str, Any] = rows if rules == self._rules else {}
        return {path: (s, Place._make(p), _unflatten(*r)) for path, (s, p, r) in kept.items()}


def _unflatten(ticket: Any, problems: Any, mentions: Any) -> Reading:
    found = tuple(map(Problem._make, problems)), tuple(map(Mention._make, mentions))
    return Reading(ticket and Ticket._make(ticket), *found)


def _flatten(reading: Reading) -> Any:
    ticket, problems, mentions = reading
    return ticket and tuple(ticket), list(map(tuple, problems)), list(map(tuple, mentions))
