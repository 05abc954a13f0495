"""`large-file` and `conflict-markers`."""

import re
from collections.abc import Iterator, Sequence

from tracker.checks.diff.change import LARGE, ChangedFile, counted
from tracker.checks.diff.paths import is_lock_file, kind_of
from tracker.ledger.concern import Concern
from tracker.settings.schema import Settings


def large_files(files: Sequence[ChangedFile]) -> Iterator[Concern]:
    known = {file.old_blob for file in files}
    for file in files:
        if file.new_blob in known or is_lock_file(file.path):
            continue
        size = file.reader.size(file.new_blob)
        if size > LARGE >= file.reader.size(file.old_blob if size > LARGE else None):
            yield Concern("large-file", file.path, f"adds a file of {size / 1e6:.1f} MB")


def conflict_markers(files: Sequence[ChangedFile], settings: Settings) -> Iterator[Concern]:
    known = {file.old_blob for file in files}
    for file in files:
        if file.new_blob in known:
            continue
        lines = _markers(file.new)
        if not lines:
            continue
        is_sample = file.path.endswith((".patch", ".diff")) or (
            kind_of(file.path, settings) == "test"
            and re.search(r"(?:fixtures?|testdata|snapshots?)_*/.*(?:conflict|merge)", file.path)
        )
        if is_sample:
            continue
        count = len(lines) - len(_markers(file.old))
        if count > 0:
            message = f"adds {counted(count, 'conflict marker')}, from line {lines[0]}"
            yield Concern("conflict-markers", file.path, message)


def _markers(text: str) -> list[int]:
    """The lines that open or close a conflict. A row of `=` may underline a heading."""
    if "<<<<<<< " not in text and ">>>>>>> " not in text:
        return []
    lines = enumerate(text.split("\n"), 1)
    return [number for number, line in lines if line.startswith(("<<<<<<< ", ">>>>>>> "))]
