"""Every check of a change, in the order in which a person should read them."""

from collections.abc import Callable, Container, Iterable, Sequence
from itertools import islice

from tracker.checks.diff import contents, gate, unfit
from tracker.checks.diff.change import ChangedFile, Reader, counted
from tracker.checks.diff.paths import is_collected, is_lock_file, kind_of, language_of
from tracker.git.diffs import Difference, differences, files_in
from tracker.git.repository import Repository
from tracker.ledger.concern import Concern
from tracker.settings.schema import Settings
from tracker.system.globs import covered

# How many concerns of one code are listed. One more gives the number of the rest.
_LISTED = 20
# How many paths and bytes may be searched for a copy of a removed test.
_SEARCHED_PATHS = 5000
_SEARCH = 4_000_000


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
    everything = [ChangedFile(found, reader) for found in differences(repository, before, after)]
    files = [file for file in everything if file.path not in skip]

    def earlier(path: str) -> str:
        return reader.text(path, repository.database.file(before, path))

    def untouched() -> Iterable[ChangedFile]:
        """Other test files. They have their own reader, as it is no concern if some go unread."""
        changed = {file.path for file in everything}
        other = Reader(repository, _SEARCH)
        for path, blob in islice(files_in(repository, after), _SEARCHED_PATHS):
            if path not in changed and is_collected(path) and not other.unread:
                yield ChangedFile(Difference(path, None, blob), other)

    # First, so that the size of the rest cannot keep the gate's files from being read.
    gate_changed = list(gate.changed(files, settings, earlier))
    checks = [
        *_of_tests(files, settings, untouched),
        gate_changed,
        _out_of_scope(files, scope),
        unfit.secrets(repository, before, everything, settings),
        unfit.copied_files(repository, before, everything),
        unfit.outside_links(repository, after, everything),
        contents.large_files(files),
        contents.conflict_markers(files, settings),
    ]
    found = [concern for check in checks for concern in _shortened(list(check))]
    if reader.unread:
        message = f"is too large to check in full: {counted(len(reader.unread), 'file')} not read"
        found.append(Concern("large-file", None, message))
    return found


def _of_tests(
    files: Sequence[ChangedFile], settings: Settings, untouched: Callable[[], Iterable[ChangedFile]]
) -> list[Iterable[Concern]]:
    if not any(language_of(f.path) or kind_of(f.path, settings) == "test" for f in files):
        return []
    from tracker.checks.diff import cases, removed, skipped

    old, new = cases.suites(files, settings)
    return [removed.tests(old, new, files, settings, untouched), skipped.tests(old, new)]


def _out_of_scope(files: Sequence[ChangedFile], scope: Sequence[str]) -> Iterable[Concern]:
    if not scope:
        return
    for file in files:
        # A package manager writes a lock file, so few tickets think to name it.
        if not covered(file.path, scope) and not is_lock_file(file.path):
            yield Concern("out-of-scope", file.path, "is outside the ticket's files")


def _shortened(found: list[Concern]) -> list[Concern]:
    if len(found) <= _LISTED + 1:
        return found
    rest = Concern(found[0].code, None, f"and {len(found) - _LISTED} more like these")
    return [*found[:_LISTED], rest]
