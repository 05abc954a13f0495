"""Which ticket a commit's id means now. `mv` says so in the ledger. Other renames are worked out.

A wrong guess would call a ticket done, so one is made only where it is the only one that fits.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache, cached_property, partial

from tracker.errors import TrackerError
from tracker.git import history
from tracker.git.history import Commit
from tracker.git.repository import Repository
from tracker.ledger.contents import Contents
from tracker.merges import messages
from tracker.merges.commit_range import RangeLog
from tracker.tickets import wording
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Ticket
from tracker.tickets.source import source_of
from tracker.tickets.store import Store
from tracker.tickets.words import squash
from tracker.workflow.task import is_for_a_spec

_ALIKE = 0.8


class Renames:
    def __init__(
        self,
        repository: Repository,
        store: Store,
        catalog: Catalog,
        ledger: Contents,
        log: RangeLog,
    ) -> None:
        self._repository = repository
        self._store = store
        self._catalog = catalog
        self._ledger = ledger
        self._log = log
        self._moves = [(r.ticket, *it) for r in ledger.records.values() for it in r.former]
        self._old: dict[tuple[str, str], str] = {}
        self._wording = cache(self._wording_of)
        self._file_at = cache(repository.file_at)

    def now(self, id_: str, commit: str) -> str:
        """The id that a commit's ticket has now.

        An id that was given up may be another ticket's in later commits.
        """
        is_before = partial(history.is_ancestor, self._repository, commit)
        moves = [(tip, new) for new, old, tip, _ in self._moves if old == id_ and is_before(tip)]
        new = id_
        if moves:
            _, new = min(moves, key=lambda it: history.count(self._repository, it[0], commit))
        new = self._by_hand.get(new, new)
        self._old[new, commit] = id_
        return new

    def then(self, id_: str, commit: str) -> str:
        return self._old.get((id_, commit), id_)

    def merged_in(self, commit: str) -> Iterator[str]:
        """The moved tickets that this commit brought in.

        A merge by hand may have named only the ticket's branch.
        """
        for new, old, _, landing in self._moves:
            if landing == commit:
                self._old[new, commit] = old
                yield new

    @cached_property
    def _by_hand(self) -> dict[str, str]:
        commits = map(self._log.commits.__getitem__, self._log.via)
        landings = {messages.landed_by(commit.message) or "": commit for commit in commits}
        moved = {old: new for new, old, _, _ in self._moves}
        gone = {moved.get(id_, id_): commit for id_, commit in landings.items() if "/" in id_}
        gone = {id_: commit for id_, commit in gone.items() if not is_for_a_spec(id_)}
        gone = {id_: commit for id_, commit in gone.items() if id_ not in self._catalog.tickets}
        gone = {id_: commit for id_, commit in gone.items() if not self._ledger.record(id_).spent}
        if not gone:
            return {}
        # One that has been worked on under its own name is not taken for another.
        new = [
            t
            for t in self._catalog.tickets.values()
            if t.id not in landings and not self._has_landed(t)
        ]
        candidates = {
            id_: [t.id for t in new if self._was_renamed_from(t, id_, c)] for id_, c in gone.items()
        }
        return {id_: some[0] for id_, some in candidates.items() if len(some) == 1}

    def _has_landed(self, ticket: Ticket) -> bool:
        return any(a.ending.verdict == "accepted" for a in self._ledger.record(ticket.id).attempts)

    def _was_renamed_from(self, ticket: Ticket, id_: str, landing: Commit) -> bool:
        """Whether `ticket` is the one that landed as `id_`, and was then renamed by hand.

        It has the same wording, or the same title and similar wording, and did not exist then.
        """
        source = source_of(self._store, self._catalog, ticket)
        has_title = _bare(ticket.title[:100]) == _bare(landing.subject.removeprefix(f"{id_}: "))
        if source.is_known_by_title:
            fits = has_title and id_.startswith(f"{ticket.spec}/") and self._is_same(ticket, id_)
        else:
            fits = self._is_same(ticket, id_) or (
                has_title and self._is_alike(ticket, id_, landing)
            )
        if not fits:
            return False
        then = self._file_at(landing.sha, ticket.path)
        return source.may_be_renamed_since(then, self._wording(ticket.id))

    def _is_same(self, ticket: Ticket, id_: str) -> bool:
        lines = self._wording(ticket.id)
        given = (attempt.wording for attempt in self._ledger.record(id_).attempts)
        return bool(lines) and wording.checksum(lines) in given

    def _is_alike(self, ticket: Ticket, id_: str, landing: Commit) -> bool:
        lines = self._wording(ticket.id)
        for path in history.changed_paths(self._repository, f"{landing.sha}^", landing.sha):
            data = self._file_at(landing.sha, path) if path.endswith(".md") else None
            old = self._store.read(path, data).ticket if data else None
            if old and old.id == id_:
                was, now = (" ".join(it).split()[:2000] for it in (wording.lines(data), lines))
                return SequenceMatcher(None, was, now, autojunk=False).ratio() >= _ALIKE
        return False

    def _wording_of(self, id_: str) -> list[str]:
        ticket = self._catalog.tickets[id_]
        try:
            data = self._store.data(ticket.path)
        except TrackerError:
            return []
        return source_of(self._store, self._catalog, ticket).wording(data)


def _bare(title: str) -> str:
    return squash(re.sub(r"^\W*(?:[A-Za-z]+ )?\d[\d.]*\W+", "", title))
