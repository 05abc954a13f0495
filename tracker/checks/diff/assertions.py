"""What a test's statements check, and how closely."""

import re
from collections.abc import Container, Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import pairwise

from tracker.checks.diff import statements, syntax
from tracker.checks.diff.languages import GO, JAVASCRIPT, RUST, SHELL, Language
from tracker.checks.diff.statements import Statement
from tracker.checks.diff.syntax import Tokens

_ASSERTS = re.compile(
    r"_?(\w+_)?assert\w*|refute\w*|expect([A-Z_]\w*)?|is_expected|Expect|_?(verify|check)([A-Z_]\w*)"
    r"|verify|should\w*|(must|wont)_\w+|raises|warns|deprecated_call"
)
_EXACT = re.compile(r"(?i)\w*(equals?|eql?|same|snapshot|with)\w*|toBe|is|be|={1,3}")
_NEAR = re.compile(r"(?i)approx|\w*(almost|closeto|indelta|inepsilon|isclose|allclose|within)\w*")
_THROWS = re.compile(r"(?i)\w*(raises?|throws?|rejects|warns)\w*")
_NEGATED = re.compile(r"not|\w*Not[A-Z]\w*|not[A-Z_]\w*|\w+_ne|refute\w*|wont_\w+|to_not")
_MATCHER = re.compile(r"to[A-Z]\w*|is[A-Z]\w*|[nN]ot\w*")
_FAILS = syntax.kinds("Error Errorf Fatal Fatalf Fail FailNow fail")
_SHELL_CHECKS = syntax.kinds("[ [[ test grep diff cmp")
# These are of the assertion, and not of what it looks at.
_GRAMMAR = syntax.kinds("""
    self t T this tb pytest require to be is not in and or with as await return if len length size
    ok strict True False Equal equal eq err
""")
_TRIVIAL = syntax.kinds('True False None true false null nil undefined 0 ""')
_ALWAYS = (("or", "True"), ("||", "true"), ("or", "1"), ("||", ":"))


class Strength(IntEnum):
    CANNOT_FAIL = 0
    LOOSE = 1
    NEAR = 2
    EXACT = 3


class Assertion:
    """`tokens` are the statement's, or those of the condition under which that fails the test."""

    def __init__(self, statement: Statement, *, is_inverted: bool = False) -> None:
        self.statement, self._is_inverted = statement, is_inverted
        self.tokens = statements.header(statement.node) if is_inverted else statement.tokens
        self.literals = syntax.literals(self.tokens)
        # Whether it calls a helper that checks.
        self.is_delegated = False

    @property
    def is_live(self) -> bool:
        return bool(self.strength) and not self.statement.dead

    @cached_property
    def subjects(self) -> frozenset[str]:
        return frozenset(it for it in syntax.names(self.tokens) if not _is_grammar(it))

    @property
    def operands(self) -> frozenset[str]:
        """What it would miss if it no longer looked at that."""
        return self.subjects | (self.literals - _TRIVIAL)

    @cached_property
    def strength(self) -> Strength:
        tokens, said = self.tokens, syntax.names(self.tokens)
        if self.is_delegated:
            return Strength.EXACT
        if self._cannot_fail():
            return Strength.CANNOT_FAIL
        if any(map(_NEAR.fullmatch, said)):
            return Strength.NEAR
        if self._is_inverted:
            is_exact = not {"!=", "!==", "!"}.isdisjoint(tokens) and "&&" not in tokens
        elif any(map(_THROWS.fullmatch, said)):
            is_exact = bool(self.operands - {"Exception", "BaseException"})
        else:
            is_exact = (
                any(map(_EXACT.fullmatch, tokens))
                and {"or", "||"}.isdisjoint(tokens)
                and not any(map(_NEGATED.fullmatch, said))
            )
        return Strength.EXACT if is_exact else Strength.LOOSE

    def is_looser_than(self, other: "Assertion") -> bool:
        if self.strength == other.strength == Strength.NEAR:
            return _is_wider(other.tokens, self.tokens)
        has_less = bool(other.operands - self.operands)
        if self.strength < other.strength:
            return has_less or self.strength == Strength.NEAR or self._offers_a_choice(other)
        # An exception is expected as before, but with any message.
        is_of_an_error = any(map(_THROWS.fullmatch, self.tokens))
        return is_of_an_error and self.operands < other.operands

    def _offers_a_choice(self, other: "Assertion") -> bool:
        return not {"or", "||", "in", "<=", ">=", "<", ">"}.isdisjoint(
            {*self.tokens} - {*other.tokens}
        )

    def _cannot_fail(self) -> bool:
        tokens = self.tokens
        if self._is_inverted:
            return tokens[:1] == ("false",) or tokens[-2:] == ("&&", "false")
        if any(pair in _ALWAYS for pair in pairwise(tokens)):
            return True
        if "len" in tokens[:5] and ">=" in tokens and tokens[-1] == "0":
            return True
        if not self.subjects:
            is_false = not {"False", "false", "fail", "0"}.isdisjoint(tokens)
            return bool(self.literals) and not is_false and not self.statement.node.all(_CODE)
        operands = [it for it in tokens if it in self.subjects or it in self.literals]
        half, is_equality = len(operands) // 2, any("==" in it or "qual" in it for it in tokens)
        is_equality = is_equality or not {"toBe", "assert_eq"}.isdisjoint(tokens)
        is_plain = {"not", "!", "-", "~", "[", "{", "+", "*"}.isdisjoint(tokens)
        return is_equality and is_plain and operands[:half] == operands[half:] and _is_even(tokens)


_CODE = syntax.BLOCKS | syntax.LAMBDAS | {"command", "test_command"}


def among(
    found: Sequence[Statement], language: Language, helpers: Container[str] = ()
) -> Iterator[Assertion]:
    """`helpers` names the functions that check something for whoever calls them."""
    by_node, seen = {it.node: it for it in found}, set()
    for statement in (it for it in found if not it.is_row and not _is_a_definition(it)):
        if _fails_outright(statement.tokens):
            parents = (it for it in statement.node.ancestors if it.kind not in syntax.BLOCKS)
            parent = next(parents, statement.node)
            if parent.kind in syntax.CONDITIONS:
                guard = by_node.get(parent) or by_node.get(parent.parent or parent)
                if parent not in seen:
                    seen.add(parent)
                    yield Assertion(_guard(parent, guard), is_inverted=True)
            elif statement.tokens[0] not in ("raise", "throw"):
                yield Assertion(statement)
        elif _asserts(statement.tokens, language):
            yield Assertion(statement)
        elif any(a in helpers and b == "(" for a, b in pairwise(statement.tokens)):
            assertion = Assertion(statement)
            assertion.is_delegated = True
            yield assertion


def _guard(condition: syntax.Node, known: Statement | None) -> Statement:
    return known if known and known.node is condition else Statement(condition)


def _is_a_definition(statement: Statement) -> bool:
    node = statement.node
    is_defined = node.kind in syntax.FUNCTIONS | syntax.IMPORTS | syntax.CLASSES
    return is_defined or node.kind == "decorated_definition" or node.kind in syntax.ANNOTATIONS


def _fails_outright(tokens: Tokens) -> bool:
    if tokens[:2] in (("raise", "AssertionError"), ("panic", "!"), ("exit", "1"), ("fail", "(")):
        return True
    is_a_method = tokens[1:2] == (".",) and tokens[0] in ("t", "tb", "b", "self", "pytest")
    return tokens[0] == "throw" or (is_a_method and not _FAILS.isdisjoint(tokens[2:3]))


def _asserts(tokens: Tokens, language: Language) -> bool:
    if tokens[0] == "assert" or (language is SHELL and tokens[0] in _SHELL_CHECKS):
        return True
    if language is JAVASCRIPT and tokens[:2] == ("t", ".") and len(tokens) > 2:
        return tokens[2] not in ("test", "end", "plan", "skip", "todo", "mock", "after", "before")
    if language is GO and tokens[:2] == ("require", "."):
        return True
    for name, after in pairwise(tokens):
        is_used = after in ("(", "!") or (after == "." and name.startswith(("assert", "should")))
        is_bare = name == tokens[0] and (syntax.is_name(after) or syntax.is_literal(after))
        is_unwrapping = language is RUST and name.startswith("expect")
        if (is_used or is_bare) and not is_unwrapping and _ASSERTS.fullmatch(name):
            return True
    return "is_expected" in tokens


def _is_grammar(name: str) -> bool:
    patterns = (_ASSERTS, _MATCHER, _THROWS, _NEAR)
    is_matcher = name.lower().endswith(("equal", "equals"))
    return name in _GRAMMAR or is_matcher or any(it.fullmatch(name) for it in patterns)


def _is_even(tokens: Tokens) -> bool:
    """Whether neither side of a comparison has a call that the other lacks."""
    calls = [a for a, b in pairwise(tokens) if b == "(" and syntax.is_name(a)]
    own = [it for it in calls if not _is_grammar(it) or it == "len"]
    return len(own) % 2 == 0


def _is_wider(old: Tokens, new: Tokens) -> bool:
    """Whether a tolerance, which is the last number, has grown. Digits count the other way."""
    was, now = ([it for it in tokens if it[:1].isdigit()] for tokens in (old, new))
    if len(now) > len(was):
        return now[: len(was)] == was
    try:
        growth = float(now[-1]) - float(was[-1]) if now[:-1] == was[:-1] else 0
    except (ValueError, IndexError):
        return False
    if not {"places", "toBeCloseTo"}.isdisjoint(new):
        return growth < 0 and now[-1].isdigit()
    return growth > 0 and not {"abs", "rel", "delta", "abs_tol", "rel_tol", "atol"}.isdisjoint(new)
