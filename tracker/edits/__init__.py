"""Changes to ticket files. Each holds the lock, and changes only the bytes that it must."""

from tracker.edits.blocking import block, unblock
from tracker.edits.creating import Created, new
from tracker.edits.edited import Edited
from tracker.edits.editing import edit, note, revise, reword, set_fields

__all__ = [
    "Created", "Edited", "block", "edit", "new", "note",
    "revise", "reword", "set_fields", "unblock",
]  # fmt: skip
