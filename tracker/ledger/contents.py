"""The ledger's content at one commit, and its files.

format                  the format's version
tickets/xx/<id>.json    a ticket's attempts; xx spreads them, so a commit writes small trees
specs/<spec>.json       a spec's integration branch
"""

import zlib
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TypeVar

from tracker.errors import TrackerError
from tracker.git.names import safe
from tracker.ledger import codec
from tracker.ledger.attempt import Attempt
from tracker.ledger.records import Record, SpecRecord
from tracker.ledger.usage import Usage, total

REF = "refs/tracker/ledger"
FORMAT = 1
_T = TypeVar("_T")


class Contents:
    """Records are decoded on demand: most readers need few of them."""

    def __init__(self, commit: str | None, files: Mapping[str, bytes]) -> None:
        self.commit = commit
        self.files = files
        version = files.get("format", b"").decode(errors="replace").strip()
        if commit and version != str(FORMAT):
            if not version.isdigit():
                raise damaged("its file `format` cannot be read")
            message = f"the ledger has format version {version}, newer than version {FORMAT}"
            raise TrackerError("newer-format", message, "Upgrade tracker.")
        self._records: dict[str, Record] | None = None
        self._decoded: Mapping[bytes, Record] = {}

    @property
    def records(self) -> Mapping[str, Record]:
        if self._records is None:
            self._decoded = {
                data: self._decoded.get(data) or _decode(codec.record, path, data)
                for path, data in self.files.items()
                if path.startswith("tickets/")
            }
            self._records = {record.ticket: record for record in self._decoded.values()}
        return self._records

    def record(self, ticket: str) -> Record:
        path = _ticket_path(ticket)
        data = self.files.get(path)
        if not data:
            return Record(ticket)
        return self._decoded.get(data) or _decode(codec.record, path, data)

    @cached_property
    def flagged(self) -> list[tuple[Record, Attempt]]:
        """Each attempt that has concerns which nobody has accepted."""
        return [
            (record, attempt)
            for _, record in sorted(self.records.items())
            for attempt in record.attempts
            if attempt.concerns and not attempt.concerns_accepted
        ]

    @cached_property
    def on_history(self) -> list[tuple[object, ...]]:
        """All that it says of the commits on branches, as plain values."""
        specs = ((it.spec, it.branch, it.base, it.base_branch, it.caught_up) for it in self.specs)
        said = ((id_, it.spent, it.former, it.merged_by_hand) for id_, it in self.records.items())
        return [*specs, *(row for row in said if row[1] or row[2] or row[3])]

    @property
    def on_landings(self) -> tuple[object, ...]:
        """All that it says of what has landed, as plain values."""
        records = self.records.values()
        landings = [attempt.ending.landing for it in records for attempt in it.attempts]
        return (
            self.on_history,
            [*filter(None, landings)],
            [it.settled for it in records if it.settled],
        )

    def of_spec(self, spec: str) -> dict[str, Record]:
        """The records of a spec's tickets and of its own tasks."""
        return {id_: it for id_, it in self.records.items() if id_.partition("/")[0] == spec}

    def spec(self, name: str) -> SpecRecord | None:
        path = _spec_path(name)
        return _decode(codec.spec, path, self.files[path]) if path in self.files else None

    @property
    def specs(self) -> list[SpecRecord]:
        paths = (path for path in self.files if path.startswith("specs/"))
        return [_decode(codec.spec, path, self.files[path]) for path in paths]

    def usage(self, spec: str) -> Usage:
        """Of its tickets, even those that are gone, and of its explorations and reviews."""
        spent = [record.usage for record in self.of_spec(spec).values()]
        if own := self.spec(spec):
            spent.append(own.usage)
        return total(spent)

    def then(self, commit: str | None, changes: Mapping[str, bytes | None]) -> "Contents":
        """The contents at another commit, given the files that differ there."""
        files = {**self.files, **{path: data for path, data in changes.items() if data}}
        for path in [path for path, data in changes.items() if not data]:
            files.pop(path, None)
        contents = Contents(commit, files)
        contents._decoded = self._decoded
        return contents


def encode(
    entries: Iterable[Record | SpecRecord], mask: Callable[[str], str] = str
) -> dict[str, bytes]:
    """The files that hold these entries."""
    files = {"format": b"%d\n" % FORMAT}
    for entry in entries:
        path = _ticket_path(entry.ticket) if isinstance(entry, Record) else _spec_path(entry.spec)
        files[path] = codec.encode(entry, mask)
    return files


def check(path: str, data: bytes) -> None:
    """Raise unless this could be that file of a ledger. Each is checked as it is first read."""
    if path.startswith("tickets/"):
        _decode(lambda it: codec.check(codec.record(it)), path, data)
    elif path.startswith("specs/"):
        _decode(lambda it: codec.check(codec.spec(it)), path, data)
    elif path == "format":
        _decode(int, path, data)


def is_readable(path: str, data: bytes) -> bool:
    try:
        check(path, data)
    except TrackerError:
        return False
    return True


def _decode(decoder: Callable[[bytes], _T], path: str, data: bytes) -> _T:
    try:
        return decoder(data)
    except (ValueError, TypeError, AttributeError) as error:
        raise damaged(f"its file `{path}` cannot be read") from error


def _ticket_path(ticket: str) -> str:
    spec, _, key = ticket.partition("/")
    return f"tickets/{zlib.crc32(ticket.encode()) % 64:02x}/{safe(spec)}@{safe(key)}.json"


def _spec_path(spec: str) -> str:
    return f"specs/{safe(spec)}.json"


def damaged(how: str) -> TrackerError:
    hint = "Run `tracker clean`, which rebuilds it from what is left. No landing is lost."
    return TrackerError("bad-ledger", f"the ledger is damaged: {how}", hint)
