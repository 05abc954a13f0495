"""A gate that has passed, beside the same gate on the tree that the work was built on."""

from collections.abc import Callable

from tracker.checks.built import Built
from tracker.checks.diff.reading import Reading
from tracker.checks.gate import Gate
from tracker.checks.result import Passed
from tracker.checks.results import comparing
from tracker.checks.results.model import Results
from tracker.system.cancel import Cancel


class BeforeAndAfter:
    """`since` is the parent of the batch that `built` ends."""

    def __init__(self, gate: Gate, built: Built, since: str) -> None:
        self._gate = gate
        self._parent = built._replace(commit=since, ticket=None)
        after = gate.recall(built)
        self._after = after.results if after else Results()

    @property
    def is_due(self) -> bool:
        """A gate that gives no results may have given some before."""
        gate, parent, after = self._gate, self._parent, self._after
        if not gate.commands.gate(parent.commit):
            return bool(after.flaw)
        if before := gate.recall(parent):
            return comparing.differ(before.results, after)
        return bool(after.outcomes or after.flaw) or gate.may_give_results(parent.commit)

    def verdict(self, change: Callable[[], Reading], cancel: Cancel) -> Passed:
        found = self._of_old_tests(change, cancel)
        before = self._gate.recall(self._parent) if self._after.outcomes else None
        if not before or found.concerns:
            return found
        unrun = (*comparing.never_run(before.results, self._after, change()),)
        # With no code beside them, they claim nothing.
        is_a_claim = unrun and change().changed_code
        return Passed.of([found, Passed(unrun) if is_a_claim else Passed(remarks=unrun)])

    def _of_old_tests(self, change: Callable[[], Reading], cancel: Cancel) -> Passed:
        if not self.is_due:
            return Passed()
        gate, parent, after = self._gate, self._parent, self._after
        if not gate.commands.gate(parent.commit):
            return Passed((*comparing.concerns(Results(), after, change()),))
        first = gate.outcome(parent, cancel, "gate-before")
        before = first.results
        if not comparing.differ(before, after):
            return Passed()
        reading = change()
        found = (*comparing.concerns(before, after, reading),)
        if found and not after.flaw:
            # A gate may choose its tests by the ticket, and a test may be named by chance.
            again = gate.outcome(parent, cancel, "gate-before", afresh=True)
            has_run = again.results.outcomes or (first.task != again.task and not again.has_broken)
            if has_run and not again.results.flaw:
                steady = comparing.steady(before, again.results)
                found = (*comparing.concerns(steady, after, reading),)
        return Passed(found, (*comparing.remarks(before, after),))
