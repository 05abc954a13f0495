"""Putting right the statuses that git's merge by names and lines has got wrong.

A ticket may have been renamed, renumbered or rewritten since its landing closed its file.
"""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from tracker.checks import wording
from tracker.git import history
from tracker.landing.ticket_files import TicketFiles
from tracker.tickets import fingerprint
from tracker.tickets.file_source import TicketVersion, file_source
from tracker.tickets.model import Status, Unreadable


@dataclass(frozen=True)
class Statuses:
    """What a merge of an integration branch, which is at `tip`, may say of tickets."""

    tip: str
    # The tickets whose work is there, each with the commit that brought it.
    merged: Mapping[str, str]
    # The ids that a landing closed, and that its ticket no longer has.
    misnamed: Collection[str]
    # The tickets whose files would be wrong to say complete.
    overruled: Collection[str]

    def mended(
        self, files: TicketFiles, base: str, before: str, tree: str, commits: Collection[str] | None
    ) -> str:
        """The tree that follows `before`, in which only the right tickets have been closed.

        It closes the tickets that these commits brought, or with None all that are `merged`.
        """
        for path, _ in [*files.repository.database.changes(before, tree)]:
            if files.store.may_hold_tickets(path):
                tree = self._without_mistakes(files, base, before, tree, path)
        due = (id_ for id_, commit in self.merged.items() if commits is None or commit in commits)
        tree = _with_status(files, tree, due, "complete")
        return _with_status(files, tree, self.overruled, "not-started") if commits is None else tree

    def _without_mistakes(
        self, files: TicketFiles, base: str, before: str, tree: str, path: str
    ) -> str:
        repository, source = files.repository, file_source(files.store, files.catalog, path)
        old, data = repository.read(before, path), repository.read(tree, path)
        was = {it.id: it for it in source.tickets_in(old)}
        if data is None and any(id_ in self.overruled for id_ in was):
            # A landing that brought its own copy of the file has been reverted.
            data = old
        for now in source.tickets_in(data):
            if (
                now.status != "complete"
                or now.id in self.merged
                or (old and self._is_built(files, now))
            ):
                continue
            is_misnamed, ticket = now.id in self.misnamed, files.catalog.tickets.get(now.id)
            if not old:
                # A landing may have brought its own copy of a file that the base has removed since.
                if is_misnamed and history.log(
                    repository, base, None, "-1", *history.touching([path])
                ):
                    data = None
                continue
            was_open = now.id in was and was[now.id].status != "complete"
            if (
                data
                and was_open
                and (is_misnamed or not self._is_closed_at_the_tip(files, path, now))
            ):
                is_here = ticket and ticket.path == path
                data = files.source(ticket).with_status_of(old, data) if ticket and is_here else old
        return repository.write(tree, {path: data}) if data != repository.read(tree, path) else tree

    def _is_built(self, files: TicketFiles, ticket: TicketVersion) -> bool:
        """It may have another name in the checkout alone."""
        text, tickets = (
            fingerprint.of(ticket.wording),
            map(files.catalog.tickets.__getitem__, self.merged),
        )
        now = (wording.fingerprint_of(files.project, files.catalog, it) for it in tickets)
        return ticket.id in self.misnamed and any(fingerprint.is_alike(text, it) for it in now)

    def _is_closed_at_the_tip(self, files: TicketFiles, path: str, ticket: TicketVersion) -> bool:
        """Whether a person has closed it on the integration branch."""
        data = files.repository.read(files.repository.database.tree_of(self.tip), path)
        there = file_source(files.store, files.catalog, path).tickets_in(data)
        return any(it.id == ticket.id and it.status == "complete" for it in there)


def _with_status(files: TicketFiles, tree: str, ids: Iterable[str], status: Status) -> str:
    repository = files.repository
    for ticket in filter(None, map(files.catalog.tickets.get, ids)):
        source, data = files.source(ticket), repository.read(tree, ticket.path)
        was = source.status(data)
        if (
            not data
            or was in (None, "deferred", "skipped")
            or (was == "complete") == (status == "complete")
        ):
            continue
        # If tickets were renumbered in the checkout alone, the commit has another one here.
        now = wording.fingerprint_of(files.project, files.catalog, ticket)
        if fingerprint.is_alike(now, fingerprint.of(source.wording(data))):
            with suppress(Unreadable):
                tree = repository.write(tree, {ticket.path: source.with_status(data, status)})
    return tree
