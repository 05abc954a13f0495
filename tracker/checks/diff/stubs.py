"""`stub`: a placeholder for the work. The modules that it calls find the other kinds."""

import re
from collections.abc import Iterator
from itertools import pairwise

from tracker.checks.diff import functions, hollow_tests, meddling, shortcuts, special_cases, syntax
from tracker.checks.diff.cases import annotations
from tracker.checks.diff.functions import Function
from tracker.checks.diff.paths import kind_of
from tracker.checks.diff.reading import Reading
from tracker.checks.diff.syntax import Node, Tokens
from tracker.errors import quoted
from tracker.ledger.concern import Concern

_THROWING = ("raise", "throw", "panic", "todo", "unimplemented", "TODO")
_UNWRITTEN = re.compile(r"(?i)not ?(yet )?implemented|unimplemented|\btodo\b|implement me|stub")
_POSTPONED = re.compile(r"(?i)\btodo\b|\byet\b|\blater\b|coming soon|implement me|for now")
_ABSTRACT = re.compile(r"(?i)abstract|protocol|^abc|base|interface|mixin|null|noop|dummy|overload")
_EMPTY = syntax.kinds("pass ... return None nil null undefined [ ] { } ( ) Ok")
_IDLE = ((), ("...",), ("pass",))


def found(change: Reading) -> Iterator[Concern]:
    altered = [*functions.changed(change)]
    for function in altered:
        rules = (_placeholder, special_cases.of, shortcuts.of)
        if said := next(filter(None, (rule(change, function) for rule in rules)), None):
            yield Concern("stub", function.path, said)
    yield from meddling.found(change)
    # A test's helper is no copy of a method that has its name.
    free = {it.name for it in altered if ("(", "self") not in pairwise(it.node.tokens[:12])}
    yield from hollow_tests.found(change.old_tests, free)


def _placeholder(change: Reading, function: Function) -> str | None:
    body, name, line = function.body, quoted(function.name), function.node.line
    if body is None or change.intent.is_a_scaffold or _is_an_example(function.path):
        return None
    for node in function.node.within:
        if _is_postponed(node) and function.has_gained(node):
            return f"{name} leaves work undone on line {node.line}: {node.quoted()}"
    tokens = function.does
    if len(body) == 1 and _is_unwritten(tokens):
        is_as_it_was = function.old and _is_unwritten(function.old.does)
        if not (is_as_it_was or _is_for_subclasses(change, function)):
            return f"{name} on line {line} is only {body[0].quoted()}"
    elif len(body) <= 1 and _is_constant(tokens) and _should_do_more(change, function):
        does = f"is only {body[0].quoted()}" if body else "does nothing"
        return f"{name} on line {line} {does}, whatever it is given"
    return None


def _is_an_example(path: str) -> bool:
    return bool(re.search(r"(?:^|/)(?:examples?|docs?|templates?|typings?|mocks?|fakes?)/", path))


def _is_postponed(node: Node) -> bool:
    is_thrown = node.kind in ("raise_statement", "throw_statement") or node.kind in syntax.CALLS
    if not is_thrown or node.tokens[0] not in _THROWING:
        return False
    if node.tokens[0] in ("todo", "TODO"):
        return node.tokens[:2] in (("todo", "!"), ("TODO", "("))
    return _is_unwritten(node.tokens) and any(map(_POSTPONED.search, node.tokens))


def _is_unwritten(tokens: Tokens) -> bool:
    is_failing = tokens[:1] and (tokens[0] in _THROWING or "errors" in tokens or "Err" in tokens)
    return bool(is_failing) and any(map(_UNWRITTEN.search, tokens))


def _is_constant(tokens: Tokens) -> bool:
    return all(it in _EMPTY or it == "-" or syntax.is_literal(it) for it in tokens)


def _should_do_more(change: Reading, function: Function) -> bool:
    """A hook, a callback and a method that an interface asks for may all have nothing to do."""
    if _has_a_namesake(change, function) and (not function.old or function.does in _IDLE):
        return False
    was = function.old.does if function.old else None
    if was is not None and _is_constant(was):
        return was != function.does and bool(function.parameters) and not function.is_a_method
    if was is not None and not _is_unwritten(was):
        return bool(function.parameters) and not change.intent.takes_code_away
    is_nested = any(it.kind in syntax.FUNCTIONS | syntax.LAMBDAS for it in function.node.ancestors)
    is_given = any(not it.startswith("_") for it in function.parameters)
    if not is_given or is_nested or re.search(r"(?i)no_?op|dummy|null|default", function.name):
        return False
    if annotations(function.node) or _is_for_subclasses(change, function):
        return False
    return not function.is_a_method or was is not None or change.intent.mentions(function.name)


def _is_for_subclasses(change: Reading, function: Function) -> bool:
    """Whether it is marked as abstract, or the code has another function of its name."""
    owner = function.owner
    marks = [token for it in annotations(function.node) for token in it.tokens]
    if owner:
        marks += [owner.kind, owner.name, *(t for it in owner.arguments for t in it.tokens)]
    if any(map(_ABSTRACT.search, marks)) or (owner and owner.kind == "trait_item"):
        return True
    if _has_a_namesake(change, function):
        return True
    if not (function.is_a_method or function.path.endswith(".go")):
        return False
    others = change.paths_with([f"{it} {function.name}(" for it in ("def", "func", "fn", ")", " ")])
    return any(it != function.path and kind_of(it, change.settings) == "code" for it in others)


def _has_a_namesake(change: Reading, function: Function) -> bool:
    defined = change.sources[function.path].new.all(syntax.FUNCTIONS)
    return sum(it.name == function.name for it in defined) > 1
