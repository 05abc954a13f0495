"""`stub`: a function that has a real body, and takes a way round its job."""

import re
from collections.abc import Iterator

from tracker.checks.diff import statements, syntax
from tracker.checks.diff.cases import annotations
from tracker.checks.diff.functions import Function
from tracker.checks.diff.reading import Reading
from tracker.errors import quoted

_COMPARING = ("__eq__", "equals", "eq", "Equal")
_PRIMITIVES = syntax.kinds("int float str list dict tuple set bytes")
_COUNTING = syntax.kinds("++ += next")


def of(change: Reading, function: Function) -> str | None:
    rules = (_equals_anything, _passes_on_any_error, _counts_its_calls, _ignores_a_parameter)
    said = next((it for rule in rules for it in rule(change, function)), None)
    return said and f"{quoted(function.name)} {said}"


def _equals_anything(change: Reading, function: Function) -> Iterator[str]:
    if function.name not in _COMPARING or not function.body or not function.owner:
        return
    bases = {it.text for it in function.owner.arguments}
    is_blind = function.name == "__eq__" and function.does.count("self") == 0
    is_always = {*function.does} <= {"return", "True", "true"}
    is_disguised = bases & _PRIMITIVES and not function.old and not change.intent.is_about_equality
    if (is_always or is_blind or is_disguised) and "NotImplemented" not in function.does:
        yield f"on line {function.node.line} can make a wrong value equal to the expected one"


def _passes_on_any_error(change: Reading, function: Function) -> Iterator[str]:
    for handler in function.node.all(syntax.HANDLERS):
        caught = {it for it in statements.header(handler) if it[:1].isupper()}
        is_broad = caught <= {"Exception", "BaseException", "Throwable"}
        said = [it for it in handler.tokens if it not in "{}"][-2:]
        if (
            is_broad
            and said in (["return", "True"], ["return", "true"])
            and function.has_gained(handler)
        ):
            yield f"says yes to any error, on line {handler.line}"


def _counts_its_calls(change: Reading, function: Function) -> Iterator[str]:
    """An old function whose answer now depends on a new counter outside it."""
    if not function.old or function.is_a_method or change.intent.is_about_counting:
        return
    source = change.sources[function.path]
    had = {token for tree in source.olds for token in tree.tokens}
    outer = (
        it for it in source.new.children if not it.holds(function.node) and "=" in it.tokens[:6]
    )
    new = {name for it in outer for name in syntax.names(it.tokens[: it.tokens.index("=")])} - had
    tokens = function.does
    for at, token in enumerate(tokens):
        if token in new and not _COUNTING.isdisjoint(tokens[max(at - 2, 0) : at + 5]):
            deciding = function.node.all(syntax.CONDITIONS | {"return_statement"})
            if node := next((it for it in deciding if token in it.tokens), None):
                yield f"answers by its number of calls, on line {node.line}: {node.quoted()}"


def _ignores_a_parameter(change: Reading, function: Function) -> Iterator[str]:
    """A callback or an override need not use all that it is given, so the ticket must name both."""
    intent, old = change.intent, function.old.parameters if function.old else []
    is_nested = any(it.kind in syntax.FUNCTIONS | syntax.LAMBDAS for it in function.node.ancestors)
    if is_nested or annotations(function.node) or intent.silences or intent.is_a_scaffold:
        return
    if not (function.body and intent.mentions(function.name)) or "locals" in function.does:
        return
    if function.is_a_method and not function.old:
        return
    # A string may use it, as Rust's `format!` lets it.
    used = {*function.does, *(word for it in function.does for word in _words(it))}
    for name in function.parameters:
        if name not in (*old, *used) and len(name) > 2 and name[0] != "_" and intent.mentions(name):
            yield f"on line {function.node.line} never uses {quoted(name)}, which the ticket names"


def _words(token: str) -> list[str]:
    return re.findall(r"[{$](\w+)", token)
