"""A file of tests: its cases, its helpers, and what each of them does and checks."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from tracker.checks.diff import assertions, statements, syntax
from tracker.checks.diff.assertions import Assertion
from tracker.checks.diff.languages import JAVA, PYTHON, SHELL, Language
from tracker.checks.diff.paths import is_collected
from tracker.checks.diff.statements import Statement
from tracker.checks.diff.syntax import ANNOTATIONS, CALLS, FUNCTIONS, Node, Tokens
from tracker.errors import quoted

_SCRIPT_SUPPORT = r"(?:^|/)_|helper|common|util|lib|setup|install|fixture|run"
_BODIES = syntax.LAMBDAS | {"block"}


class Unit:
    """A test case, a helper, or all the rest of a file, which has no name."""

    def __init__(self, suite: "Suite", node: Node, name: str, *, is_case: bool = False) -> None:
        self.suite, self.path, self.node, self.name = suite, suite.path, node, name
        self.is_case = is_case
        self.statements: list[Statement] = []
        self.assertions: list[Assertion] = []
        # How surely the runner collects it. A case that moves to a lower rank no longer runs.
        self.rank = 0

    @cached_property
    def groups(self) -> Tokens:
        """The classes and the groups that it lies in."""
        named = (_group_name(it, self.suite.language) for it in self.node.ancestors)
        return tuple(filter(None, named))[::-1]

    @property
    def place(self) -> tuple[str, Tokens, str]:
        return self.path, self.groups, self.name

    @cached_property
    def steps(self) -> list[Tokens]:
        """What it does, whatever it is called."""
        own = (self.name, f'"{self.name}"') if self.is_case else ()
        return [
            tuple(token for token in it.tokens if token not in own)
            if it.node.holds(self.node)
            else it.tokens
            for it in self.statements
        ]

    @property
    def tokens(self) -> Tokens:
        return tuple(token for step in self.steps for token in step)

    @property
    def title(self) -> str:
        return quoted(self.name) if self.name else "the file"

    @property
    def live(self) -> list[Assertion]:
        return [it for it in self.assertions if it.is_live]


class Suite:
    """`parts` are the parts of the file that are tests, where some are code."""

    def __init__(
        self, path: str, language: Language, tree: Node, parts: Sequence[Node] | None = None
    ) -> None:
        self.path, self.language, self.tree = path, language, tree
        self.parts = tree.children if parts is None else parts
        self.units = [Unit(self, tree, "")]
        self._owners = dict.fromkeys(self._nodes, self.units[0])
        for node in self._nodes:
            self._add(node)
        found = [it for it in statements.of(tree) if it.node in self._owners]
        for statement in found:
            self._owners[statement.node].statements.append(statement)
        checking = {self._owners[it.statement.node] for it in assertions.among(found, language)}
        helpers = {it.name for it in checking if not it.is_case}
        for assertion in assertions.among(found, language, helpers):
            self._owners[assertion.statement.node].assertions.append(assertion)
        self._rank()

    @property
    def cases(self) -> list[Unit]:
        return [it for it in self.units if it.is_case]

    def owner(self, node: Node) -> Unit:
        return self._owners[node]

    @cached_property
    def _nodes(self) -> list[Node]:
        return [node for part in self.parts for node in part.within]

    def _add(self, node: Node) -> None:
        outer = self._owners[node]
        title = self._title(node)
        is_helper = node.kind in FUNCTIONS and not outer.name
        # A function within a test is a part of it, whatever it is called.
        if (title is None and not is_helper) or (node.kind in FUNCTIONS and outer.is_case):
            return
        unit = Unit(self, node, node.name if title is None else title, is_case=title is not None)
        self.units.append(unit)
        for part in _with_annotations(node):
            self._owners.update(dict.fromkeys(part.within, unit))

    def _title(self, node: Node) -> str | None:
        """None unless it is a test case."""
        language = self.language
        if node.kind in FUNCTIONS:
            marks = {it.callee[-1] for it in annotations(node) if it.callee}
            is_junit_3 = language is JAVA and node.name.startswith("test")
            is_junit_3 = is_junit_3 and "TestCase" in self.tree.tokens
            is_case = re.match(language.named, node.name) or marks & language.annotated
            return node.name if is_case or is_junit_3 else None
        return _title_of_call(node, language.called)

    def _rank(self) -> None:
        """A plain script is one test, which passes if it exits with 0."""
        top = 2 if self.language.is_inline or is_collected(self.path) else 1
        name = self.path.rpartition("/")[2]
        is_script = self.language is SHELL and top == 2 and self.parts and not self.cases
        if is_script and ("test" in name or not re.search(_SCRIPT_SUPPORT, name)):
            self.units[0].name, self.units[0].is_case = name, True
        last = {it.place: it for it in self.cases}
        for case in self.cases:
            is_shadowed = self.language is PYTHON and last[case.place] is not case
            case.rank = 0 if is_shadowed else top - self._is_passed_over(case)

    def _is_passed_over(self, case: Unit) -> bool:
        for it in case.node.ancestors if self.language is PYTHON else ():
            bases = {one.text for one in it.arguments} - {"object"}
            is_plain_class = it.kind in syntax.CLASSES and not (bases or it.name.startswith("Test"))
            if is_plain_class or it.kind in FUNCTIONS:
                return True
        return bool(case.name != self.units[0].name and Statement(case.node).dead)


def annotations(function: Node) -> list[Node]:
    outside = (it for part in _with_annotations(function) for it in (part, *part.children))
    inside = (one for it in function.children if it.kind == "modifiers" for one in it.children)
    return [it for it in (*outside, *inside) if it.kind in ANNOTATIONS]


def _with_annotations(node: Node) -> Iterator[Node]:
    """The nodes that make up a definition, or the statement that a call is."""
    parent = node.parent
    if parent and parent.kind in ("decorated_definition", "expression_statement"):
        yield parent
        return
    yield node
    for before in reversed(parent.children[: parent.children.index(node)] if parent else ()):
        if before.kind != "attribute_item":
            return
        yield before


def _title_of_call(node: Node, names: frozenset[str]) -> str | None:
    if node.kind not in CALLS or not names:
        return None
    if names.isdisjoint((*node.callee[:1], ".".join(node.callee[:2]))):
        return None
    arguments = node.arguments
    has_body = any(it.kind in _BODIES for it in (*arguments, *node.children))
    first = arguments[0] if arguments and arguments[0].kind not in _BODIES else None
    if not has_body and not (first and first.text.startswith('"') and "todo" in node.callee):
        return None
    return "".join(first.tokens).strip('"`') if first else ""


def _group_name(node: Node, language: Language) -> str | None:
    if node.kind in syntax.CLASSES:
        return node.name
    return _title_of_call(node, language.groups | language.called)
