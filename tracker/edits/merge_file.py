"""Merging one file under the ticket roots, for the merge driver and for landings alike."""

from tracker.git.merge_tree import merge_text
from tracker.tickets.file_source import FileSource


def merge_versions(
    source: FileSource, base: bytes, ours: bytes, theirs: bytes
) -> tuple[bytes, bool]:
    """The merged file, and whether it is clean. What is no readable ticket merges as text."""
    return source.merge(base, ours, theirs, merge_text) or merge_file(base, ours, theirs)


def merge_file(base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, bool]:
    """Merge any file as text. A binary one is clean only if the sides did not both change it."""
    if b"\0" in base + ours + theirs:
        return (theirs, True) if ours == base else (ours, theirs in (base, ours))
    # Latin-1 carries any bytes through a merge of lines unchanged.
    text, clean = merge_text(*(data.decode("latin-1") for data in (base, ours, theirs)))
    return text.encode("latin-1"), clean
