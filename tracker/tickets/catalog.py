"""Every ticket and spec of a checkout at one moment, and finding one by what a person typed."""

import re
import shlex
import zlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from tracker.errors import TrackerError, suggest
from tracker.tickets.dialects import DIALECTS
from tracker.tickets.model import FINISHED, Problem, Spec, Status, Ticket

if TYPE_CHECKING:
    from tracker.tickets.index import Index


def natural(text: str) -> str:
    """A sort key that puts `9` before `10`."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), text)


class BrokenTicket(TrackerError):
    """A name means a file that cannot be read."""

    def __init__(self, problem: Problem) -> None:
        hint = f"Mend it: `tracker edit {shlex.quote(problem.path)}`."
        super().__init__(problem.code, str(problem), hint)
        self.path = problem.path


class Owners:
    """Finds the ticket that a problem is in: that of its file, or the task around its line."""

    def __init__(self, tickets: Iterable[Ticket]) -> None:
        self._in: dict[str, list[Ticket]] = {}
        for ticket in tickets:
            self._in.setdefault(ticket.path, []).append(ticket)

    def of(self, problem: Problem) -> Ticket | None:
        tickets = self._in.get(problem.path, [])
        at = bisect_right(tickets, problem.line, key=lambda ticket: ticket.line or 0)
        return tickets[at - 1] if at else None


class Catalog:
    def __init__(self, tickets: list[Ticket], specs: list[Spec], problems: list[Problem]) -> None:
        self.tickets = {ticket.id: ticket for ticket in tickets}
        self.specs = {spec.name: spec for spec in specs}
        self.problems = problems
        self._folders = specs
        self._words: dict[tuple[str, str, Status], str] = {}

    @cached_property
    def version(self) -> tuple[int, int]:
        """Differs if any ticket's id or file does."""
        versions = hash(tuple([ticket.version for ticket in self.tickets.values()]))
        return versions, zlib.crc32("\0".join(self.tickets).encode(errors="replace"))

    @cached_property
    def by_path(self) -> dict[str, Ticket]:
        """The tickets that have a file of their own."""
        return {ticket.path: ticket for ticket in self.tickets.values() if not ticket.line}

    @cached_property
    def plans(self) -> set[str]:
        return {spec.folder for spec in self._folders if spec.plan}

    @cached_property
    def paths(self) -> set[str]:
        return self.by_path.keys() | self.plans

    @cached_property
    def manual(self) -> list[str]:
        return [id_ for id_, ticket in self.tickets.items() if ticket.nature == "manual"]

    @cached_property
    def owners(self) -> Owners:
        return Owners(self.tickets.values())

    @cached_property
    def live(self) -> dict[str, Spec]:
        """The specs that are not archived."""
        return {name: spec for name, spec in self.specs.items() if not spec.is_archived}

    @property
    def unasked(self) -> list[str]:
        """The specs that may be started without being named.

        superpowers never ticks its plans, so one that was finished long ago looks open.
        """
        return [name for name, spec in self.live.items() if spec.plan != "superpowers"]

    @cached_property
    def index(self) -> "Index":
        from tracker.tickets.index import Index

        return Index(self.tickets)

    def of(self, spec: str | None) -> list[Ticket]:
        wanted = self.live.keys() if spec is None else {spec}
        if self.specs.keys() == wanted:
            return list(self.tickets.values())
        return [ticket for ticket in self.tickets.values() if ticket.spec in wanted]

    def sequences(self) -> list[list[Ticket]]:
        """The tickets of each spec in which a ticket may wait for those written before it."""
        return [
            self.of(spec.name) for spec in self.specs.values() if spec.plan or spec.is_a_sequence
        ]

    def problems_of(self, spec: str | None) -> list[Problem]:
        return [p for p in self.problems if spec in (None, self.spec_of(p))]

    def spec_of(self, problem: Problem) -> str | None:
        owner = self.owners.of(problem) if problem.path in self.plans else None
        return owner.spec if owner else self.spec_at(problem.path)

    def spec_at(self, path: str) -> str | None:
        """The spec whose folder holds a path."""
        around = [spec for spec in self._folders if f"{path}/".startswith(f"{spec.folder}/")]
        around += [spec for spec in self._folders if spec.folder == f"{path}/tasks.md"]
        if not around:
            return None
        return max(around, key=lambda spec: (len(spec.folder), spec.tag == "master")).name

    def ticket(self, name: str, path: str | None = None, *, is_open: bool = False) -> Ticket:
        """The ticket with this id or shorthand, or at `path`: the name read as a path.

        With `is_open`, a spec whose files all say that it is finished gives way to any other.
        """
        if found := self.tickets.get(name) or self.by_path.get(path or name):
            return found
        spec, _, key = name.rpartition("/")
        specs = [spec if spec in self.specs else spec.lstrip(".")] if spec else list(self.specs)
        key = key.removeprefix("#").removesuffix(".md")
        ids = [id_ for spec in specs for id_ in self.index.named(spec, key)]
        # `03` may be short for a key in one spec and all of a key in another: that is ambiguous.
        own = {id_: (self.tickets[id_].key, *self.tickets[id_].aliases) for id_ in ids}
        whole = [id_ for id_ in ids if key.casefold() in map(str.casefold, own[id_])]
        ids = whole if whole and not key.isdigit() else ids
        ids = ids or [id_ for spec in specs for id_ in self.index.titled(spec, key)]
        if is_open and ids[1:]:
            going = {it.spec for it in self.tickets.values() if it.status not in FINISHED}
            ids = [id_ for id_ in ids if self.tickets[id_].spec in going] or ids
        if len(ids) == 1:
            return self.tickets[ids[0]]
        if ids:
            message = f"`{name}` is ambiguous: {', '.join(ids)}"
            raise TrackerError("ambiguous-ticket", message, "Give the whole id.")
        starts = re.compile(
            rf"(?:^|/)0*{re.escape(key.lstrip('0'))}(?![^\W_])[^/]*$", re.IGNORECASE
        )
        for problem in (p for p in self.problems if not self.owners.of(p)):
            named = key and self.spec_at(problem.path) in specs and starts.search(problem.path)
            if named or problem.path in (name, path):
                raise BrokenTicket(problem)
        known = self.tickets if spec else {t.key: t for t in self.tickets.values()}
        hint = suggest(name, known, "See `tracker list --all`.")
        raise TrackerError("unknown-ticket", f"no ticket matches `{name}`", hint)

    def spec(self, name: str, path: str | None = None) -> Spec:
        """The spec with this name, or around `path`."""
        found = self.specs.get(name) or self.specs.get(name.strip("./"))
        if found := found or self.specs.get(self.spec_at(path or name) or ""):
            return found
        hint = suggest(name, self.specs, "See `tracker specs`.")
        if name.endswith((".md", ".json")):
            hint = f"A plan must exist, and have tasks such as `- [ ] Title`. {hint}"
        raise TrackerError("unknown-spec", f"no spec matches `{name}`", hint)

    def target(self, name: str, path: str, *, is_open: bool = False) -> Ticket | Spec:
        """The spec or the ticket with this name, or at `path`: the name read as a path."""
        for spec in self.specs.values():
            is_its_path = path in (spec.folder, spec.file) and not spec.plan
            if is_its_path or name.strip("./") == spec.name:
                return spec
        if {path, f"{path}/tasks.md"} & self.plans:
            return self.spec(name, path)
        return self.ticket(name, path, is_open=is_open)

    def word_for(self, ticket: Ticket, status: Status) -> str:
        """How a ticket's file should say a status: in its format's word, or its neighbours'."""
        key = ticket.spec, ticket.dialect, status
        dialect = DIALECTS[ticket.dialect]
        spec = self.specs.get(ticket.spec)
        if spec and spec.words and status in spec.words:
            return spec.words[status]
        if ticket.dialect == "tracker" and ticket.raw_status in (None, ticket.status):
            return status
        if key not in self._words:
            fixed = dialect.words.get(status)
            if ticket.dialect == "bmad" and (ticket.raw_status or "").islower():
                fixed = {"not-started": "ready-for-dev"}.get(status, fixed and fixed.lower())
            usual = None if fixed and dialect.foreign else self._usual_word(*key)
            self._words[key] = usual or fixed or status
        return self._words[key]

    def _usual_word(self, spec: str, dialect: str, status: Status) -> str | None:
        from tracker.tickets.words import is_for_human, status_of, word_of

        said = Counter(
            ticket.raw_status
            for ticket in self.of(spec)
            if (ticket.dialect, ticket.status) == (dialect, status)
        )
        votes: Counter[str] = Counter()
        for raw, count in said.items():
            if raw and status_of(raw, {}) == status and not is_for_human(raw):
                votes[word_of(raw)] += count
        return votes.most_common(1)[0][0] if votes else None
