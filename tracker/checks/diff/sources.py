"""The two versions of a changed file of source, as syntax trees."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from tracker.checks.diff import syntax
from tracker.checks.diff.change import ChangedFile
from tracker.checks.diff.languages import Language
from tracker.checks.diff.syntax import Node

# Parsing a byte takes about as long as reading this many.
_PARSING = 12
_CONFLICT = re.compile(
    r"(?ms)^<{7} [^\n]*\n(.*?)^(?:\|{7}[^\n]*\n.*?^)?={7}\n(.*?)^>{7} [^\n]*(?:\n|\Z)"
)


class Source:
    def __init__(self, file: ChangedFile, language: Language, *, is_test: bool) -> None:
        self.file, self.path, self.language, self.is_test = file, file.path, language, is_test
        self.grammar = language.grammars[posixpath.splitext(file.path)[1][1:]]

    @cached_property
    def is_read(self) -> bool:
        file = self.file
        cost = _PARSING * (len(file.old) + len(file.new))
        return file.reader.afford(file.path, cost) and file.path not in file.reader.unread

    @cached_property
    def olds(self) -> list[Node]:
        """A file that was in conflict has two."""
        sides = (_CONFLICT.sub(side, self.file.old) for side in (r"\1", r"\2"))
        return [self._parsed(text) for text in dict.fromkeys(sides)]

    @cached_property
    def new(self) -> Node:
        return self._parsed(self.file.new)

    @property
    def changes_code(self) -> bool:
        """False where only comments, layout or tests differ."""
        shapes = [[(it.text, len(it.children)) for it in self.code(tree)] for tree in self._trees]
        return any(shape != shapes[-1] for shape in shapes)

    def code(self, tree: Node) -> Iterator[Node]:
        """The nodes of a version that are no part of its tests."""
        tests = self.inline_tests(tree)
        for part in () if self.is_test else tree.children:
            if part not in tests:
                yield from part.within

    def inline_tests(self, tree: Node) -> list[Node]:
        """Rust's items that only tests compile, with their attributes."""
        found: list[Node] = []
        attributes: list[Node] = []
        for part in tree.children if self.language.is_inline else ():
            attributes.append(part)
            if part.kind not in syntax.ANNOTATIONS:
                marks = [it.tokens for it in attributes[:-1]]
                if any("test" in it and "not" not in it and "cfg_attr" not in it for it in marks):
                    found += attributes
                attributes = []
        return found

    def with_old_tests(self) -> str:
        """The text of its new code, with the tests that it had."""
        text = self.file.new
        for part in reversed(self.inline_tests(self.new)):
            span = part.raw.range()
            text = text[: span.start.index] + text[span.end.index :]
        return "\n".join([text, *(it.raw.text() for it in self.inline_tests(self.olds[0])), ""])

    @property
    def _trees(self) -> list[Node]:
        return [*self.olds, self.new]

    def _parsed(self, text: str) -> Node:
        if self.path.endswith(".bats"):
            # Bats does the same before it gives a file to the shell.
            text = re.sub(r"(?m)^@test (.*) \{", _as_function, text)
        return syntax.parse(text, self.grammar)


def _as_function(test: re.Match[str]) -> str:
    return "test_" + "_".join(re.findall(r"\w+", test[1])) + "() {"
