"""All the names that a ticket goes by: its key, path, number, alias, slug and title."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from urllib.parse import unquote

from tracker.tickets.layout import stem
from tracker.tickets.model import Ticket
from tracker.tickets.words import squash

_NUMBERED = re.compile(r"(\d+(?:\.\d+)*[a-z]?)(?:[-_ .]+(.*))?", re.IGNORECASE)
_PREFIXED = re.compile(r"([a-z]+(?:-[a-z]+)*)-?(\d+(?:\.\d+)*[a-z]?)", re.IGNORECASE)
# A heading may open with a number or an alias: `T3 — Export`, `[KB-S2] Reader`, `Issue 4: Sync`.
_HEADING = re.compile(
    r"\[?(?:(?i:issue|ticket|task|slice) )?#?"
    r"((?:[A-Za-z]+(?:-[A-Za-z]+)*-?(?:\d+-)*)?\d+(?:\.\d+)*[a-z]?)"
    r"(?:\]|\s*[—–:：·]+|\s+-|\.|(?=\s))\s*(.+)"
)
# A ticket of another spec, with no slash: `billing 03`, `billing#3`, `billing issue 03`.
_QUALIFIED = re.compile(r"(\S+?)(?:-|\s*#|\s+(?:(?:issue|ticket)\s+#?)?)(\d+[a-z]?)", re.IGNORECASE)
# Before a number, these mean no more than the number does.
_PLAIN_PREFIXES = ("task", "t", "ticket", "issue")
_Names = dict[tuple[str, str], list[str]]


def _fold(name: str) -> str:
    """One spelling for `03` and `3`, and for `BACK-7.01` and `back-7.1`."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", unicodedata.normalize("NFKC", name).casefold())


class Index:
    """Finds tickets by key, number, alias or title.

    Tables are built on first use, since most blockers are exact keys and need none.
    """

    def __init__(self, tickets: Mapping[str, Ticket]) -> None:
        self.tickets = tickets

    def prepare(self) -> None:
        """Build every table now."""
        for table in ("specs", "numbers", "_urls", "_paths", "_openings", "_titles"):
            getattr(self, table)

    def named(self, spec: str, name: str) -> list[str]:
        """The tickets of a spec that go by a name. A surer kind of name hides a weaker one."""
        exact = f"{spec}/{name}"
        if exact in self.tickets and not self.tickets[exact].aliases:
            return [exact]
        folded = _fold(name)
        keys, numbers, aliases = self._names
        found = keys.get((spec, folded)) or numbers.get((spec, folded))
        found = found or aliases.get((spec, folded.replace("-", "")))
        older = None if found else _PREFIXED.fullmatch(folded)
        if older and older[1] in _PLAIN_PREFIXES:
            found = numbers.get((spec, older[2]))
        found = found or self._openings.get((spec, name.casefold()))
        live = [id_ for id_ in found or () if self.tickets[id_].shelf != "skipped"]
        return live or list(found or ())

    def titled(self, spec: str, title: str) -> list[str]:
        return list(self._titles.get((spec, squash(title)), ()))

    def at(self, path: str) -> list[str]:
        id_ = self._paths.get(posixpath.normpath(path))
        return [id_] if id_ else []

    def at_url(self, url: str) -> list[str]:
        return list(self._urls.get(url.partition("#")[0].rstrip("/").casefold(), ()))

    @cached_property
    def specs(self) -> set[str]:
        return {ticket.spec for ticket in self.tickets.values()}

    @cached_property
    def numbers(self) -> dict[str, set[str]]:
        numbers = defaultdict(set)
        for spec, number in self._names[1]:
            numbers[spec].add(number)
        return numbers

    @cached_property
    def _urls(self) -> dict[str, list[str]]:
        urls = defaultdict(list)
        for ticket in self.tickets.values():
            for url in ticket.values("url"):
                urls[url.rstrip("/").casefold()].append(ticket.id)
        return urls

    @cached_property
    def _paths(self) -> dict[str, str]:
        return {ticket.path: ticket.id for ticket in self.tickets.values() if not ticket.line}

    @cached_property
    def _names(self) -> tuple[_Names, _Names, _Names]:
        keys: _Names = defaultdict(list)
        numbers: _Names = defaultdict(list)
        aliases: _Names = defaultdict(list)
        for ticket in self.tickets.values():
            names = {_fold(n) for n in (ticket.key, *ticket.aliases)}
            if ticket.line:
                # A task's key is made from its title, so a number in it means nothing.
                for name in names:
                    keys[ticket.spec, name].append(ticket.id)
                if count := re.search(r"\d[\d.]*$", _fold("".join(ticket.aliases[:1]))):
                    numbers[ticket.spec, count[0]].append(ticket.id)
                continue
            heading = _HEADING.match(ticket.title)
            nicknames = {_fold(heading[1])} if heading else set()
            counts = set()
            for name in names:
                if numbered := _NUMBERED.fullmatch(name):
                    counts.add(numbered[1])
                elif prefixed := _PREFIXED.match(name):
                    nicknames.add(prefixed[0])
                    counts |= {prefixed[2]} if prefixed[1] != "draft" else set()
            for table, words in (
                (keys, names | {_fold(stem(ticket.path))}),
                (numbers, counts),
                (aliases, {name.replace("-", "") for name in nicknames}),
            ):
                for word in words:
                    table[ticket.spec, word].append(ticket.id)
        return keys, numbers, aliases

    @cached_property
    def _openings(self) -> _Names:
        """A number of several parts, as `M7-03` opens `M7-03-pity`."""
        openings: _Names = defaultdict(list)
        for ticket in self.tickets.values():
            if opening := re.match(r"(?:[a-z]+-)*\w*\d\w*(?:-\d+)*(?=-)", ticket.key.casefold()):
                openings[ticket.spec, opening[0]].append(ticket.id)
        return openings

    @cached_property
    def _titles(self) -> _Names:
        titles: _Names = defaultdict(list)
        for ticket in self.tickets.values():
            heading = _HEADING.match(ticket.title)
            numbered = _NUMBERED.fullmatch(ticket.key)
            bare = heading[2] if heading else ticket.title
            forms = (ticket.title, bare, *((numbered[2], numbered[1] + bare) if numbered else ()))
            for form in {squash(form) for form in forms if form} - {""}:
                if not form.isdigit():
                    titles[ticket.spec, form].append(ticket.id)
        return titles


class Viewpoint:
    """The index as seen from one ticket's file."""

    def __init__(self, index: Index, ticket: Ticket) -> None:
        self._index = index
        self._ticket = ticket

    def by_name(self, name: str) -> list[str]:
        index = self._index
        spec = self._ticket.spec
        if name.startswith(("http://", "https://")):
            return index.at_url(name)
        if "/" in name or name.endswith(".md") or ".md#" in name:
            # Several paths together are no path, though the last might pass for it.
            if re.search(r"\.md\b.*\.md\b", name, re.DOTALL):
                return []
            return [name] if name in index.tickets else self._by_path(name)
        if found := index.named(spec, name) or self._in_shared_numbering(name):
            return found
        qualified = _QUALIFIED.fullmatch(name)
        return index.named(qualified[1], qualified[2]) if qualified else []

    def by_title(self, title: str) -> list[str]:
        found = self._index.titled(self._ticket.spec, title)
        return [id_ for id_ in found if id_ != self._ticket.id]

    def by_range(self, first: str, last: str) -> list[str]:
        """Every ticket from one to the other. Both ends must exist; gaps are allowed."""
        low, high = (re.fullmatch(r"(\D*)(\d{1,6})", end) for end in (first, last))
        if not (low and high and int(low[2]) < int(high[2])):
            return []
        numbers = range(int(low[2]), int(high[2]) + 1)
        if not (self.by_name(first) and self.by_name(f"{low[1]}{numbers[-1]}")):
            return []
        return [id_ for number in numbers for id_ in self.by_name(f"{low[1]}{number}")]

    def _at(self, path: str) -> list[str]:
        folder = posixpath.dirname(self._ticket.path)
        return self._index.at(f"{folder}/{path}") or self._index.at(path.lstrip("/"))

    def _by_path(self, name: str) -> list[str]:
        index = self._index
        path = unquote(re.sub(r"(?<=\.md)(?:#|\s+\").*", "", name))
        if re.search(r"\s", path) and not re.fullmatch(r"(?:\S*/)?[^/\n,;]*\.md", path):
            return self._at(path)
        path = path if path.endswith(".md") else path + ".md"
        if found := self._at(path):
            return found
        *folders, _ = path.split("/")
        specs = [part for part in folders if part in index.specs]
        if not specs and not set(folders) <= {".", "..", "issues", "done", "tickets", "tasks"}:
            return []
        spec = specs[-1] if specs else self._ticket.spec
        # Tickets get renumbered, and links to them keep the slug.
        numbered = _NUMBERED.fullmatch(stem(path))
        return index.named(spec, stem(path)) or index.titled(spec, (numbered and numbered[2]) or "")

    def _in_shared_numbering(self, name: str) -> list[str]:
        """Where specs count on from one another, a number is known across the repository."""
        index = self._index
        numbered = _NUMBERED.fullmatch(name)
        if not numbered or len(index.specs) == 1 or " " in name:
            return []
        own = index.numbers[self._ticket.spec]
        owners = [spec for spec in index.specs if _fold(numbered[1]) in index.numbers[spec]]
        if len(owners) != 1 or len(own) < 2 or own & index.numbers[owners[0]]:
            return []
        return index.named(owners[0], name)
