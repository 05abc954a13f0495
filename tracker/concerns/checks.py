"""Every check of a change, in the order in which a person should read them."""

from collections.abc import Container, Iterable, Sequence

from tracker.concerns import contents, gate, secrets
from tracker.concerns.change import File, Reader, counted
from tracker.concerns.paths import covered, is_lock_file, language_of
from tracker.git.diffs import differences
from tracker.git.repository import Repository
from tracker.ledger.concern import Concern
from tracker.settings import Settings

# How many concerns of one code are listed. One more gives the number of the rest.
_LISTED = 20


def of_change(
    repository: Repository,
    before: str,
    after: str,
    settings: Settings,
    *,
    scope: Sequence[str] = (),
    skip: Container[str] = (),
) -> list[Concern]:
    """The concerns between two trees. Files in `skip` are checked only for secrets."""
    reader = Reader(repository)
    everything = [File(found, reader) for found in differences(repository, before, after)]
    files = [file for file in everything if file.path not in skip]

    def earlier(path: str) -> str:
        return reader.text(path, repository.database.file(before, path))

    # First, so that the size of the rest cannot keep the gate's files from being read.
    gate_changed = list(gate.changed(files, settings, earlier))
    checks = [
        *_of_tests(files, settings),
        gate_changed,
        _out_of_scope(files, scope),
        secrets.added(everything, settings),
        contents.large_files(files),
        contents.conflict_markers(files, settings),
    ]
    found = [concern for check in checks for concern in _shortened(list(check))]
    if reader.unread:
        message = f"is too large to check in full: {counted(len(reader.unread), 'file')} not read"
        found.append(Concern("large-file", None, message))
    return found


def _of_tests(files: Sequence[File], settings: Settings) -> list[Iterable[Concern]]:
    if not any(language_of(file.path) for file in files):
        return []
    from tracker.concerns import cases, removed, skipped

    old, new = cases.suites(files, settings)
    return [removed.tests(old, new, files, settings), skipped.tests(old, new)]


def _out_of_scope(files: Sequence[File], scope: Sequence[str]) -> Iterable[Concern]:
    for file in files if scope else ():
        # A package manager writes a lock file, so few tickets think to name it.
        if not covered(file.path, scope) and not is_lock_file(file.path):
            yield Concern("out-of-scope", file.path, "is outside the ticket's files")


def _shortened(found: list[Concern]) -> list[Concern]:
    if len(found) <= _LISTED + 1:
        return found
    rest = Concern(found[0].code, None, f"and {len(found) - _LISTED} more like these")
    return [*found[:_LISTED], rest]
