"""Every check, and when it is made. `landing/routes.py` says which candidates get which."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from tracker.checks import diff, proof, wording
from tracker.checks.built import Built
from tracker.checks.gate import Gate
from tracker.checks.result import CheckResult, Passed
from tracker.checks.stage import Stage
from tracker.ledger.concern import Concern
from tracker.project import Project
from tracker.settings.rules import Rules
from tracker.system.cancel import Cancel
from tracker.tickets.catalog import Catalog

CheckName = Literal["old-tests", "new-tests", "diff", "gate", "wording"]


class Context(NamedTuple):
    """What a check may use."""

    project: Project
    catalog: Catalog
    rules: Rules
    gate: Gate
    cancel: Cancel
    # How many candidates a check of a batch covers.
    covers: int = 1


class Check(NamedTuple):
    stage: Stage
    make: Callable[[Built, Context], CheckResult]
    is_on: Callable[[Rules], bool] = lambda _: True
    # One that starts a command is made in the background, and can be cancelled.
    is_slow: bool = False


def _gate(built: Built, it: Context) -> CheckResult:
    return it.gate.check(built, it.cancel, covers=it.covers)


def _diff(built: Built, it: Context) -> CheckResult:
    assert built.without_work
    tree = it.project.repository.database.tree_of(built.commit)
    scope = built.ticket.values("files") if built.ticket else ()
    found = diff.of_change(
        it.project.repository,
        built.without_work,
        tree,
        it.rules,
        scope=scope,
        skip=it.catalog.paths,
    )
    return _raising(found)


def _old_tests(built: Built, it: Context) -> CheckResult:
    return _raising(_proof(built, it).of_old_tests())


def _new_tests(built: Built, it: Context) -> CheckResult:
    return _raising(_proof(built, it).of_new_tests())


def _wording(built: Built, it: Context) -> CheckResult:
    return _raising(wording.changes(it.project, it.catalog, built))


def _proof(built: Built, it: Context) -> proof.Proof:
    return proof.Proof(it.project.repository, it.catalog.paths, it.rules, it.gate, built, it.cancel)


def _raising(concerns: Iterable[Concern]) -> Passed:
    return Passed(tuple(concerns))


def _has_gate(rules: Rules) -> bool:
    return bool(rules.run.gate)


def _proves(rules: Rules) -> bool:
    return _has_gate(rules) and rules.run.prove


CHECKS: dict[CheckName, Check] = {
    "old-tests": Check("work", _old_tests, _proves, is_slow=True),
    "new-tests": Check("work", _new_tests, _proves, is_slow=True),
    "diff": Check("build", _diff),
    "gate": Check("batch", _gate, _has_gate, is_slow=True),
    "wording": Check("last", _wording),
}


def has_work_checks(rules: Rules) -> bool:
    """Whether finished work has something to pass before it joins the line."""
    return any(check.stage == "work" and check.is_on(rules) for check in CHECKS.values())
