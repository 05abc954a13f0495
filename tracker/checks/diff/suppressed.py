"""What a change adds that silences a linter, a type checker or a threshold.

Most of these are harmless. Whether the gate needs one is for `checks/proof.py` to find out.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from tracker.checks.diff import settings_files, syntax
from tracker.checks.diff.change import ChangedFile
from tracker.checks.diff.reading import Reading
from tracker.checks.diff.sources import Source
from tracker.errors import quoted
from tracker.ledger.concern import Concern

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_ORDER = re.compile(
    r"(?i)\bnoqa\b|\b(?:type|pyright|ty|mypy): ?ignore|\b(?:pylint|rubocop): ?disable|\bnosec\b"
    r"|pragma: ?no ?(?:cover|branch)|\b(?:es|ox|style)lint-disable|@ts-(?:ignore|nocheck|expect)"
    r"|\b(?:istanbul|[cv]8|coverage) (?:ignore|disable)|\b(?:biome|prettier|deno-lint)-ignore"
    r"|\bnolint\b|\blint:(?:file-)?ignore|shellcheck disable|\bNOSONAR\b|\bfmt: ?(?:off|skip)"
    r"|SuppressWarnings|@Suppress\b|#!?\[(?:allow|expect)\(|no_type_check"
)
_LINT_FILES = re.compile(
    r"(?:^|/)(?:\.?ruff\.toml|\.flake8|\.?mypy\.ini|\.?pylintrc|\.coveragerc|pyrightconfig\.json"
    r"|\.eslint(?:rc[.\w]*|ignore)|eslint\.config\.\w+|[tj]sconfig[.\w]*\.json|biome\.jsonc?"
    r"|\.golangci\.\w+|\.?clippy\.toml|\.rubocop\.yml|\.nycrc[.\w]*|\.c8rc[.\w]*"
    r"|pyproject\.toml|setup\.cfg|tox\.ini|Cargo\.toml|package\.json|(?:jest|vitest)\.config\.\w+)$"
)
_SHARED = ("pyproject.toml", "setup.cfg", "tox.ini", "Cargo.toml", "package.json")
_TOOLS = r"ruff|mypy|flake8|pylint|pyright|coverage|lint|pycodestyle|nyc|c8"
_LOOSER = r"(?i)ignore|exclude|omit|disable|allow|skip|\boff\b|false|\bwarn\b|max.line|line.length"
_STRICTER = r"(?i)strict|select|disallow|warn|error|enable|deny|forbid|true|include|files"
_THRESHOLD = (
    r"(?i)(fail[-_]under|threshold\S*|\b(?:lines|branches|functions|statements))\W+([\d.]+)"
)


class Silencing(NamedTuple):
    """`without` is the file as it would be with all that silences taken back."""

    concern: Concern
    without: str


def is_for_a_linter(path: str) -> bool:
    return bool(_LINT_FILES.search(path))


def found(change: Reading) -> list[Silencing]:
    candidates = (it for it in change.sources.values() if _ORDER.search(it.file.new))
    had = Counter(
        _key(it)
        for source in change.sources.values()
        if _ORDER.search(source.file.old)
        for it in _orders(source, source.file.old)
    )
    in_code = [one for it in candidates if (one := _in_code(it, had))]
    files = (it for it in change.files if is_for_a_linter(it.path))
    return in_code + [one for it in files if (one := _in_settings(it))]


def thresholds(change: Reading) -> Iterator[Concern]:
    """A lower threshold needs no trial."""
    for file in (it for it in change.files if is_for_a_linter(it.path) and it.new_blob):
        was, now = (_thresholds(file.path, text) for text in (file.old, file.new))
        for name, value in was.items():
            if now.get(name, 0) < value:
                after = f"lowers it to {now[name]:g}" if name in now else "takes it away"
                yield Concern("suppressed", file.path, f"`{name}` was {value:g}, and this {after}")


def _thresholds(path: str, text: str) -> dict[str, float]:
    found = re.findall(_THRESHOLD, "\n".join(settings_files.lines(path, text)))
    return {name: float(value) for name, value in found if re.fullmatch(r"\d+(\.\d+)?", value)}


def _orders(source: Source, text: str) -> list[SgNode]:
    marks = [it.raw for it in syntax.parse(text, source.grammar).all(syntax.ANNOTATIONS)]
    return [
        it for it in (*syntax.comments(text, source.grammar), *marks) if _ORDER.search(it.text())
    ]


def _key(order: SgNode) -> str:
    """It may have moved, and its line may have been edited."""
    return "".join(order.text().split())


def _in_code(source: Source, had: Counter[str]) -> Silencing | None:
    text, old_lines = source.file.new, {it.strip() for it in source.file.old.split("\n")}
    lines, new = text.split("\n"), []
    orders = _orders(source, text)
    for order in sorted(
        orders, key=lambda it: lines[it.range().start.line].strip() not in old_lines
    ):
        had[_key(order)] -= 1
        if had[_key(order)] < 0:
            new.append(order)
    if not new:
        return None
    for order in sorted(new, key=lambda it: -it.range().start.index):
        span = order.range()
        head, tail = text[: span.start.index].rstrip(" \t"), text[span.end.index :]
        is_alone = head[-1:] in ("", "\n") and tail.startswith("\n")
        text = head + (tail[1:] if is_alone else tail)
    more = f" (and {len(new) - 1} more)" if new[1:] else ""
    message = f"adds {quoted(new[0].text())} on line {new[0].range().start.line + 1}{more}"
    return Silencing(Concern("suppressed", source.path, message), text)


def _in_settings(file: ChangedFile) -> Silencing | None:
    was, now = (settings_files.lines(file.path, text) for text in (file.old, file.new))
    if file.path.endswith(_SHARED):
        was, now = (
            [it for it in some if re.search(_TOOLS, it.partition("=")[0])] for some in (was, now)
        )
    gone, added = settings_files.difference(was, now)
    is_a_list = file.path.endswith("ignore")
    if not (
        any(is_a_list or re.search(_LOOSER, it) for it in added)
        or any(re.search(_STRICTER, it) for it in gone)
    ):
        return None
    return Silencing(Concern("suppressed", file.path, settings_files.told(gone, added)), file.old)
