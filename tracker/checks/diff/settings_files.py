"""A file of settings as a list of lines, each of which stands by itself."""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from tracker.errors import quoted


def whole(text: str) -> list[str]:
    """A file's lines, without comments and empty lines."""
    found = (re.sub(r"\s++(?:#|//) .*", "", line.rstrip()) for line in text.split("\n"))
    return [line for line in found if line and not re.match(r"\s*+(?:#(?!!)|//)", line)]


def lines(path: str, text: str) -> list[str]:
    """Where the format is known, each is `section.key = value`, for each item of a list too."""
    with suppress(ValueError, RecursionError):
        if path.endswith(".toml"):
            return [*_flat("", tomllib.loads(text))]
        if path.endswith(".json"):
            return [*_flat("", json.loads(text or "{}"))]
    if path.endswith((".ini", ".cfg", ".flake8", ".coveragerc", "pylintrc")):
        return [*_of_ini(text)]
    return [it.strip().rstrip(",") for it in whole(text)]


def difference(was: Sequence[str], now: Sequence[str]) -> tuple[list[str], list[str]]:
    old, new = {*was}, {*now}
    return [it for it in was if it not in new], [it for it in now if it not in old]


def told(gone: Sequence[str], added: Sequence[str]) -> str:
    """The first setting that differs, before and after."""
    more = max(len(gone), len(added)) - 1
    rest = f" (and {more} more)" if more > 0 else ""
    if gone and added:
        return f"{quoted(gone[0])} becomes {quoted(added[0])}{rest}"
    return f"{'loses' if gone else 'gains'} {quoted([*gone, *added][0])}{rest}"


def _flat(key: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flat(f"{key}.{name}" if key else name, inner)
    elif isinstance(value, list):
        for item in value:
            yield from _flat(key, item)
    else:
        yield f"{key} = {value}"


def _of_ini(text: str) -> Iterator[str]:
    section = key = ""
    for line in whole(text):
        if line.startswith("["):
            section = line.strip("[]")
            continue
        value = line
        if not line[0].isspace():
            key, _, value = line.partition("=")
        if value.strip():
            yield f"{section}.{key.strip()} = {value.strip()}"
