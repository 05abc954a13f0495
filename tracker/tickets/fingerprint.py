"""Telling a ticket's wording from any other, and knowing it again after a typo is mended.

A landing records the fingerprint and not the text, which may be private or in no commit. It has
three parts: a checksum of the wording; a checksum of its outline, which is each word's first letter
and every number and sign; and sums of the words' letters, which a typo changes by a known amount.
"""

import re
from collections.abc import Iterator, Sequence

from tracker.tickets import wording

# The words take turns at this many sums, and each sum forgives one letter.
_SUMS, _DIGITS = 8, 5
_MODULUS = 16**_DIGITS
_WEIGHTS = [pow(48_271, n, 1_048_573) for n in range(1, 33)]
_ONE_LETTER = {(new - old) % _MODULUS for new in (0, *_WEIGHTS) for old in (0, *_WEIGHTS)}
# These ask for nothing, in whatever order their letters were typed.
_FILLERS = {"".join(sorted(word)) for word in ("a", "an", "the", "of", "to", "please")}
# In scripts past this code point one sign can be a whole word, so none is a typo.
_ALPHABETS = "\u0530"
# Words, numbers, and the signs that are not the punctuation of prose or of markdown.
_TOKEN = re.compile(
    r"[^\W\d_]+|(?:-|(?<!\w)\.)?\d+|(?<=\w )[*-](?= )|!(?=[\w=(])|[^\w\s.,;:!?'’\"“”`*#()\[\]—–-]"
)
# Renumbering tickets changes the number that opens a title, or the name of a file in a link.
_NUMBERING = re.compile(
    r"^\W*(?:(?i:ticket|issue|task|step|phase|slice|story) #?\d[\d.]*|0\d[\d.]*"
    r"|(?:[A-Z]+-?)?\d[\d.]*(?=\]|\s*[—–:.)]|\s+-))\W+(?=.*[^\W\d_]{3})"
)
_LINK = re.compile(r"(?<=[(/])\d+(?=[^()/]*\.md\))")


def of(lines: Sequence[str]) -> str:
    """The fingerprint of a wording, whose first line is its title."""
    outline, sums = [], [0] * _SUMS
    for at, token in enumerate(_tokens(lines)):
        if token.isalpha() and len(token) > 2 and max(token) < _ALPHABETS:
            outline.append(token[0] + "~")
            sums[at % _SUMS] += sum(_WEIGHTS[ord(letter) % 32] for letter in token)
        else:
            outline.append("".join(sorted(token)) if token.isalpha() and token.isascii() else token)
    letters = "".join(f"{it % _MODULUS:0{_DIGITS}x}" for it in sums)
    return f"{wording.checksum(lines)}-{wording.checksum(outline)}-{letters}"


def is_whole(fingerprint: str) -> bool:
    """Earlier releases recorded only the first part."""
    return "-" in fingerprint


def keys(fingerprint: str) -> list[str]:
    """Two that are alike have one of these in common."""
    return fingerprint.split("-")[:2] if fingerprint else []


def is_same(one: str | None, other: str | None) -> bool:
    return bool(one and other and one[:8] == other[:8])


def is_alike(one: str | None, other: str | None) -> bool:
    """Whether two differ by no more than typos, spacing, case and the ticket's own number."""
    if not (one and other):
        return False
    if is_same(one, other):
        return True
    if len(one) != len(other) or not one[9:17] or one[9:17] != other[9:17]:
        return False
    return all(
        (a - b) % _MODULUS in _ONE_LETTER for a, b in zip(*map(_sums, (one, other)), strict=True)
    )


def _sums(fingerprint: str) -> list[int]:
    return [int(it, 16) for it in re.findall(rf"[0-9a-f]{{{_DIGITS}}}", fingerprint[18:])]


def _tokens(lines: Sequence[str]) -> Iterator[str]:
    text = _LINK.sub("", _NUMBERING.sub("", "\n".join(lines))).casefold()
    last = ""
    for token in _TOKEN.findall(text):
        is_doubled = token == last and token.isalpha()
        if not is_doubled and "".join(sorted(token)) not in _FILLERS:
            last = token
            yield token
