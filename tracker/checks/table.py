"""Every check, and when it is made. `landing/routes.py` says which candidates get which."""

import posixpath
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from msgspec import structs

from tracker.checks import file_names, wording
from tracker.checks.before_and_after import BeforeAndAfter
from tracker.checks.built import Built
from tracker.checks.diff import checks as diff
from tracker.checks.diff.intent import Intent
from tracker.checks.diff.paths import kind_of, language_of
from tracker.checks.diff.reading import Reading
from tracker.checks.diff.suppressed import is_for_a_linter
from tracker.checks.gate import Gate
from tracker.checks.proof import Proof
from tracker.checks.result import CheckResult, Passed, Rejection, Unknown
from tracker.checks.stage import Stage
from tracker.errors import TrackerError, with_short_quotes
from tracker.ledger.concern import Concern
from tracker.project import Project
from tracker.settings import NEVER_EXPECTED
from tracker.settings.rules import Rules
from tracker.system.cancel import Cancel
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Ticket

CheckName = Literal[
    "old-tests", "new-tests", "own-tests", "silencing", "suite", "diff", "no-change", "gate",
    "results", "unmet", "wording", "names",
]  # fmt: skip
# What broken source could make a check raise. That stops its own ticket, and no other.
_ODD_TEXT = (LookupError, ValueError, StopIteration, RuntimeError)


class Context(NamedTuple):
    """What a check may use."""

    project: Project
    catalog: Catalog
    rules: Rules
    gate: Gate
    cancel: Cancel
    # Of a batch: how many candidates it covers, and its parent.
    covers: int
    since: str | None
    # What has been read for the candidate, by the trees that it lies between.
    readings: dict[tuple[str, str], Reading]

    def change(self, built: Built, before: str | None = None) -> Reading:
        """A worker's part, or all since the tree `before`."""
        before = before or built.without_work
        assert before
        trees = before, self.project.repository.database.tree_of(built.commit)
        if trees not in self.readings:
            run = structs.replace(self.rules.run, gate=self.gate.commands.gate(built.parent))
            rules = structs.replace(self.rules, run=run)
            self.readings[trees] = Reading(
                self.project.repository, *trees, rules, Intent(*built.asked), self.catalog.paths
            )
        return self.readings[trees]


class Check(NamedTuple):
    stage: Stage
    make: Callable[[Built, Context], CheckResult]
    is_on: Callable[[Rules], bool] = lambda _: True
    # One that may start a command is made in the background, and can be cancelled.
    is_slow: Callable[[Built, Context], bool] = lambda *_: False


def _gate(built: Built, it: Context) -> CheckResult:
    result = it.gate.check(built, it.cancel, covers=it.covers)
    if not (isinstance(result, Passed) and result.concerns and built.without_work) or it.covers > 1:
        return result
    # What changes neither code nor tests has made no test flaky.
    change = it.change(built)
    return result if change.changed_code or change.tests else Passed(remarks=result.concerns)


def _results(built: Built, it: Context) -> CheckResult:
    assert it.since
    before = it.project.repository.database.tree_of(it.since)
    return _both_gates(built, it).verdict(lambda: it.change(built, before), it.cancel)


def _both_gates(built: Built, it: Context) -> BeforeAndAfter:
    assert it.since
    return BeforeAndAfter(it.gate, built, it.since)


def _diff(built: Built, it: Context) -> CheckResult:
    found = diff.of_change(it.change(built), built.ticket.values("files") if built.ticket else ())
    unfit = [
        one for one in sorted_out(_raising(found), built.ticket, it.rules).concerns if one.is_unfit
    ]
    if unfit and built.may_go_back:
        listed = "\n".join(map(str, unfit))
        advice = (
            "Take each of these out. If one must stay, change nothing, and a person will judge."
        )
        return Rejection(
            f"it holds what must never be in history: {unfit[0]}",
            f"{advice}\n\n{listed}",
            cause="unfit",
        )
    return _raising(found)


def _no_change(built: Built, it: Context) -> CheckResult:
    assert built.ticket
    return _raising(diff.no_change(it.change(built), built.ticket.path))


def _suite(built: Built, it: Context) -> CheckResult:
    assert built.without_work
    tree = it.project.repository.database.tree_of(built.commit)
    part = it.gate.commands.lost(built.without_work, tree)
    if not part:
        old = it.gate.commands.replaced(built.without_work, tree)
        said = old and f"a `test` rule takes the place of `{old.gate}` as the gate"
        return _raising([Concern("gate-changed", None, said)] if said else [])
    where = posixpath.join(part.folder, part.source)
    reason = f"it takes away the tests that were found in {where}"
    advice = (
        "Keep the project's tests and what runs them, and see that its manifest still parses. "
        "Only a person can set another `gate`."
    )
    return Rejection(reason, advice)


def _proof(built: Built, it: Context) -> Proof:
    return Proof(it.change(built), it.gate, built, it.cancel)


def _needs_a_trial(built: Built, it: Context) -> bool:
    return _proof(built, it).is_due


def _raising(concerns: Iterable[Concern]) -> Passed:
    return Passed(tuple(concerns))


def _has_gate(rules: Rules) -> bool:
    return rules.run.may_gate


def _proves(rules: Rules) -> bool:
    return _has_gate(rules) and rules.run.prove


CHECKS: dict[CheckName, Check] = {
    "old-tests": Check("work", lambda *it: _proof(*it).of_old_tests(), _has_gate, _needs_a_trial),
    "new-tests": Check("work", lambda *it: _proof(*it).of_new_tests(), _proves, _needs_a_trial),
    "own-tests": Check(
        "work", lambda *it: _proof(*it).of_its_own_tests(), _has_gate, _needs_a_trial
    ),
    "silencing": Check("work", lambda *it: _proof(*it).of_silencing(), is_slow=_needs_a_trial),
    "suite": Check("build", _suite, lambda rules: rules.run.gate is None),
    "names": Check("build", lambda built, it: file_names.check(it.project.repository, built)),
    "diff": Check("build", _diff),
    "no-change": Check("build", _no_change),
    "unmet": Check("build", lambda built, _: _raising(built.unmet)),
    "gate": Check(
        "batch", _gate, _has_gate, lambda built, it: bool(it.gate.commands.gate(built.commit))
    ),
    "results": Check("after", _results, _has_gate, lambda *it: _both_gates(*it).is_due),
    "wording": Check(
        "last", lambda built, it: _raising(wording.changes(it.project, it.catalog, built))
    ),
}


def has_work_checks(rules: Rules, changed: Sequence[str]) -> bool:
    """Whether work that changes these paths has something to pass before it joins the line."""
    return rules.run.prove or any(
        language_of(it) or is_for_a_linter(it) or kind_of(it, rules) == "test" for it in changed
    )


def verdict(checks: Sequence[Check], builds: Sequence[Built], context: Context) -> CheckResult:
    """The first result that is no pass, or else a pass with all that they found."""
    found = []
    for built in builds:
        for check in checks:
            try:
                result = check.make(built, context)
            except _ODD_TEXT as error:
                message = f"its change could not be checked: {error!r}"
                return Unknown(TrackerError("check-failed", message, "Please report this."))
            if not isinstance(result, Passed):
                return result
            # What is found of a whole batch is no one ticket's to expect.
            is_shared = check.stage in ("batch", "after") and context.covers > 1
            found.append(sorted_out(result, None if is_shared else built.ticket, context.rules))
    mask = context.project.secrets.mask

    def tidied(some: Iterable[Concern]) -> tuple[Concern, ...]:
        return tuple(it._replace(message=with_short_quotes(mask(it.message))) for it in some)

    return Passed(*map(tidied, Passed.of(found)))


def is_slow(checks: Sequence[Check], built: Built, context: Context) -> bool:
    with suppress(*_ODD_TEXT):
        return any(is_slow(built, context) for is_slow in {it.is_slow for it in checks})
    return True


def sorted_out(found: Passed, ticket: Ticket | None, rules: Rules) -> Passed:
    """What the settings ignore goes, and what the person's copy of a ticket expects is a remark."""
    concerns, remarks = (
        [it for it in some if it.code not in rules.concerns.ignore] for some in found
    )
    meant = ticket.expected - NEVER_EXPECTED if ticket else frozenset[str]()
    remarks += [it for it in concerns if it.code in meant]
    return Passed(tuple(it for it in concerns if it.code not in meant), tuple(remarks))
