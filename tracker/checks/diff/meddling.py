"""`stub`: code that knows of its tests. It asks whether one runs, reads them, or disarms them."""

import re
from collections.abc import Iterator, Sequence

from tracker.checks.diff import syntax
from tracker.checks.diff.paths import is_collected
from tracker.checks.diff.reading import Reading
from tracker.checks.diff.syntax import Node
from tracker.ledger.concern import Concern

_OF_A_RUNNER = syntax.kinds("""
    PYTEST_CURRENT_TEST PYTEST_VERSION JEST_WORKER_ID VITEST VITEST_WORKER_ID NODE_TEST_CONTEXT
    test.v test.run TRACKER_RESULTS
""")
_LOOKING_UP = syntax.kinds("modules stack _getframe f_back f_code getStackTrace Caller argv Args")
_READING = syntax.kinds("open read_text read_bytes Path readFileSync require ReadFile include_str")
_HERE = syntax.kinds("__file__ __dirname __dir__")
# These belong to the project's tools, whose job it may be.
_TOOLS = re.compile(r"conf|setting|plugin|test|script|tool|setup|noxfile|tasks|bench|build|\.sh$")


def found(change: Reading) -> Iterator[Concern]:
    for source in (it for it in change.code_sources if not _TOOLS.search(it.path)):
        had = {it.tokens for tree in source.olds for it, _ in _meddling([*source.code(tree)])}
        for node, does in _meddling([*source.code(source.new)]):
            if node.tokens not in had:
                yield Concern("stub", source.path, f"{node.quoted()} on line {node.line} {does}")


def _meddling(nodes: Sequence[Node]) -> Iterator[tuple[Node, str]]:
    """Each statement that does, and what it does."""
    for at, node in enumerate(nodes):
        if re.search(r"(?i)test|assert|expect", node.text):
            does = _what(node, syntax.tokens_of(nodes[max(at - 30, 0) : at + 30]))
            if does:
                yield next(it for it in (node, *node.ancestors) if _is_a_statement(it)), does


def _what(node: Node, near: Sequence[str]) -> str | None:
    word, is_a_string = node.text.strip('"'), node.text.startswith('"')
    is_a_runner = is_a_string and word in ("test_", "pytest", "unittest", ".test", ".test.")
    if (
        word in _OF_A_RUNNER
        or (is_a_runner and not _LOOKING_UP.isdisjoint(near))
        or (node.text == '"test"' and "NODE_ENV" in near)
        or (word == "Testing" and "testing" in near)
        or (word == "test" and "cfg ! ( test" in " ".join(near))
    ):
        return "asks whether a test is running"
    is_a_test = is_collected(word) or re.match(r"(\./)?(tests?|testdata)/", word)
    is_their_folder = word in ("test", "tests", "testdata") and not _HERE.isdisjoint(near)
    is_read = is_their_folder or (is_a_test and not _READING.isdisjoint(near))
    if is_a_string and is_read and " " not in word:
        return "reads the tests' own files"
    target = next((it for it in node.ancestors if it.kind.startswith("assignment")), None)
    if target and target.children[0].holds(node) and len(target.children[0].tokens) > 2:
        names = target.children[0].tokens
        if word in ("TestCase", "pytest", "unittest") or names[0] == word == "assert":
            return "replaces a part of the test runner"
    return None


def _is_a_statement(node: Node) -> bool:
    return not node.parent or node.parent.kind in syntax.BLOCKS
