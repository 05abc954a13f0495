"""Which words of a line have changed."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, groupby

# A style and a text.
Token = tuple[str, str]

_WORD = re.compile(r"\w+|\s+|.")
# In characters.
_LONGEST = 500


def with_changes_marked(old: list[Token], new: list[Token]) -> tuple[list[Token], list[Token]]:
    """Lines that have little in common stay as they are, since all would be marked."""
    was, now = ("".join(text for _, text in it) for it in (old, new))
    if max(len(was), len(now)) > _LONGEST:
        return old, new
    words = _WORD.findall(was), _WORD.findall(now)
    blocks = SequenceMatcher(None, *words, autojunk=False).get_matching_blocks()
    before, after = ([0, *accumulate(map(len, it))] for it in words)
    kept = {at for a, _, size in blocks for at in range(before[a], before[a + size])}
    if 3 * sum(not was[at].isspace() for at in kept) < len("".join(now.split())):
        return old, new
    still = {at for _, b, size in blocks for at in range(after[b], after[b + size])}
    return [*_marked(old, kept)], [*_marked(new, still)]


def _marked(tokens: Sequence[Token], kept: set[int]) -> Iterator[Token]:
    start = 0
    for style, text in tokens:
        for is_kept, run in groupby(enumerate(text, start), lambda it: it[0] in kept):
            piece = "".join(character for _, character in run)
            yield style if is_kept else f"{style}.changed".lstrip("."), piece
        start += len(text)
