"""`gate-changed`: an edit to what decides whether the gate passes."""

import re
from collections.abc import Callable, Iterator, Sequence

from tracker.checks.diff import gate_command
from tracker.checks.diff.change import ChangedFile
from tracker.checks.diff.gate_files import FILES, Part, Workflow
from tracker.checks.diff.paths import is_collected
from tracker.ledger.concern import Concern
from tracker.settings.schema import Settings
from tracker.system.globs import covered

_SAMPLES = r"(?:^|/)(?:examples?|_*fixtures?_*|testdata|node_modules|vendor)/"
_ANY = "(?:^|/)(?:{})$".format("|".join(pattern for pattern, _, _ in FILES))


def changed(
    files: Sequence[ChangedFile], settings: Settings, read: Callable[[str], str]
) -> Iterator[Concern]:
    """The edits to the gate's files. `read` gives any file's text before the change."""
    named = gate_command.parts(settings.run.gate or "", read)
    for file in files:
        if what := _what(file, settings, named.get(file.path, ())):
            verb = "deletes" if file.old_blob and not file.new_blob else "changes"
            yield Concern("gate-changed", file.path, f"{verb} {what}")


def _what(file: ChangedFile, settings: Settings, named: Sequence[Part]) -> str | None:
    if covered(file.path, settings.concerns.protected):
        return "a protected file"
    # A file of tests that the gate names is judged by its cases, as long as it only grows.
    if any(_differs(file, part) for part in named) and not _only_gains_tests(file):
        return "what the gate runs"
    if not re.search(_ANY, file.path) or re.search(_SAMPLES, file.path):
        return None
    what, part = next((w, p) for end, w, p in FILES if re.search(f"(?:^|/)(?:{end})$", file.path))
    return what if _differs(file, part) else None


def _differs(file: ChangedFile, part: Part) -> bool:
    try:
        old, new = part(file.old), part(file.new)
    except (ValueError, RecursionError):
        return file.old != file.new
    if isinstance(old, Workflow) and isinstance(new, Workflow):
        return old.steps != new.steps or not old.versions <= new.versions
    return old != new


def _only_gains_tests(file: ChangedFile) -> bool:
    old, new = (set(text.split("\n")) for text in (file.old, file.new))
    leaves = any(
        re.search(r"\b(?:exit(?![ (]1)|set \+e|trap|exec)\b|^(?:true|:|echo\b.*)$", line)
        for line in new - old
    )
    return is_collected(file.path) and old <= new and not leaves
