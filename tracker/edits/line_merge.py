"""Joining two edits of one text. Unlike git, this takes changes of neighbouring lines."""

import re
from difflib import SequenceMatcher
from itertools import pairwise

from tracker.git.merge_tree import merge_text

MARKER = re.compile(r"(?m)^(?:<{7} ours|>{7} theirs)$")


def merge_lines(*versions: str) -> tuple[str, bool]:
    """Of a base and two edits. If they clash, the text has both between markers."""
    texts = [re.sub(r"\r\n?", "\n", it) for it in versions]
    base, *edited = (it.split("\n") for it in texts)
    changes = {
        (start, end, tuple(new[low:high]))
        for new in edited
        for kind, start, end, low, high in SequenceMatcher(None, base, new).get_opcodes()
        if kind != "equal"
    }
    if any(one[1] > other[0] or one[:2] == other[:2] for one, other in pairwise(sorted(changes))):
        return merge_text(*texts)
    for start, end, lines in sorted(changes, reverse=True):
        base[start:end] = lines
    return "\n".join(base), True
