"""Reading a spec's journal."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec

from tracker import logs
from tracker.errors import TrackerError
from tracker.git.repository import Repository
from tracker.journal.entry import ASIDES, FORMAT, Entry
from tracker.journal.migration import from_format_1

# Beside the journal: what each task is doing now.
NOW = "now.jsonl"


def file_of(repository: Repository, spec: str) -> Path:
    return logs.folder(repository, spec) / "journal.jsonl"


def entries(file: Path) -> list[Entry]:
    """Oldest first. They are remembered while the file stays as it is."""
    try:
        about = file.stat()
    except OSError:
        return []
    return _entries(file, about.st_size, about.st_mtime_ns)


def stages(files: Iterable[Path]) -> dict[str, str]:
    """The named stage, such as a step or the gate, that each task was last seen to begin."""
    last = {it.ticket: it for file in files for it in entries(file) if it.kind not in ASIDES}
    return {id_: entry.stage for id_, entry in last.items() if entry.stage}


def doing(files: Iterable[Path]) -> dict[str, str]:
    """What each task's worker is doing now."""
    return {entry.ticket: entry.detail for file in files for entry in _read(file.with_name(NOW))}


@lru_cache(64)
def _entries(file: Path, *_version: int) -> list[Entry]:
    return list(_read(file))


def _read(file: Path) -> Iterator[Entry]:
    """A line that a kill or the cap has cut short is passed over."""
    with suppress(OSError), file.open("rb") as lines:
        for line in lines:
            with suppress(ValueError, LookupError, TypeError, msgspec.ValidationError):
                yield _decoded(file, line)


def _decoded(file: Path, line: bytes) -> Entry:
    # A file's name may put half of a surrogate pair in the text, which only `json` takes.
    stored = json.loads(line)
    version = stored["format"]
    if version > FORMAT:
        message = f"the journal {file} has format version {version}, newer than version {FORMAT}"
        raise TrackerError("newer-format", message, "Upgrade tracker.")
    entry = msgspec.convert(stored, Entry)
    return from_format_1(entry) if version == 1 else entry
