"""Changes to ticket files. Each holds the lock, and changes only the bytes that it must."""

from tracker.edits.blocking import block, unblock
from tracker.edits.creating import Created, new
from tracker.edits.editing import Edited, edit, note, revise, reword, set_fields
from tracker.edits.starter_files import Initialized, copy_sample, init

__all__ = [
    "Created", "Edited", "Initialized", "block", "copy_sample", "edit", "init", "new", "note",
    "revise", "reword", "set_fields", "unblock",
]  # fmt: skip
