"""A ticket's own boxes, and which of them a landing must leave open for a person."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from tracker.tickets import natures
from tracker.tickets.model import Part, Unreadable
from tracker.tickets.plans.model import Splice, spliced
from tracker.tickets.plans.outline import Outline
from tracker.tickets.words import squash

# What a worker says for a ticket that it leaves whole.
ALL = "all"


def in_markdown(text: str) -> list[Part]:
    with suppress(Unreadable):
        boxes = Outline(text).boxes
        return [Part(it.title, it.is_ticked, it.is_manual, it.depth) for it in boxes]
    return []


def unticked(text: str, left: Collection[str]) -> str:
    boxes = (it for it in Outline(text).boxes if it.is_ticked and it.title in left)
    return spliced(text, [Splice(it.at, it.at + len(it.mark), " ") for it in boxes])


def left_open(before: Sequence[Part], after: Sequence[Part], said: Iterable[str]) -> list[str]:
    """What is manual, what a worker `said` it left, and what it passed over as it ticked the rest.

    Words of its own that name no box stand for themselves.
    """
    due = [it for it in before if not it.is_done]
    ticked = {it.text for it in after if it.is_done}
    depths = {it.depth for it in due if it.text in ticked}
    passed_over = (it for it in due if it.depth in depths and it.text not in ticked)
    left = {it.text for it in due if it.is_manual}
    # The landing is the commit.
    left |= {it.text for it in passed_over if not re.search(r"(?i)\bcommit\b", it.text)}
    words = []
    for text in said:
        meant = _meant(before, text)
        left.update(meant)
        words += [] if meant else [text]
    return [*dict.fromkeys([*(it.text for it in due if it.text in left), *words])]


def is_all(title: str, parts: Sequence[Part], said: Collection[str]) -> bool:
    """Whether a worker who `said` that it leaves these has left the whole ticket."""
    names = {ALL, squash(title), squash(natures.bare(title))}
    due = {it.text for it in parts if not it.is_done}
    is_each = bool(due and said) and due <= {*left_open(parts, parts, said)}
    return is_each or not names.isdisjoint(map(squash, said))


def _meant(parts: Sequence[Part], said: str) -> list[str]:
    """The boxes with that number, or else with those words."""
    number = re.compile(rf"(?i)\W*{re.escape(said.strip(' .:'))}(?![\w-]|\.\d)")
    words = squash(said)
    if found := [it.text for it in parts if words and number.match(it.text)]:
        return found
    return [it.text for it in parts if len(words) > 5 and _overlap(words, it.text)]


def _overlap(words: str, box: str) -> bool:
    own = squash(natures.bare(box))
    return words in squash(box) or (len(own) > 5 and own in words)
