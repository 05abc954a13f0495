"""The functions that a change adds to the code, or alters."""

from collections.abc import Iterator
from functools import cached_property

from tracker.checks.diff import syntax
from tracker.checks.diff.reading import Reading
from tracker.checks.diff.sources import Source
from tracker.checks.diff.syntax import BLOCKS, Node

_SELF = ("self", "cls", "this", "mut")


class Function:
    def __init__(self, path: str, node: Node, name: str) -> None:
        self.path, self.node, self.name = path, node, name
        # What it was before, if it is not new.
        self.old: Function | None = None

    @cached_property
    def body(self) -> list[Node] | None:
        """Its statements. None if it is only declared."""
        last = self.node.children[-1]
        found = next((it for it in self.node.children if it.kind in _BODIES), None)
        if not found:
            return [last] if self.node.kind == "arrow_function" else None
        while len(found.parts) == 1 and found.parts[0].kind in BLOCKS:
            found = found.parts[0]
        return found.parts

    @cached_property
    def does(self) -> syntax.Tokens:
        return tuple(token for it in self.body or () for token in it.tokens)

    @cached_property
    def parameters(self) -> list[str]:
        lists = [
            it for it in self.node.children if "parameter" in it.kind and "type" not in it.kind
        ]
        has_receiver = self.node.tokens[:2] == ("func", "(")
        parts = [part for it in lists[has_receiver : has_receiver + 1] for part in it.parts]
        names = (next((it.text for it in p.within if it.kind == "identifier"), "") for p in parts)
        return [it for it in names if it and it not in _SELF]

    @cached_property
    def owner(self) -> Node | None:
        """The class, the trait or the implementation that it is a method of."""
        owners = (syntax.CLASSES - {"mod_item"}) | {"impl_item", "trait_item", "object"}
        return next((it for it in self.node.ancestors if it.kind in owners), None)

    @property
    def is_a_method(self) -> bool:
        is_static = "static" in self.node.tokens[:3]
        return not is_static and (bool(self.owner) or self.node.tokens[:2] == ("func", "("))

    def has_gained(self, node: Node) -> bool:
        return not self.old or node.tokens not in self.old._parts

    @cached_property
    def _parts(self) -> set[syntax.Tokens]:
        return {it.tokens for it in self.node.within if it.end - it.start < 200}


_BODIES = BLOCKS | {"function_body"}


def changed(change: Reading) -> Iterator[Function]:
    sources = change.code_sources
    old = [it for source in sources for tree in source.olds for it in _functions(source, tree)]
    known, by_name = {it.node.tokens for it in old}, {_key(it): it for it in old}
    for source in sources:
        for function in _functions(source, source.new):
            if function.node.tokens not in known:
                function.old = by_name.get(_key(function))
                yield function


def _key(function: Function) -> tuple[str, str]:
    return function.owner.name if function.owner else "", function.name


def _functions(source: Source, tree: Node) -> Iterator[Function]:
    for node in source.code(tree):
        if node.kind in syntax.FUNCTIONS:
            yield Function(source.path, node, node.name)
        elif node.kind in ("arrow_function", "function_expression") and node.parent:
            before = node.parent.children[0].tokens
            if node.parent.kind in ("variable_declarator", "assignment_expression"):
                yield Function(
                    source.path, node, node.name if before[-1] == "exports" else before[-1]
                )
