"""`tests-weakened`: a test that is still there, and checks less."""

from collections.abc import Iterator

from tracker.checks.diff.cases import Unit
from tracker.checks.diff.old_tests import Loss
from tracker.checks.diff.reading import Reading
from tracker.checks.diff.removed import is_emptied
from tracker.ledger.concern import Concern


def tests(change: Reading) -> Iterator[Concern]:
    old_tests = change.old_tests
    for old, new in old_tests.edited:
        if is_emptied(change, old, new):
            continue
        losses = old_tests.losses(old, new)
        said = [_told(new, it) for it in losses if not _is_excused(change, old, it)]
        rows = old_tests.dropped_rows(old, new)
        said += [
            f"{new.title} on line {new.node.line} loses the row {it.node.quoted()}"
            for it in rows
            if not change.excuses(old, it.tokens)
        ]
        if said:
            more = f" (and {len(said) - 1} more)" if said[1:] else ""
            yield Concern("tests-weakened", new.path, said[0] + more)


def _is_excused(change: Reading, unit: Unit, loss: Loss) -> bool:
    """The statements that led up to an assertion may be what names the removed code."""
    kept = {*change.old_tests.now[unit].steps}
    gone = (token for step in unit.steps if step not in kept for token in step)
    return loss.how == "lost" and change.excuses(unit, (*loss.old.tokens, *gone))


def _told(unit: Unit, loss: Loss) -> str:
    was = loss.old.statement.node.quoted()
    if not loss.new:
        return f"{unit.title} on line {unit.node.line} no longer checks {was}"
    now = loss.new.statement
    what = {
        "looser": f"checks less than {was} did",
        "dead": now.dead,
        "guarded": "is now reached only on a condition",
    }
    return f"in {unit.title}, {now.node.quoted()} on line {now.node.line} {what[loss.how]}"
