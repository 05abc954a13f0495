"""Which arrivals still make their tickets complete, and which files say so wrongly."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from tracker.ledger.contents import Contents
from tracker.merges.arrivals import Arrival
from tracker.merges.landed import Bases, Landed
from tracker.merges.owners import Owners
from tracker.merges.versions import Version, Versions
from tracker.tickets import fingerprint
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Ticket


class Verdicts(NamedTuple):
    catalog: Catalog
    ledger: Contents
    versions: Versions
    bases: Bases

    def on(self, arrivals: Sequence[Arrival]) -> Landed:
        owners, landed = Owners(self.catalog, self.versions, arrivals), Landed.empty()
        misnamed = [it for it in arrivals if owners.of(it) != it.old_name]
        landed.misnamed.update(it.old_name for it in misnamed)
        landed.overruled.update(self._mistakes(misnamed, arrivals, owners))
        own = dict(owners.by_ticket)
        for arrival in (it for it in arrivals if not owners.of(it)):
            # Its ticket has gone, or has been edited since the landing closed its file.
            named = self.catalog.tickets.get(arrival.name)
            is_free = arrival.name not in owners.by_ticket and arrival.name not in landed.overruled
            if is_free and (not named or named.status == "complete"):
                own[arrival.name] = [arrival]
        settled = {record.settled for record in self.ledger.records.values()}
        reverts = {it.undone_in_base for it in misnamed} - {""}
        for id_, some in own.items():
            ticket, last = self.catalog.tickets.get(id_), some[-1]
            is_settled = self.ledger.record(id_).settled == last.id
            mistaken = () if is_settled else reverts
            counting = next((it for it in some if self._counts(it, ticket, mistaken)), None)
            if not counting:
                if ticket and last.id not in settled and self._is_stale(ticket, last):
                    landed.overruled[id_] = last.id
            elif counting.is_on_branch:
                landed.merged[id_] = counting.commit, counting.time, counting.spec, counting.id
            elif counting.in_base and id_ != counting.old_name and not is_settled:
                landed.misfiled[id_] = counting.id
        return landed

    def _counts(self, arrival: Arrival, ticket: Ticket | None, reverts: Collection[str]) -> bool:
        """Once the base has the work and has closed the file, that file decides.

        `reverts` undid the landings of tickets that had moved, and git may have opened this file.
        """
        if arrival.fate != "stands":
            return False
        if not (arrival.in_base and ticket):
            return True
        base, is_checked_out = self.bases.of(arrival.spec)
        status = ticket.status
        if status != "complete" and not is_checked_out:
            committed = self.versions.at(base, ticket.path).get(ticket.id)
            status = (committed and committed.status) or status
        if status == "complete" or not self._was_closed(arrival, ticket, base):
            return True
        return any(self._was_opened_by(it, ticket, base) for it in reverts)

    def _was_opened_by(self, commit: str, ticket: Ticket, base: str) -> bool:
        """Whether the ticket's file is open for no other reason than this commit."""
        is_own = partial(fingerprint.is_alike, self.versions.now(ticket))
        changed = self.versions.changed_by(commit)
        opened = (new for _, old, new in changed if old and old.status == "complete" != new.status)
        if not any(is_own(it.text) for it in opened):
            return False
        later = self.versions.since(commit, base, ticket)
        return all(it.status != "complete" for it in later if is_own(it.text))

    def _was_closed(self, arrival: Arrival, ticket: Ticket, base: str) -> bool:
        """A merge by hand closes no file, and git may take a landing's line to another file."""
        text = self.versions.now(ticket)
        brought = [after for _, _, after in self.versions.changed_by(arrival.in_base)]
        there = self.versions.at(arrival.in_base, ticket.path).get(ticket.id)
        later = self.versions.since(arrival.in_base, base, ticket)
        own = [it for it in (*brought, there, *later) if it and fingerprint.is_alike(it.text, text)]
        if not own:
            # A landing closes a file that git does not track where it lies.
            return arrival.is_landing
        return any(it.status == "complete" for it in own)

    def _is_stale(self, ticket: Ticket, arrival: Arrival) -> bool:
        """Whether git has undone its work, and may have been unable to undo its status too."""
        if arrival.fate != "undone" or not self.bases.head:
            return False
        if ticket.id not in self.versions.at(self.bases.head, ticket.path):
            return True
        if not arrival.in_base:
            return False
        if ticket.id != arrival.old_name or not arrival.undone_in_base:
            return True
        # A file that has said nothing else since the revert is no person's word.
        revert, base = arrival.undone_in_base, self.bases.of(arrival.spec)[0]
        there = self.versions.at(revert, ticket.path).get(ticket.id)
        later = self.versions.since(revert, base, ticket)
        return all(it.status == "complete" for it in (there, *later) if it)

    def _mistakes(
        self, misnamed: Sequence[Arrival], arrivals: Sequence[Arrival], owners: Owners
    ) -> Iterator[tuple[str, str]]:
        """Git merges by name and likeness, so a landing can close another ticket's file."""
        names = {it.old_name for it in misnamed}
        specs = {it.spec for it in misnamed} & self.catalog.specs.keys()
        merges = {it.in_base: it for it in arrivals if it.in_base and it.spec in specs}
        for commit, arrival in merges.items():
            brought = [it for it in arrivals if it.in_base == commit]
            for id_ in self._closed_by_mistake(arrival, brought, names, owners):
                if self.ledger.record(id_).settled != arrival.id:
                    yield id_, arrival.id

    def _closed_by_mistake(
        self, arrival: Arrival, brought: Sequence[Arrival], misnamed: set[str], owners: Owners
    ) -> Iterator[str]:
        for id_, before, after in self.versions.changed_by(arrival.in_base):
            if not before or before.status == "complete" or after.status != "complete":
                continue
            if any(fingerprint.is_alike(before.text, it.text) for it in brought):
                continue
            # A person may have closed it on the branch, if that has had it under this name.
            was_there = not arrival.sign or id_ in self.versions.at(arrival.sign, after.path)
            if id_ in misnamed or not was_there:
                yield from self._unbuilt(arrival.spec, after, owners)

    def _unbuilt(self, spec: str, version: Version, owners: Owners) -> Iterator[str]:
        for ticket in self.catalog.of(spec):
            is_doubtful = ticket.status == "complete" and ticket.id not in owners.by_ticket
            if is_doubtful and fingerprint.is_alike(self.versions.now(ticket), version.text):
                attempts = self.ledger.record(ticket.id).attempts
                built = (it.wording for it in attempts if it.ending.verdict == "accepted")
                if not any(fingerprint.is_alike(it, version.text) for it in built):
                    yield ticket.id
