"""An order that is drawn with arrows and lines."""

import re
from collections.abc import Sequence
from itertools import pairwise

from tracker.tickets.plans.order import sentences
from tracker.tickets.plans.order.graph import Order
from tracker.tickets.plans.order.sentences import ARROW, Name, Namer

_BRANCH = re.compile(r"(?:[├└]|[|+`\\]-|[-─=]+>|[→⇒])[-─┬>→►▶\s]*$")
# Lines that join again, and other notations, can say more than is read here.
_TANGLED = re.compile(r"[┐┘┤┴┼↘↙↗←]|^[\s|]*[/\\]|-\+|<-|^\s*(?:graph|flowchart)\b")


def read_arrows(order: Order, text: str, names: Sequence[Name], line: int) -> None:
    for first, then in pairwise(names):
        if ARROW.search(text, first.end, then.start):
            order.add(first.tasks, then.tasks, line)


def read(order: Order, rows: Sequence[tuple[int, str]], namer: Namer) -> set[int]:
    """Add the edges of a code block. Gives the tasks whose place in it is plain."""
    above: list[Name] = []
    placed: set[int] = set()
    is_plain, goes_down = not any(_TANGLED.search(text) for _, text in rows), False
    for line, text in _with_labels(rows):
        names = sentences.lists(text, namer)
        if not names:
            goes_down = goes_down or bool(re.search(r"[↓▼⬇│|]|^\s*v\s*$", text))
            continue
        first = names[0]
        if branch := _BRANCH.search(re.sub(r"[\[(*]+$", "", text[: first.start])):
            parent = next((it for it in reversed(above) if it.start <= branch.start()), None)
            order.add(parent.tasks if parent else (), first.tasks, line)
            placed |= first.tasks if parent and parent.tasks != first.tasks else set()
        elif goes_down:
            order.add({task for it in above for task in it.tasks}, first.tasks, line)
            placed |= first.tasks if above else set()
        for before, then in pairwise(names):
            is_drawn = ARROW.search(text, before.end, then.start) or _BRANCH.search(
                text[: then.start]
            )
            if is_drawn:
                order.add(before.tasks, then.tasks, line)
                placed |= then.tasks - before.tasks
            else:
                (said,) = sentences.said(text, [then], before.end)
                if said.relation != "apart":
                    order.relate(first.tasks, then.tasks, line)
        above, goes_down = [*above, *names], False
    return placed if is_plain else set()


def _with_labels(rows: Sequence[tuple[int, str]]) -> Sequence[tuple[int, str]]:
    """Mermaid names a node once, and from then on gives only its id."""
    labels: dict[str, str] = dict(
        it for _, text in rows for it in re.findall(r"\b(\w+)\[+([^\[\]]*)", text)
    )

    def labelled(match: re.Match[str]) -> str:
        return labels.get(match[0], match[0])

    return [(line, re.sub(r"\b\w+\b(?![^\[]*\]|\[)", labelled, text)) for line, text in rows]
