"""What an entry matches: a path, a folder or a glob, in a ticket's `files` or in `tracker.toml`.

An entry starts at the top of the repository, and a folder covers all that is in it. `*`, `?` and
`[a-z]` match within one name, and `**` matches any number of folders. A name that begins with `*`,
such as `*.py`, matches at any depth. An entry also matches the path that it spells, so none is
malformed.
"""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from glob import iglob
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import Pattern

_WILD = re.compile(r"[*?\[]")
_NOT_FIXED = re.compile(r"\[.*\]|[*?\[/\\]", re.DOTALL)
# Brackets that `re` would warn about, as in Next.js's `[[...slug]]`. They are only text.
_NOT_A_SET = re.compile(r"\[\[|\[.{0,2}[^\]]*(?:--|&&|~~|\|\|)")


class Glob:
    """An entry, as `parse` gives it. Its `text` starts at the top of the repository."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.is_plain = not _WILD.search(text)
        self._as_folder = f"{text}/"

    def covers(self, path: str) -> bool:
        """Whether it matches a path, or a folder that the path is in."""
        if not path:
            return False
        if f"{path}/".startswith(self._as_folder):
            return True
        if self.is_plain:
            return False
        # Most paths fail here, which costs far less than compiling a pattern.
        for piece in self.fixed_pieces:
            if piece not in path:
                return False
        inside = _one_line(f"{path}/file")
        return any(pattern.match_file(inside) for pattern in self._patterns)

    @cached_property
    def fixed_pieces(self) -> list[str]:
        """Pieces of text that are in every path that it covers."""
        return [piece for piece in _NOT_FIXED.split(self.text) if piece]

    @cached_property
    def _patterns(self) -> list["Pattern"]:
        """Patterns for what is inside a match. Brackets are read both as text and as a set."""
        # pathspec is slow to import, and most entries are plain paths.
        from pathspec import lookup_pattern

        text = _one_line(self.text).replace("\\", "\\\\")
        readings = {text.replace("[", r"\[")}
        if not _NOT_A_SET.search(text):
            readings.add(text)
        patterns = []
        for reading in readings:
            # `[user-id]` is no set, because its range runs backwards.
            with suppress(re.error, ValueError):
                patterns.append(lookup_pattern("gitignore")(f"/{reading}/**"))
        return patterns


@lru_cache(1 << 15)
def parse(entry: str, *, any_depth: bool = False) -> Glob:
    """Read an entry. With `any_depth`, every entry that has no `/` matches at any depth."""
    if not entry:
        return Glob("")
    text = posixpath.normpath(entry).strip("/")
    if text in ("", "."):
        return Glob("**")
    if "**" in text:
        text = "/".join(map(_with_plain_stars, text.split("/")))
    is_name = "/" not in entry.rstrip("/")
    if is_name and (any_depth or text.startswith("*")):
        text = f"**/{text}"
    return Glob(text)


def covered(path: str, entries: Iterable[str], *, any_depth: bool = False) -> bool:
    """Whether any of the entries covers a path."""
    return any(parse(entry, any_depth=any_depth).covers(path) for entry in entries)


def find(top: Path, entry: str, *, include_hidden: bool = True) -> Iterator[str]:
    """The files and folders under `top` that an entry matches, apart from git's own.

    Only `**` searches at any depth here, since a checkout may hold millions of ignored files.
    """
    if not entry:
        return
    glob = parse(f"./{entry}")
    # The standard library only lists candidates. It reads brackets differently.
    wider = "/".join(re.sub(r"\[.*", "*", name) for name in glob.text.split("/"))
    # A name that no file can have, such as one with a NUL, matches nothing.
    with suppress(ValueError):
        for found in iglob(wider, root_dir=top, recursive=True, include_hidden=include_hidden):
            path = found.rstrip("/")
            if path.partition("/")[0] == ".git":
                continue
            # For `a/**`, `iglob` gives `a` even if there is no such folder.
            if glob.covers(path) and os.path.lexists(top / path):
                yield path


def _with_plain_stars(name: str) -> str:
    """Rewrite a name so that `**` stands alone. `**.py` means `**/*.py`."""
    single = re.sub(r"\*+", "*", name)
    if not name.startswith("**"):
        return single
    return "**" if single == "*" else f"**/{single}"


def _one_line(text: str) -> str:
    """Replace line breaks, which pathspec's `**` does not match, with what no path holds."""
    return text.replace("\n", "\0")
