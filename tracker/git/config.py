"""Git's settings as pairs of a key and a value. A key that stands alone has `true`."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from tracker.git.program import git

Setting = tuple[str, str]


def listed(folder: Path, *options: str) -> list[Setting]:
    items = git(folder, "config", "-z", *options, ok=None).items
    return [(key, value if given else "true") for key, given, value in map(_split, items)]


def encoded(settings: Iterable[Setting]) -> bytes:
    text = ""
    for key, value in settings:
        section, *middle, name = key.split(".")
        heading = f"{section} {_quoted('.'.join(middle))}" if middle else section
        text += f"[{heading}]\n\t{name} = {_quoted(value)}\n"
    return os.fsencode(text)


def _split(item: str) -> tuple[str, str, str]:
    return item.partition("\n")


def _quoted(text: str) -> str:
    return '"' + re.sub(r'[\\"]', r"\\\g<0>", text).replace("\n", r"\n") + '"'
