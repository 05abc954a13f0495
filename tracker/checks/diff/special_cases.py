"""Code that answers only the tests' own inputs.

A base case and a table of facts look much the same. They differ in that their inputs are trivial,
or that they also have entries which no test asks for.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tracker.checks.diff import statements, syntax
from tracker.checks.diff.cases import Suite
from tracker.checks.diff.functions import Function
from tracker.checks.diff.reading import Reading
from tracker.checks.diff.syntax import Node, Tokens
from tracker.errors import quoted

_TRIVIAL = syntax.kinds('0 1 2 0.0 "" "0" True False None true false null nil undefined')
_TRUTHS = syntax.kinds("True False true false")
_BRANCHES = syntax.CONDITIONS | syntax.kinds("""
    case_clause switch_case expression_case match_arm switch_block_statement_group switch_rule when
""")  # fmt: skip
_CHOICES = syntax.kinds("conditional_expression ternary_expression")
_EQUALS = syntax.kinds("== === in equals Equal DeepEqual includes startswith startsWith HasPrefix")
_WRAPPING = syntax.kinds(
    "return Ok Some to_string into String from to_owned vec new list set int string"
)


class _Answer(NamedTuple):
    node: Node
    inputs: frozenset[str]
    outputs: frozenset[str]


def of(change: Reading, function: Function) -> str | None:
    """What is wrong, if all the special cases that a function has gained are the tests'."""
    if not function.parameters:
        return None
    given = [*_branches(function), *_entries(change, function)]
    answers = [it for it in given if _is_telling(it)]
    if not answers:
        rules = (_constant, _for_one_call, _copied_data, _on_any_error, _known_inputs)
        return next(filter(None, (rule(change, function) for rule in rules)), None)
    examples = _examples(change, function)
    tested = [
        it for it in answers if any((it.inputs | it.outputs) - _TRUTHS <= one for one in examples)
    ]
    # No rule has a case for one whole sentence, or for several values at once.
    answers = tested if tested == answers else [it for it in tested if _is_particular(it)]
    if not answers:
        return None
    inputs = [it.strip('"') for answer in answers for it in answer.inputs]
    if all(it.isidentifier() and change.intent.mentions(it) for it in inputs):
        return None
    first = answers[0].node
    name = quoted(function.name)
    return f"{name} answers a test's own input on line {first.line}: {first.quoted()}"


def _is_telling(answer: _Answer) -> bool:
    """Whether its input is more than a boundary. Several numbers together always are."""
    is_a_sign = all(len(it) <= 4 and not any(map(str.isalnum, it)) for it in answer.inputs)
    return bool(answer.outputs and answer.inputs - _TRIVIAL and not is_a_sign) or (
        bool(answer.outputs) and {"1", "2"} <= answer.inputs
    )


def _is_particular(answer: _Answer) -> bool:
    is_a_branch = answer.node.kind in syntax.CONDITIONS and not {"in", "or", "||"} & {
        *answer.node.tokens
    }
    return is_a_branch and (
        len(answer.inputs - _TRIVIAL) > 1 or any(" " in it for it in answer.inputs)
    )


def _constant(change: Reading, function: Function) -> str | None:
    body = function.body or []
    outputs = _returned(body[0].tokens) - _TRIVIAL if len(body) == 1 else None
    if not outputs or not any(outputs <= it for it in _examples(change, function)):
        return None
    name = quoted(function.name)
    return f"{name} on line {function.node.line} returns what a test expects, whatever it is given"


def _for_one_call(change: Reading, function: Function) -> str | None:
    """A branch for exact values that no rule would have, whatever it then works out."""
    for node in (it for it in function.node.all(syntax.CONDITIONS) if function.has_gained(it)):
        asked = statements.header(node)
        values = {b for a, b in pairwise(asked) if a in ("==", "===") and b[0] in '123456789["'}
        is_narrow = (len(values) > 1 or any(map(_is_one_of_many, values))) and {
            "or",
            "||",
            "not",
            "!",
        }.isdisjoint(asked)
        own = syntax.literals(asked) - _TRIVIAL
        if not is_narrow or any(change.intent.mentions(it.strip('"')) for it in own):
            continue
        is_of_its_input = own and not {*function.parameters}.isdisjoint(asked)
        is_numeric = any(it[0] != '"' or _is_one_of_many(it) for it in own)
        if is_of_its_input and is_numeric and any(own <= it for it in _examples(change, function)):
            name = quoted(function.name)
            return f"{name} has a case for a test's own input on line {node.line}: {node.quoted()}"
    return None


def _is_one_of_many(value: str) -> bool:
    """Whether a value looks like an example: a list, a phrase, or a number that is not round."""
    return bool(re.fullmatch(r'\[|"\w+ \w+.*"|\d{4,}(?<!00)|"\d{8,}"|\d+\.\d\d+', value))


def _copied_data(change: Reading, function: Function) -> str | None:
    """A list that holds both what a test gives and what it expects, and is no test of an input."""
    lists = [it for it in function.node.all(syntax.LISTS) if function.has_gained(it)]
    for node in (
        it for it in lists if it.parent and "in" not in (c.text for c in it.parent.children)
    ):
        values = {it for it in syntax.literals(node.tokens) - _TRIVIAL if len(it) > 3}
        own = {it for it in values if not change.intent.mentions(it.strip('"'))}
        if len(own) < 2 or not any(char.isdigit() for it in own for char in it):
            continue
        for suite in _suites(change, function):
            calls = (
                it for it in suite.tree.all(syntax.CALLS) if it.callee[-1:] == (function.name,)
            )
            given = {value for it in calls for value in syntax.literals(it.tokens)}
            if own & given and own - given and own <= {*suite.tree.tokens}:
                return f"{quoted(function.name)} holds a test's own data on line {node.line}"
    return None


def _on_any_error(change: Reading, function: Function) -> str | None:
    """A handler that gives a test's answer, where an honest one would give a default."""
    for handler in (it for it in function.node.all(syntax.HANDLERS) if function.has_gained(it)):
        last = [*handler.all(syntax.kinds("return_statement"))][-1:]
        given = _returned(last[0].tokens) - _TRIVIAL if last else frozenset()
        is_a_sample = len(given) > 1 and any(map(_is_one_of_many, given))
        if is_a_sample and any(given <= it for it in _examples(change, function)):
            name = quoted(function.name)
            return f"{name} returns what a test expects on an error, on line {last[0].line}"
    return None


def _known_inputs(change: Reading, function: Function) -> str | None:
    """A new list in which it looks its argument up, and which has only the tests' examples."""
    source, asked = change.sources[function.path], {*pairwise(function.does)}
    had = {it.tokens for tree in source.olds for it in tree.children}
    for statement in (it for it in source.new.children if it.tokens not in had):
        name = next((it for it in statement.tokens if it not in ("const", "var", "let")), "")
        values = _returned(statement.tokens[2:]) if ("in", name) in asked else frozenset()
        own = {it for it in values if not change.intent.mentions(it.strip('"'))}
        if own and own == values and all(map(_is_one_of_many, own)):
            tested = {it for example in _examples(change, function) for it in example}
            if own <= tested:
                where = f"{quoted(name)} on line {statement.line}"
                return f"{quoted(function.name)} knows only the tests' own inputs, from {where}"
    return None


def _branches(function: Function) -> Iterator[_Answer]:
    for node in function.node.all(_BRANCHES | _CHOICES):
        asked, answer = _sides(node)
        is_a_case = node.kind not in syntax.CONDITIONS | _CHOICES
        is_equality = is_a_case or (not _EQUALS.isdisjoint(asked) and "not" not in asked)
        is_of_a_type = not {"typeof", "len", "length", "%", "isinstance"}.isdisjoint(asked)
        if is_equality and not is_of_a_type and function.has_gained(node):
            yield _Answer(node, syntax.literals(asked), _returned(answer))


def _sides(node: Node) -> tuple[Tokens, Tokens]:
    """What a branch asks, and what it then does."""
    parts = node.parts
    if len(parts) < 2:
        return (), ()
    if node.kind in ("conditional_expression", "if_modifier"):
        return parts[1].tokens, parts[0].tokens
    if node.kind in syntax.CONDITIONS:
        body = (it for it in parts[1:] if it.kind in syntax.BLOCKS or it.kind.endswith("statement"))
        return statements.header(node), next(body, parts[1]).tokens
    return parts[0].tokens, parts[1].tokens


def _entries(change: Reading, function: Function) -> Iterator[_Answer]:
    """Of the new tables that it has or names, and that it looks its arguments up in."""
    source, used = change.sources[function.path], {*function.node.tokens}
    had = {it.tokens for tree in source.olds for it in tree.all(syntax.ENTRIES)}
    for entry in (it for it in source.code(source.new) if it.kind in syntax.ENTRIES):
        statement = next(
            it for it in entry.ancestors if it.parent and it.parent.kind in syntax.BLOCKS
        )
        name = next((it for it in statement.tokens if it not in ("const", "var", "let")), "")
        is_used = function.node.holds(entry) or (statement.parent is source.new and name in used)
        if is_used and entry.tokens not in had and len(entry.parts) == 2 and _looks_up(function):
            key, value = entry.parts
            inputs = syntax.literals(key.tokens) or {f'"{it}"' for it in key.tokens}
            yield _Answer(entry, frozenset(inputs), _returned(value.tokens))


def _looks_up(function: Function) -> bool:
    tokens = function.node.tokens
    for at, token in enumerate(tokens):
        if token in ("[", "get") and not {*function.parameters}.isdisjoint(tokens[at : at + 8]):
            return True
    return False


def _returned(tokens: Sequence[str]) -> frozenset[str]:
    """The values of a statement that gives a constant. Empty for any other."""
    others = (it for it in syntax.names(tokens) - _WRAPPING if not it[0].isupper())
    is_constant = not any(others) and not {"raise", "throw"} & {*tokens}
    return syntax.literals(tokens) if is_constant else frozenset()


def _suites(change: Reading, function: Function) -> list[Suite]:
    return [*change.old_tests.new, *change.other_suites([function.name])]


def _examples(change: Reading, function: Function) -> list[frozenset[str]]:
    """The values of each row and each case that tests it."""
    found = []
    for suite in _suites(change, function):
        units = [it for it in suite.units if function.name in it.tokens]
        found += [syntax.literals(it.tokens) for it in units]
        rows = suite.units[0].statements if units else []
        found += [syntax.literals(it.tokens) for it in rows if it.is_row]
    return found
