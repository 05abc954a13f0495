"""Source text with its comments and strings set aside, so that patterns see only code."""

import re
from typing import NamedTuple

from tracker.checks.diff.languages import Language


class Source(NamedTuple):
    """Two views of a text, with its own offsets."""

    # Comments are spaces.
    code: str
    # The inside of each string is filler too, so a string of many lines is one line.
    bare: str


def parsed(text: str, language: Language) -> Source:
    code: list[str] = []
    bare: list[str] = []
    at = 0
    pattern = f"(?P<comment>{language.comment})|{language.string}"
    for match in re.finditer(pattern, text, re.M | re.S):
        between = text[at : match.start()]
        found = match[0]
        at = match.end()
        if match["comment"]:
            found = hidden = "\n".join(" " * len(line) for line in found.split("\n"))
        else:
            hidden = found if len(found) < 3 else found[0] + "~" * (len(found) - 2) + found[-1]
        code += between, found
        bare += between, hidden
    return Source("".join(code) + text[at:], "".join(bare) + text[at:])


def line_start(text: str, at: int) -> int:
    """Where a line starts, looking back only so far, since a minified file is one line."""
    floor = max(0, at - 400)
    return text.rfind("\n", floor, at) + 1 or floor


def block_end(bare: str, at: int, limit: int) -> int:
    """Where the block that opens on this line ends, judged by indentation."""
    start = line_start(bare, at)
    line = bare[start : at + 1]
    depth = min(len(line) - len(line.lstrip()), 60)
    found = re.compile(rf"\n[ \t]{{0,{depth}}}[^\s)\]{{]").search(bare, at, limit)
    return found.start() if found else limit


def words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text))
