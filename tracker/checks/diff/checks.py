"""Every check of a change, in the order in which a person should read them."""

from collections.abc import Iterable, Sequence

from tracker.checks.diff import contents, gate, removed, skipped, stubs, suppressed, unfit, weakened
from tracker.checks.diff.change import counted
from tracker.checks.diff.paths import is_lock_file
from tracker.checks.diff.reading import Reading
from tracker.ledger.concern import Concern
from tracker.system.globs import covered

# How many concerns of one code are listed. One more gives the number of the rest.
_LISTED = 20


def of_change(change: Reading, scope: Sequence[str] = ()) -> list[Concern]:
    """`scope` has the ticket's `files`."""
    repository, everything, settings = change.repository, change.everything, change.settings
    # First, so that the size of the rest cannot keep these from being found.
    gate_changed = [*gate.changed(change), *suppressed.thresholds(change)]
    unfit_parts = [
        [*unfit.secrets(repository, change.before, everything, settings)],
        [*contents.conflict_markers(change.files, settings)],
        unfit.copied_files(repository, change.before, everything),
        unfit.outside_links(repository, change.after, everything),
    ]
    checks = [
        removed.tests(change),
        weakened.tests(change),
        [*skipped.tests(change.old_tests), *skipped.switched_off(change)],
        stubs.found(change),
        gate_changed,
        _out_of_scope(change, scope),
        *unfit_parts,
        contents.large_files(change.files),
    ]
    found = [concern for check in checks for concern in shortened(check)]
    if unread := change.reader.unread:
        message = f"is too large to check in full: {counted(len(unread), 'file')} not read"
        found.append(Concern("large-file", None, message))
    return found


def no_change(change: Reading, own_file: str) -> Iterable[Concern]:
    """For work that closes the ticket in that file."""
    intent = change.intent
    if intent.asks_only_for_a_check:
        return
    if not change.files:
        if all(it.path == own_file for it in change.everything):
            yield Concern("no-change", None, "it closes the ticket, and changes nothing")
        return
    is_all_source = all(it.path in change.sources for it in change.files)
    trees = ((it.olds[0], it.new) for it in change.sources.values())
    is_idle = is_all_source and all(old.tokens == new.tokens for old, new in trees)
    is_edited = all(it.old_blob and it.new_blob for it in change.files)
    if is_idle and is_edited and not change.changed_code and intent.asks_for_code:
        message = "the ticket asks for code, and only comments or layout change"
        yield Concern("no-change", change.files[0].path, message)


def shortened(concerns: Iterable[Concern]) -> list[Concern]:
    found = [*dict.fromkeys(concerns)]
    if len(found) <= _LISTED + 1:
        return found
    rest = Concern(found[0].code, None, f"and {len(found) - _LISTED} more like these")
    return [*found[:_LISTED], rest]


def _out_of_scope(change: Reading, scope: Sequence[str]) -> Iterable[Concern]:
    for file in change.files if scope else ():
        # A package manager writes a lock file, so few tickets think to name it.
        if not covered(file.path, scope) and not is_lock_file(file.path):
            yield Concern("out-of-scope", file.path, "is outside the ticket's files")
