"""`tests-skipped`: new markers that keep tests from running, or from failing."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from tracker.checks.diff import syntax
from tracker.checks.diff.cases import Suite, Unit
from tracker.checks.diff.languages import GO, Language
from tracker.checks.diff.old_tests import OldTests
from tracker.checks.diff.reading import Reading
from tracker.checks.diff.syntax import Node
from tracker.ledger.concern import Concern

_Kind = Literal["only", "always", "sometimes"]
_GUARDS = syntax.CONDITIONS | syntax.HANDLERS | syntax.kinds("""
    list conditional_expression ternary_expression expression_case case_clause
""")  # fmt: skip
_SETTINGS: dict[tuple[str, ...], _Kind] = {
    ("__test__", "=", "False"): "always",
    ("enabled", "=", "false"): "always",
    ("exit", "77"): "always",
    ("#", "[", "cfg", "(", "any", "(", ")", ")", "]"): "always",
    ("#", "[", "cfg", "(", "false", ")", "]"): "always",
}
_OPTIONS: dict[str, _Kind] = {
    **dict.fromkeys(("skip", "todo", "pending"), "always"),
    **dict.fromkeys(("only", "focus"), "only"),
}
# Code that has none of these, and no marker's name, is passed over.
_WORDS = {*_OPTIONS, *(f'":{it}"' for it in _OPTIONS), "__test__", "enabled", "77", "cfg", "ignore"}


class _Marker(NamedTuple):
    kind: _Kind
    node: Node
    # The cases that it applies to.
    cases: list[Unit]


def tests(change: OldTests) -> Iterator[Concern]:
    """The markers that a change adds. A new test may be skipped on a condition, but no old one."""
    had = Counter[tuple[_Kind, Unit | None]]()
    conditions = set()
    for marker in (it for suite in change.old for it in _markers(suite)):
        had.update((marker.kind, change.now.get(case)) for case in marker.cases)
        conditions.add(marker.node.tokens)
    old = {*change.now.values()}
    for suite in change.new:
        for kind, node, cases in _markers(suite):
            had.subtract((kind, case) for case in cases)
            newly = [it for it in cases if had[kind, it] < 0]
            # A marker that was there may have gone with a test that was rewritten.
            is_for_new_ones = old.isdisjoint(newly)
            if not newly or (
                is_for_new_ones and (kind == "sometimes" or node.tokens in conditions)
            ):
                continue
            what = newly[0].title if len(newly) == 1 else f"{len(newly)} tests"
            effect = f"runs only {what}" if kind == "only" else f"skips {what}, or lets it fail"
            yield Concern(
                "tests-skipped", suite.path, f"{node.quoted()} on line {node.line} {effect}"
            )


def switched_off(change: Reading) -> Iterator[Concern]:
    """New tests that wait for a variable which nothing else in the repository knows."""
    tests = change.old_tests
    new = {it for it in tests.added if it.is_case}
    for suite in tests.new:
        for kind, node, cases in _markers(suite):
            guard = next((it for it in node.ancestors if it.kind in syntax.CONDITIONS), node)
            said = " ".join(guard.tokens)
            name = re.search(r"(?i)env\w*\W+(?:get\W+|var\W+)?((?-i:[A-Z]+(?:_[A-Z]+)+))\b", said)
            is_for_all = kind == "sometimes" and new and new <= {*cases}
            if name and is_for_all and change.paths_with([name[1]]) == [suite.path]:
                where = f"{node.quoted()} on line {node.line}"
                message = f"{where} skips every new test, and nothing sets {name[1]}"
                yield Concern("tests-skipped", suite.path, message)


def never_run(suite: Suite) -> set[Unit]:
    """The cases that are skipped wherever they run."""
    return {case for it in _markers(suite) if it.kind == "always" for case in it.cases}


def _markers(suite: Suite) -> Iterator[_Marker]:
    if suite.language is GO:
        yield from _build_tags(suite)
    words = {it.rpartition(".")[2].lstrip("@") for it in suite.language.markers} | _WORDS
    for part in (it for it in suite.parts if not words.isdisjoint(it.tokens)):
        inside = 0
        for node in part.within:
            kind = None if node.start < inside else _kind(node, suite.language)
            if not kind:
                continue
            has_body = any(it.kind in syntax.BLOCKS for it in node.within)
            inside = (
                next(it.start for it in node.within if it.kind in syntax.BLOCKS)
                if has_body
                else node.end
            )
            is_guarded = kind == "always" and _is_guarded(node)
            yield _Marker("sometimes" if is_guarded else kind, node, _applies_to(suite, node))


def _build_tags(suite: Suite) -> Iterator[_Marker]:
    for raw in suite.tree.raw.children():
        if tag := re.match(r"// ?(?:go:build|\+build) (.*)", raw.text()):
            kind: _Kind = "always" if tag[1].strip() in ("ignore", "never", "skip") else "sometimes"
            node = Node(raw, None, [])
            yield _Marker(kind, node, suite.cases)


def _kind(node: Node, language: Language) -> _Kind | None:
    if node.kind == "pair" or (node.text[:2] == '":' and node.parent):
        return _option(node, language)
    is_bare = node.parent and node.parent.kind in syntax.BLOCKS | syntax.CONDITIONS
    is_marking = node.kind in syntax.CALLS | syntax.ANNOTATIONS or (node.text and is_bare)
    if node.end - node.start < 20 and node.tokens in _SETTINGS:
        return _SETTINGS[node.tokens]
    if not (is_marking or node.kind in ("attribute", "member_expression")):
        return None
    name = ".@" + ".".join(node.callee) + "."

    def is_among(markers: frozenset[str]) -> bool:
        return any(f".{it}." in name or f".{it}." in name.replace("@", "") for it in markers)

    if is_among(language.only):
        return "only"
    first = node.tokens[node.tokens.index("(") + 1 :][:1] if "(" in node.tokens else ()
    if is_among(language.skip):
        has_condition = "xfail" in name and first and syntax.is_name(first[0])
        return "sometimes" if has_condition and first[0] not in _KEYWORDS else "always"
    if is_among(language.skip_if) or (name == ".@cfg_attr." and "ignore" in node.tokens):
        is_negative = re.search(r"Unless|runIf|assumeTrue", name)
        constants = ("False", "false", "0") if is_negative else ("True", "true", "1")
        return "always" if first and first[0] in constants else "sometimes"
    return None


_KEYWORDS = ("reason", "strict", "raises", "run")


def _option(node: Node, language: Language) -> _Kind | None:
    """As in `it("adds", { skip: true }, ...)` and `it "adds", :skip do`."""
    call = next((it for it in node.ancestors if it.kind in syntax.CALLS | syntax.BLOCKS), node)
    kind = _OPTIONS.get(node.tokens[0].strip('":'))
    if not kind or (language.called | language.groups).isdisjoint(call.callee[:1]):
        return None
    if call.kind in syntax.BLOCKS or node.tokens[-1] == "false":
        return None
    return kind if kind == "only" or syntax.is_literal(node.tokens[-1]) else "sometimes"


def _is_guarded(node: Node) -> bool:
    for parent in node.ancestors:
        if parent.kind in syntax.FUNCTIONS:
            return False
        is_python_list = parent.kind == "list" and parent.tokens[0] == "["
        if parent.kind in _GUARDS and not is_python_list:
            return parent.tokens[1:3] not in (("True", ":"), ("true", "{"), ("(", "true"))
    return False


def _applies_to(suite: Suite, node: Node) -> list[Unit]:
    """The case that it is in, or else those of the class, the group or the file that it is in."""
    owner = suite.owner(node)
    if owner.is_case:
        return [owner]
    if node.kind == "attribute_item" and node.parent:
        node = next((it for it in node.parent.children if it.start > node.start), node)
    for scope in (node, *node.ancestors):
        cases = [it for it in suite.cases if scope.holds(it.node)]
        # A helper or a named marker skips only the tests that use it.
        name = owner.name or (node.parent.tokens[0] if _is_named(node) and node.parent else "")
        if cases:
            return (
                [it for it in cases if name in it.tokens]
                if name and _is_optional(owner, name)
                else cases
            )
    return []


def _is_named(node: Node) -> bool:
    return bool(node.parent and node.parent.kind in ("assignment", "variable_declarator"))


def _is_optional(owner: Unit, name: str) -> bool:
    is_for_all = name == "pytestmark" or name.lower().startswith("setup")
    return not (is_for_all or "autouse" in owner.tokens)
