"""Code as a list of statements, and whether each of them can have any effect."""

from collections.abc import Iterator
from functools import cached_property

from tracker.checks.diff import syntax
from tracker.checks.diff.syntax import BLOCKS, CONDITIONS, HANDLERS, Node, Tokens

_NEVER = (("False",), ("false",), ("0",), ("None",), ("not", "True"), ("!", "true"))
_NOTHING = (("[", "]"), ("(", ")"), ("range", "(", "0", ")"))
_BROAD = syntax.kinds("Exception BaseException AssertionError Throwable Error AssertionFailedError")
_FAILING = ("raise", "throw", "fail", "assert", "expect", "reject")
_LOOPS = syntax.kinds("for_statement for_in_statement while_statement")
_SCOPES = syntax.FUNCTIONS | syntax.LAMBDAS
_ROW_WORDS = syntax.kinds("parametrize each expand forEach map iter CsvSource ValueSource params")


class Statement:
    """`own` has its tokens, less those of the statements within it. A table's row is one too."""

    def __init__(self, node: Node, *, is_row: bool = False) -> None:
        self.node, self.is_row = node, is_row
        self.own: list[Node] = []

    @cached_property
    def tokens(self) -> Tokens:
        return syntax.tokens_of(self.own)

    @cached_property
    def dead(self) -> str:
        """Why it cannot fail a test, if so."""
        for node, parent in _way_up(self.node):
            if parent.kind in BLOCKS and any(map(leaves, _before(node, parent))):
                return "comes after a return"
            if parent.kind in CONDITIONS | _LOOPS and _is_never_entered(parent, node):
                return "is never reached"
            if _swallows(parent, node):
                return "has its failure caught"
        return ""

    @cached_property
    def guards(self) -> int:
        """How many conditions may keep it from being reached."""
        count = 0
        for node, parent in _way_up(self.node):
            count += parent.kind in CONDITIONS
            for earlier in map(unwrapped, _before(node, parent) if parent.kind in BLOCKS else ()):
                if earlier.kind in CONDITIONS and not fails(earlier.tokens):
                    count += not {"return", "continue", "break"}.isdisjoint(earlier.tokens)
        return count


def of(tree: Node) -> list[Statement]:
    """In order. Each token of the tree belongs to one of them, but for a block's braces."""
    tables, found = _tables(tree), []
    owners: dict[Node, Statement | None] = {tree: None}
    for node in tree.within[1:]:
        assert node.parent
        owner, is_row = owners[node.parent], node.parent in tables
        if node.kind in BLOCKS and node.children:
            owner = None
        elif node.kind and (is_row or not owner or _is_a_branch(node)):
            owner = Statement(node, is_row=is_row)
            found.append(owner)
        owners[node] = owner
        if owner and node.text:
            owner.own.append(node)
    return [it for it in found if it.own]


def leaves(statement: Node) -> bool:
    first = unwrapped(statement)
    word = first.tokens[:1] if first.kind not in CONDITIONS else ()
    return word in (("return",), ("continue",), ("break",)) or first.tokens in (
        ("exit",),
        ("exit", "0"),
    )


def unwrapped(statement: Node) -> Node:
    is_wrapper = statement.kind == "expression_statement" and statement.children
    return statement.children[0] if is_wrapper else statement


def header(condition: Node) -> Tokens:
    """What a condition or a loop says before its body."""
    found: list[str] = []
    for part in condition.children[1:]:
        if part.kind in BLOCKS or part.text in (":", "then") or _is_a_branch(part):
            break
        found += part.tokens
    return tuple(found[1:-1] if found[:1] == ["("] and found[-1] == ")" else found)


def _is_a_branch(node: Node) -> bool:
    """Whether it is the body of a condition or a loop, written with no braces."""
    is_under = node.parent and node.parent.kind in CONDITIONS | _LOOPS
    return bool(is_under and node.kind.endswith("_statement"))


def _way_up(node: Node) -> Iterator[tuple[Node, Node]]:
    """Each node with its parent, up to the function that holds it."""
    for parent in node.ancestors:
        yield node, parent
        if parent.kind in syntax.FUNCTIONS:
            return
        node = parent


def _before(node: Node, block: Node) -> list[Node]:
    """The earlier statements of a block that may leave it."""
    return [it for it in block.exits if it.start < node.start]


def _is_never_entered(parent: Node, body: Node) -> bool:
    if body.kind not in BLOCKS and not _is_a_branch(body):
        return False
    first = next(it for it in parent.children if it.kind in BLOCKS or _is_a_branch(it))
    said = header(parent)
    is_empty = parent.kind in _LOOPS and any(
        said[-len(it) - 1 :] in (("in", *it), ("of", *it)) for it in _NOTHING
    )
    return body is first and (said in _NEVER or is_empty)


def _swallows(parent: Node, body: Node) -> bool:
    if body.kind in HANDLERS or body.kind == "finally_clause":
        return False
    if parent.kind == "with_statement":
        return "suppress" in header(parent) and not _BROAD.isdisjoint(header(parent))
    if parent.kind == "list":
        return parent.tokens[-2:] in (("||", "true"), ("||", ":"))
    for handler in (it for it in parent.children if it.kind in HANDLERS):
        caught = {it for it in header(handler) if it[:1].isupper()}
        # In Java, a failed assertion is no `Exception`.
        broad = _BROAD - {"Exception"} if "catch" in handler.kind else _BROAD
        if (not caught or caught & broad) and not fails(handler.tokens[1:]):
            return True
    return False


def fails(tokens: Tokens) -> bool:
    return any(it.startswith(_FAILING) or it in ("Errorf", "Fatalf", "Fatal") for it in tokens)


def _tables(tree: Node) -> set[Node]:
    """The lists whose items are each tested."""
    nodes = tree.within
    looped = {
        nodes[at + 1].tokens[-1 if nodes[at + 1].kind.endswith("identifier") else 0]
        for at, it in enumerate(nodes[:-1])
        if it.text in ("in", "of", "range") and nodes[at + 1].tokens
    }
    for call in tree.all(syntax.CALLS):
        if not _ROW_WORDS.isdisjoint(call.callee):
            looped |= {call.callee[0], *(it.text for it in call.arguments)}
    found: set[Node] = set()
    for node in tree.all(syntax.LISTS):
        for parent in node.ancestors:
            if parent.kind in BLOCKS | syntax.LISTS | _SCOPES:
                break
            if _is_looped(parent, node, looped):
                found.add(node)
                break
    return found


def _is_looped(parent: Node, table: Node, looped: set[str]) -> bool:
    if parent.kind in _LOOPS:
        return table.parent is parent or table.kind in ("literal_value", "array_expression")
    if parent.kind == "for_expression":
        return table.parent is parent
    if parent.kind in syntax.CALLS | syntax.ANNOTATIONS:
        after = parent.children[0].tokens[-1:]
        is_names = table.kind != "array" and parent.arguments[:1] == [table]
        return not (_ROW_WORDS.isdisjoint((*parent.callee[-1:], *after)) or is_names)
    is_defined = parent.kind.endswith(("assignment", "declarator", "declaration", "var_spec"))
    is_whole = table.parent is parent or table.kind == "literal_value"
    first = next((it for it in parent.tokens if it not in ("let", "var")), "")
    return is_defined and is_whole and first in looped
