"""Merging one file under the ticket roots, for the merge driver and for landings alike."""

from tracker.git.merge_tree import merge_text
from tracker.tickets.catalog import Catalog
from tracker.tickets.file_source import FileSource, OneTicket, WholePlan
from tracker.tickets.store import Store


def merge_versions(
    source: FileSource, base: bytes, ours: bytes, theirs: bytes
) -> tuple[bytes, bool]:
    """The merged file, and whether it is clean. What is no readable ticket merges as text."""
    return source.merge(base, ours, theirs, merge_text) or merge_file(base, ours, theirs)


def merge_ticket(
    store: Store, path: str, base: bytes, ours: bytes, theirs: bytes, *, is_plan: bool = False
) -> tuple[bytes, bool]:
    """Call `merge_versions` without a catalog."""
    source = (WholePlan if is_plan else OneTicket)(store, Catalog([], [], []), path)
    return merge_versions(source, base, ours, theirs)


def merge_file(base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, bool]:
    """Merge any file as text. A binary one is clean only if the sides did not both change it."""
    if b"\0" in base + ours + theirs:
        return (theirs, True) if ours == base else (ours, theirs in (base, ours))
    # Latin-1 carries any bytes through a merge of lines unchanged.
    text, clean = merge_text(*(data.decode("latin-1") for data in (base, ours, theirs)))
    return text.encode("latin-1"), clean
