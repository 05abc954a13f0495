"""Reading all of a checkout's files, and each again only once it has changed."""

import zlib
from collections import ChainMap
from collections.abc import Callable, Collection, Container, Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from tracker.system import disk
from tracker.tickets import backlog_settings, layout, reader
from tracker.tickets.catalog import natural
from tracker.tickets.dialects import ROOTS
from tracker.tickets.document import Document
from tracker.tickets.layout import Place, Stamp
from tracker.tickets.links import Mention, Reading, link
from tracker.tickets.methods import bmad
from tracker.tickets.methods.method import METHODS
from tracker.tickets.methods.places import method_at, tasks_among
from tracker.tickets.model import Problem, ReadingRules, Spec, Ticket, Unreadable
from tracker.tickets.plans import finding
from tracker.tickets.plans import reading as plan_reading
from tracker.tickets.plans.places import format_at
from tracker.tickets.plans.plan import Plan
from tracker.tickets.words import squash

# What is read of a file that is to be read again, as a plan.
_SEVERAL = Reading(None, (Problem("several-tasks", "warning", "", 1, ""),))
_Content = Callable[[str], bytes]


class CatalogParser:
    document = staticmethod(Document.decode)

    def __init__(
        self, rules: ReadingRules, cache: Path | None, earlier_names: Mapping[str, str]
    ) -> None:
        """The cache holds only while `rules` stay the same."""
        self._tools_words = {
            root: backlog_settings.statuses(it) for root, it in rules.settings.items()
        }
        words = ChainMap(dict(rules.team_words), *self._tools_words.values())
        words.maps += [bmad.WORDS] if "bmad" in map(method_at, rules.roots) else []
        self.team_words = {squash(word) or word: status for word, status in words.items()}
        self._roots = tuple(rules.roots)
        self._cache, self._earlier_names = cache, earlier_names
        self._rules = list(rules)
        self._readings: dict[str, tuple[Stamp, Place, Reading]] | None = None
        # For each plan: what its last reading depended on, and that reading.
        self._plans: dict[str, tuple[object, tuple[list[Spec], list[Reading]]]] = {}

    def read(self, path: str, data: bytes, beside: Iterable[str]) -> Reading:
        """The files `beside` it show whether it is a tool's task."""
        known = (self._readings or {}).get(path)
        place = known[1] if known else self._arrange([path, *beside])[0].get(path)
        return reader.read(data, path, place or Place(path.partition("/")[0], ""), self.team_words)

    def read_all(
        self, stamps: dict[str, Stamp], content: _Content, plans: Mapping[str, bool]
    ) -> tuple[list[Ticket], list[Spec], list[Problem]]:
        """Read and link every file.

        `plans` has the files that are known to be plans, and whether each was named.
        """
        places, specs = self._arrange(stamps.keys() - plans)
        known = self._readings if self._readings is not None else self._recall_readings()
        readings = {}
        for path in sorted(places, key=natural):
            stamp = stamps[path]
            place = places[path]
            entry = known.get(path)
            fresh = stamp and entry and entry[:2] == (stamp, place)
            reading = entry[2] if entry and fresh else self._parse(path, place, content)
            readings[path] = stamp, place, reading
        if self._cache and self._readings is None and readings != known:
            rows = {path: (s, tuple(p), _flatten(r)) for path, (s, p, r) in readings.items()}
            disk.remember(self._cache, [self._rules, rows])
        self._readings = readings
        own = {path: reading for path, (_, _, reading) in readings.items()}
        if several := [path for path, reading in own.items() if reading == _SEVERAL]:
            own = {path: reading for path, reading in own.items() if path not in several}
            plans = {**dict.fromkeys(several, True), **plans}
        methods = {place.root: place.method for place in places.values() if place.method}
        for root, method in methods.items():
            tasks = {path: own[path] for path, place in places.items() if place.root == root}
            own.update(METHODS[method].joined(root, tasks, stamps, partial(_text, content)))
        for root in (root for root in self._roots if root not in ROOTS and root not in methods):
            if in_root := finding.plans_in(root, stamps, own, partial(_format, content)):
                plans = {**dict.fromkeys(in_root, False), **plans}
                own, specs = finding.without_documents(root, in_root, own, specs)
        used = {reading.ticket.spec for reading in own.values() if reading.ticket}
        problems = [problem for reading in own.values() for problem in reading.problems]
        specs = [
            spec
            for spec in sorted(
                specs, key=lambda spec: (natural(spec.name), not spec.is_archived, bool(spec.file))
            )
            if spec.name in used
            or spec.file
            or any(problem.path.startswith(spec.folder + "/") for problem in problems)
        ]
        specs = [*map(self._with_words, specs)]
        found = [*own.values()]
        for path in sorted(plans, key=natural):
            taken = frozenset(spec.name for spec in specs)
            given = stamps.get(path), plans[path], taken, self._earlier_names.get(path)
            if not given[0] or self._plans.get(path, (None,))[0] != given:
                self._plans[path] = given, self.read_plan(path, plans[path], content, taken)
            specs += self._plans[path][1][0]
            found += self._plans[path][1][1]
        tickets, problems = link(found)
        return tickets, specs, problems

    def _arrange(self, paths: Collection[str]) -> tuple[dict[str, Place], list[Spec]]:
        """In a folder that has a tool's tasks, nothing else is a ticket."""
        places: dict[str, Place] = {}
        specs: dict[str, Spec] = {}
        for root, method in ((root, it) for root in self._roots if (it := method_at(root))):
            for path in tasks_among(root, paths):
                spec = METHODS[method].spec_of(root, path)
                places[path], specs[spec.folder] = Place(root, spec.name, None, method), spec
        others = [root for root in self._roots if root not in {it.root for it in places.values()}]
        plain, plain_specs = layout.arrange(paths, others)
        return plain | places, [*plain_specs, *specs.values()]

    def _with_words(self, spec: Spec) -> Spec:
        words = reversed(self._tools_words.get(spec.folder, {}).items())
        own = {self.team_words[squash(word) or word]: word for word, _ in words}
        return spec._replace(words=own) if own else spec

    def read_plan(
        self, path: str, is_named: bool, content: _Content, taken: Container[str]
    ) -> tuple[list[Spec], list[Reading]]:
        try:
            data = content(path)
            plan = Plan.decode(path, data)
        except Unreadable as error:
            return plan_reading.broken(path, error, taken)
        # Design documents lie among these plans, and need no tasks.
        if format_at(path) == "superpowers" and plan.format != "superpowers" and not is_named:
            return [], []
        if format_at(path) and not plan.items:
            message = "this plan has no tasks, such as `- [ ] Title`"
            return [], [Reading(None, (Problem("no-tasks", "warning", path, 1, message),))]
        name = self._earlier_names.get(path, "")
        specs, readings = plan_reading.read(plan, self.team_words, taken, name)
        version = zlib.crc32(data)
        return specs, [_of_version(it, version) for it in readings]

    def _parse(self, path: str, place: Place, content: _Content) -> Reading:
        try:
            data = content(path)
            if not place.method and finding.holds_several(data):
                return _SEVERAL
            return _of_version(reader.read(data, path, place, self.team_words), zlib.crc32(data))
        except Unreadable as error:
            return Reading(None, (Problem(error.code, "error", path, error.line, error.message),))

    def _recall_readings(self) -> dict[str, tuple[Stamp, Place, Reading]]:
        rules, rows = (self._cache and disk.recall(self._cache)) or (None, {})
        kept: dict[str, Any] = rows if rules == self._rules else {}
        return {path: (s, Place._make(p), _unflatten(*r)) for path, (s, p, r) in kept.items()}


def _of_version(reading: Reading, version: int) -> Reading:
    ticket = reading.ticket
    return Reading(ticket._replace(version=version), *reading[1:]) if ticket else reading


def _text(content: _Content, path: str) -> str:
    with suppress(Unreadable):
        return content(path).decode(errors="replace")
    return ""


def _format(content: _Content, path: str) -> str:
    try:
        return Plan.decode(path, content(path)).format
    except Unreadable:
        return "plan"


def _unflatten(ticket: Any, problems: Any, *mentions: Any) -> Reading:
    found = (tuple(map(Mention._make, some)) for some in mentions)
    return Reading(ticket and Ticket._make(ticket), tuple(map(Problem._make, problems)), *found)


def _flatten(reading: Reading) -> Any:
    return reading.ticket and tuple(reading.ticket), *(list(map(tuple, it)) for it in reading[1:])
