"""Merging one file under the ticket roots, for the merge driver and for landings alike."""

from contextlib import suppress

from tracker.git.merge_tree import merge_text
from tracker.tickets.document import Document
from tracker.tickets.merge_fields import merge
from tracker.tickets.model import Unreadable
from tracker.tickets.plans import merging
from tracker.tickets.plans.plan import Plan
from tracker.tickets.store import Store


def merge_ticket(
    store: Store, path: str, base: bytes, ours: bytes, theirs: bytes, *, is_plan: bool = False
) -> tuple[bytes, bool]:
    """The merged file, and whether it is clean. What is no readable ticket merges as text."""
    if is_plan:
        with suppress(Unreadable):
            was, here, there = (Plan.decode(path, it) for it in (base, ours, theirs))
            text, clean = merging.merge(was, here, there, merge_text)
            return text.encode(), clean
    ticket = store.read(path, ours).ticket
    if ticket and store.read(path, theirs).ticket:
        with suppress(Unreadable):
            old, mine, other = map(Document.decode, (base, ours, theirs))
            text, clean = merge(old, mine, other, ticket.dialect, store.team_words, merge_text)
            if not clean or store.read(path, text.encode()).ticket:
                return text.encode(), clean
    return merge_file(base, ours, theirs)


def merge_file(base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, bool]:
    if b"\0" in base + ours + theirs:
        return (theirs, True) if ours == base else (ours, theirs in (base, ours))
    # Latin-1 carries any bytes through a merge of lines unchanged.
    text, clean = merge_text(*(data.decode("latin-1") for data in (base, ours, theirs)))
    return text.encode("latin-1"), clean
