"""`stub`: a new test that cannot fail. One that only calls the code can, if that raises."""

from collections.abc import Iterator, Set
from itertools import pairwise

from tracker.checks.diff import statements, syntax
from tracker.checks.diff.cases import Unit
from tracker.checks.diff.languages import SHELL
from tracker.checks.diff.old_tests import IDLE, OldTests
from tracker.checks.diff.paths import is_collected
from tracker.errors import quoted
from tracker.ledger.concern import Concern

_FAKING = syntax.kinds("return_value mockReturnValue mockResolvedValue")


def found(change: OldTests, functions: Set[str]) -> Iterator[Concern]:
    """`functions` names those that the change gives the code, or alters."""
    # One that no longer runs is not new, and is named as removed.
    old = {it.tokens for suite in change.old for it in suite.cases}
    for case in (it for it in change.added if it.is_case and it.suite.language is not SHELL):
        if (
            case.statements
            and case.tokens not in old
            and (why := _why_hollow(case) or _why_beside(case, functions))
        ):
            message = f"the new test {case.title} on line {case.node.line} cannot fail: {why}"
            yield Concern("stub", case.path, message)


def _why_hollow(case: Unit) -> str | None:
    # Other tests may inherit from a plain class, and a runner may be told of any file.
    is_used = any(case.suite.tree.tokens.count(it) > 1 for it in case.groups)
    if case.rank == 1 and is_collected(case.path) and not is_used:
        return "no runner would collect it"
    if case.assertions and not case.live:
        first = case.assertions[0].statement
        return f"{first.node.quoted()} {first.dead or 'is always true'}"
    if case.live and all(_is_its_own_measure(case, it.tokens) for it in case.live):
        return "it expects whatever the code gives"
    if faked := _faked(case):
        return f"it checks only its own stand-in for {quoted(faked)}"
    if "todo" in case.node.callee or case.name.startswith("Example"):
        return None
    head, *body = case.statements
    words = {token for it in body for token in it.tokens}
    own = {a for it in body for a, b in pairwise(it.tokens) if b in ("=", ":=")}
    if not case.assertions:
        is_idle = all(_is_idle(it) for it in body if it.node.kind not in syntax.FUNCTIONS)
        has_inline_body = not case.node.all(syntax.BLOCKS)
        is_given = len(syntax.names(head.tokens) - {"def", "async", "self", case.name}) > 0
        is_given = is_given and head.node.kind.endswith("definition")
        return "it does nothing" if is_idle and not (has_inline_body or is_given) else None
    subjects = {name for it in case.live for name in it.subjects}
    is_of_itself = subjects <= own and syntax.names([*words]) - own <= _grammar_of(case)
    return "it checks only its own values" if subjects and is_of_itself else None


def _why_beside(case: Unit, functions: Set[str]) -> str | None:
    """For a test that can fail, but not through the code that it is about."""
    caught = (it for it in case.node.all(syntax.HANDLERS) if not statements.fails(it.tokens[1:]))
    if not case.assertions and next(caught, None):
        return "it passes whether or not there is an error"
    if any(it[-3:] == ("recover", "(", ")") and it[0] in ("_", "recover") for it in case.steps):
        return "it discards a panic"
    tokens = case.suite.tree.tokens
    openings = ("def", "function", "const", "let", "var")
    defined = {b for a, b in pairwise(tokens) if a in openings} & functions
    imported = (it.tokens for it in case.suite.units[0].statements)
    named = {token for it in imported if not {"import", "require"}.isdisjoint(it) for token in it}
    for name in sorted(defined - named):
        if (".", name) not in pairwise(tokens) and any(name in it.tokens for it in case.live):
            return f"it checks its own copy of {quoted(name)}"
    return None


def _grammar_of(case: Unit) -> set[str]:
    said = {name for it in case.assertions for name in syntax.names(it.tokens) - it.subjects}
    return said | {"const", "let", "var", "int", "final"}


def _is_idle(statement: statements.Statement) -> bool:
    names = syntax.names(statement.tokens) - {"Parallel", "Helper"}
    return names <= IDLE or statement.node.kind in syntax.ANNOTATIONS


def _is_its_own_measure(case: Unit, assertion: syntax.Tokens) -> bool:
    """Whether it compares a call with an `expected` that the same call has just given."""
    for step in (it for it in case.steps if "=" in it[:3] and "(" in it):
        name, call = step[step.index("=") - 1], " ".join(step[step.index("=") + 1 :]).rstrip("; ")
        if name.startswith(("expect", "want")) and name in assertion:
            return call in " ".join(assertion)
    return False


def _faked(case: Unit) -> str | None:
    """The function that it replaces with a fixed answer, if every assertion then calls that."""
    if not case.live:
        return None
    steps = [it for it in case.steps if not _FAKING.isdisjoint(it)]
    targets = {it.strip('"').rpartition(".")[2] for step in steps for it in step if it[0] == '"'}
    called = ({a for a, b in pairwise(it.tokens) if b == "("} & targets for it in case.live)
    each = [*called]
    return min(each[0]) if all(each) else None
