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


def left_open(before: Sequence[Part], said: Sequence[str]) -> list[str]:
    """What is manual, and what a worker `said` it left, which need not be a box."""
    done = {it.text for it in before if it.is_done}
    manual = (it.text for it in before if it.is_manual)
    return [it for it in dict.fromkeys([*manual, *said]) if it not in done]


def passed_over(before: Sequence[Part], after: Sequence[Part]) -> list[str]:
    """The boxes that a worker has not ticked, while it ticked others beside them."""
    due, ticked = [it for it in before if not it.is_done], {it.text for it in after if it.is_done}
    depths = {it.depth for it in due if it.text in ticked}
    rest = (it.text for it in due if it.depth in depths and it.text not in ticked)
    # The landing is the commit.
    return [it for it in rest if not re.search(r"(?i)\bcommit\b|git-hash", it)]


def is_all(title: str, said: Iterable[str]) -> bool:
    return not {ALL, squash(title), squash(natures.bare(title))}.isdisjoint(map(squash, said))


def meant(parts: Sequence[Part], said: str) -> list[str]:
    """The boxes with that number, or else with those words, or else the one in that place."""
    number = re.compile(rf"(?i)\W*(?:step )?{re.escape(said.strip(' .:'))}(?![\w-]|\.\d)")
    words = {*re.findall(r"\w+", said.casefold())}
    numbered = [it.text for it in parts if words and number.match(it.text)]
    if numbered or said.isdecimal():
        return numbered or [it.text for at, it in enumerate(parts, 1) if str(at) == said]
    own = ((it.text, {*re.findall(r"\w+", it.text.casefold())}) for it in parts)
    return [
        text for text, has in own if words and (words <= has or (len(has) > 2 and has <= words))
    ]
