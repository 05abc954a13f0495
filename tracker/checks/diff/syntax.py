"""A file's syntax tree, without its comments and its layout, so that neither changes a verdict."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from tracker.errors import quoted

if TYPE_CHECKING:
    from ast_grep_py import SgNode

Tokens = tuple[str, ...]


def kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


# What the grammars call each construct. No name means one thing in one and another in another.
FUNCTIONS = kinds("""
    function_definition function_declaration method_definition method_declaration function_item
    method singleton_method generator_function_declaration
""")
LAMBDAS = kinds("""
    arrow_function function_expression func_literal closure_expression lambda_expression lambda
    do_block lambda_literal
""")
CLASSES = kinds("class_definition class_declaration abstract_class_declaration class mod_item")
CALLS = kinds("call call_expression method_invocation macro_invocation command")
ARGUMENTS = kinds("argument_list arguments token_tree call_suffix")
ANNOTATIONS = kinds("decorator attribute_item inner_attribute_item annotation marker_annotation")
BLOCKS = kinds("""
    module program source_file block statement_block statement_list statements body_statement
    block_body compound_statement class_body declaration_list then do_group
""")
CONDITIONS = kinds("""
    if_statement if_expression if unless if_modifier unless_modifier elif_clause elsif
""")
HANDLERS = kinds("except_clause catch_clause catch_block rescue")
IMPORTS = kinds("""
    import_statement import_from_statement future_import_statement import_declaration
    use_declaration package_clause package_declaration import_list package_header
""")
LISTS = kinds("list tuple array literal_value array_expression element_value_array_initializer")
ENTRIES = kinds("pair keyed_element")
_STRINGS = kinds("""
    string string_literal interpreted_string_literal raw_string_literal template_string raw_string
    character_literal char_literal rune_literal regex heredoc_body simple_symbol
""")
_CONSTANTS = kinds("True False None true false null nil undefined")
# What is nested deeper is one token.
_DEEPEST = 120


class Node:
    """`text` is set for a token. A string is one token, in the same quotes however it was typed."""

    def __init__(self, raw: SgNode, parent: Node | None, order: list[Node]) -> None:
        # Keywords and punctuation have no kind.
        self.kind, self.parent, self.raw = raw.kind() if raw.is_named() else "", parent, raw
        self.depth: int = parent.depth + 1 if parent else 0
        self.children: list[Node] = []
        self.text = ""
        # The file's nodes in order, and the part of them that is this one and all within it.
        self._order, self.start, self.end = order, len(order), len(order) + 1

    @property
    def within(self) -> Sequence[Node]:
        return self._order[self.start : self.end]

    @cached_property
    def tokens(self) -> Tokens:
        return tokens_of(self.within)

    @property
    def line(self) -> int:
        return self.raw.range().start.line + 1

    @property
    def ancestors(self) -> Iterator[Node]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    @property
    def name(self) -> str:
        """Of a definition."""
        found = self.raw.field("name")
        named = (it.text for it in self.children if it.kind.endswith("identifier"))
        return (found.text() if found else next(named, "")).strip("`")

    @cached_property
    def callee(self) -> Tokens:
        """The names before the first arguments of a call or an annotation: `a.b(c).d` has a, b."""
        names = []
        for node in self.within:
            if (
                node.kind in ARGUMENTS | BLOCKS | LAMBDAS
                or node.text == "("
                or is_literal(node.text)
            ):
                break
            if is_name(node.text):
                names.append(node.text)
        return tuple(names[:1] if self.kind == "command" else names)

    @property
    def arguments(self) -> list[Node]:
        lists = (it for it in self.children if it.kind in ARGUMENTS)
        return [one for it in lists for one in it.parts]

    @property
    def parts(self) -> list[Node]:
        """Its children, less keywords and punctuation."""
        return [it for it in self.children if it.kind or it.text in _CONSTANTS]

    @cached_property
    def exits(self) -> list[Node]:
        """Its children that have a way out of it."""
        ways = ("return", "continue", "break", "exit")
        return [it for it in self.children if any(way in it.tokens for way in ways)]

    def holds(self, other: Node) -> bool:
        return self.start <= other.start < self.end

    def all(self, wanted: frozenset[str]) -> list[Node]:
        return [it for it in self.within if it.kind in wanted]

    def quoted(self) -> str:
        return quoted(self.raw.text().partition("\n")[0].rstrip(" {:;"))


def tokens_of(nodes: Sequence[Node]) -> Tokens:
    return tuple([it.text for it in nodes if it.text])


def is_literal(token: str) -> bool:
    return token[:1] == '"' or token[:1].isdigit() or token in _CONSTANTS


def is_name(token: str) -> bool:
    return token.replace("$", "_").isidentifier() and token not in _CONSTANTS


def literals(tokens: Sequence[str]) -> frozenset[str]:
    return frozenset(filter(is_literal, tokens))


def names(tokens: Sequence[str]) -> frozenset[str]:
    return frozenset(filter(is_name, tokens))


@lru_cache(64)
def parse(text: str, grammar: str) -> Node:
    """Text that is no valid code gives a tree of whatever can be made out."""
    order: list[Node] = []
    todo: list[tuple[SgNode, Node | None]] = [(_root(text, grammar), None)]
    while todo:
        raw, parent = todo.pop()
        node, children = Node(raw, parent, order), raw.children()
        if node.kind in _STRINGS and not any(map(_is_filled_in, children)):
            node.text = _plain_string(raw.text())
        elif children and node.depth < _DEEPEST:
            todo += [(it, node) for it in reversed(children) if not _is_layout(it)]
        else:
            node.text = raw.text().strip() if parent else ""
        order.append(node)
        if parent:
            parent.children.append(node)
    for node in reversed(order):
        node.end = node.children[-1].end if node.children else node.end
    return order[0]


def comments(text: str, grammar: str) -> Iterator[SgNode]:
    todo = [_root(text, grammar)]
    while todo:
        raw = todo.pop()
        if raw.kind().endswith("comment"):
            yield raw
        else:
            todo += reversed(raw.children())


def _root(text: str, grammar: str) -> SgNode:
    from ast_grep_py import SgRoot

    return SgRoot(text, grammar).root()


def _is_layout(raw: SgNode) -> bool:
    kind = raw.kind()
    if kind == "expression_statement":
        # A docstring.
        return [it.kind() for it in raw.children()] == ["string"]
    return kind in (",", ";") or kind.endswith("comment")


def _is_filled_in(part: SgNode) -> bool:
    return part.kind().endswith(("interpolation", "substitution", "expansion"))


def _plain_string(text: str) -> str:
    inside = re.sub(r"""^\w{0,2}#*["'`]+|["'`]+#*$|\\(?=["'])""", "", text)
    return f'"{inside}"'
