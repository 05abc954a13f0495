"""Every check, and when it is made. `landing/routes.py` says which candidates get which."""

import posixpath
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from msgspec import structs

from tracker.checks import diff, proof, wording
from tracker.checks.built import Built
from tracker.checks.gate import Gate
from tracker.checks.result import CheckResult, Passed, Rejection
from tracker.checks.stage import Stage
from tracker.ledger.concern import Concern
from tracker.project import Project
from tracker.settings.rules import Rules
from tracker.system.cancel import Cancel
from tracker.tickets.catalog import Catalog

CheckName = Literal["old-tests", "new-tests", "suite", "diff", "gate", "wording"]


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
    rules = structs.replace(
        it.rules, run=structs.replace(it.rules.run, gate=it.gate.commands.gate(built.parent))
    )
    repository, skip = it.project.repository, it.catalog.paths
    found = diff.of_change(repository, built.without_work, tree, rules, scope=scope, skip=skip)
    unfit = [one for one in found if one.is_unfit and one.code not in rules.concerns.ignore]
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
    advice = "Keep the project's tests, and what runs them. Only a person can set another `gate`."
    return Rejection(reason, advice)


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
    return rules.run.may_gate


def _proves(rules: Rules) -> bool:
    return _has_gate(rules) and rules.run.prove


CHECKS: dict[CheckName, Check] = {
    "old-tests": Check("work", _old_tests, _proves, is_slow=True),
    "new-tests": Check("work", _new_tests, _proves, is_slow=True),
    "suite": Check("build", _suite, lambda rules: rules.run.gate is None),
    "diff": Check("build", _diff),
    "gate": Check("batch", _gate, _has_gate, is_slow=True),
    "wording": Check("last", _wording),
}


def has_work_checks(rules: Rules) -> bool:
    """Whether finished work has something to pass before it joins the line."""
    return any(check.stage == "work" and check.is_on(rules) for check in CHECKS.values())
