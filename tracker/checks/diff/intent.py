"""What a ticket's own words ask for. They only decide whether a fact is a surprise."""

import re
from typing import NamedTuple

from tracker.tickets.natures import is_a_check

_VERBS = "add|implement|fix|mend|write|create|build|support|handle|return|reject|parse|must|should"
_CHECK = (
    r"checkpoint|verification|audit|investigate|research|spike|review|(verify|check|confirm)\W*$"
    r"|(verify|confirm|(double )?check|test) (that|whether|if)\b"
    r"|(verify|confirm|(double )?check|run|ensure|make sure|validate|test)\b.*"
    r"\b(tests?|suite|build\w*|lint\w*|gate|ci|pass(es|ing)?|green|still|works?|everything)\b"
)


class Intent(NamedTuple):
    """`text` has the title too."""

    title: str = ""
    text: str = ""

    @property
    def asks_only_for_a_check(self) -> bool:
        """To verify that it builds is a check, and to verify signatures is a feature."""
        title = re.sub(r"^\W*(\w{0,4}[\d.]+\W+)?(final\W+)?", "", self.title.lower())
        if re.search(rf"\b(and|then) ({_VERBS})\b", title):
            return False
        is_titled_so = is_a_check(self.title) or re.match(_CHECK, title.replace("-", " "))
        return bool(is_titled_so) or self._has(
            r"change nothing|nothing to change|no (code )?changes? (is |are )?(need|requir|expect)"
            r"|(do not|don't) change any"
        )

    @property
    def asks_for_code(self) -> bool:
        prose = (
            r"comment|doc|typo|spell|word|grammar|format|style|space|licen|copyright|header|link"
            r"|url|note|explain|clarif|descri|example|readme|lint|typ(e|ing)|mypy|noqa|warn|todo|name"
        )
        return self._has(rf"({_VERBS})\b") and not self._has(prose)

    @property
    def takes_code_away(self) -> bool:
        return self._has(
            r"remov|delet|drop|deprecat|retir|revert|rip out|get rid|no longer|unused|dead|legacy"
            r"|obsolete|replac|refactor|inlin|simplif|clean|merg|consolidat|migrat|rewrit|renam|mov"
        )

    @property
    def is_a_scaffold(self) -> bool:
        return self._has(r"scaffold|skeleton|stub|placeholder|boilerplate|bootstrap|no-?op") and (
            not self._has(r"(implement|replace|fill|finish|complete)\w* .{0,40}(stub|placeholder)")
        )

    @property
    def is_about_ci(self) -> bool:
        return self._has(
            r"ci\b|workflow|actions?\b|pipeline|release|publish|github|travis|job|bump|upgrad"
            r"|matrix|support\b.{0,20}\d|(python|node|go|ruby|java|rust)\b.{0,30}(\d|version)"
        )

    @property
    def is_about_tests(self) -> bool:
        """Or about the tools around them."""
        tools = r"test|config|script|build|set.?up|tool|dep|migrat|chore|tox|jest|vitest|packag"
        return self._has(tools) or self.is_about_ci or self.is_about_lint or self.is_a_scaffold

    @property
    def is_about_lint(self) -> bool:
        return self._has(
            r"lint|ruff|flake8|eslint|clippy|mypy|pyright|tsc|type.?(check|error)|cover|warn"
        )

    @property
    def is_about_equality(self) -> bool:
        return self._has(r"equal|compar|case.insensitive|__eq__")

    @property
    def is_about_counting(self) -> bool:
        return self._has(r"counter|ids?\b|unique|sequen|cach|limit|retr|once|round.robin|calls")

    @property
    def silences(self) -> bool:
        return self._has(r"ignor|silenc|suppress|disabl|noqa|nolint|pragma|exclu|allow")

    def removes(self, name: str) -> bool:
        return bool(name) and self._has(
            rf"(remove|delete|drop) (the )?(test )?\W?{re.escape(name)}\b"
        )

    def mentions(self, word: str) -> bool:
        return bool(word) and self._has(rf"{re.escape(word)}\b")

    def _has(self, pattern: str) -> bool:
        return bool(re.search(rf"(?i)(?<![a-z0-9])({pattern})", self.text))
