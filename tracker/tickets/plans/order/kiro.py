"""Kiro's block of `waves`. It lists children, and one wave may mix those of several tasks."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from tracker.tickets.natures import is_a_checkpoint
from tracker.tickets.plans.model import PlanItem
from tracker.tickets.plans.order import mentions, sentences
from tracker.tickets.plans.order.graph import Order
from tracker.tickets.plans.outline import Outline

_WAVES = re.compile(r'"waves"\s*:\s*(?=\[)')
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_NAME = re.compile(r"(?i)(?:\btasks? |(?<=[:,] )|(?<![\w.])(?=\d+\.\d))(\d+(?:\.\d+)*)\b")
_REQUIREMENT = re.compile(r"(?i)requirements?\W+\d")
# Some blocks also give each task's own needs, in an object or under its number.
_NEEDS = re.compile(
    r'"(?:id"\s*:\s*")?(\d+)(?:\.\d+)*"(?:\s*:\s*|[^{}\[\]]{0,300}"depend\w*"\s*:\s*)\[([^\[\]]*)\]'
)


def stated(outline: Outline, items: Sequence[PlanItem]) -> Order:
    order, tasks = Order(), {it.numbers[0]: at for at, it in enumerate(items)}
    # For each task, the first and the last wave that it has a part in, and the first one's line.
    spans: dict[int, tuple[int, int, int]] = {}
    for wave, (number, line) in _listed(outline.text):
        if (at := tasks.get(number.partition(".")[0])) is not None:
            first, _, since = spans.get(at, (wave, wave, line))
            spans[at] = first, wave, since
    if len(tasks) < len(items):
        return order
    order.freed |= spans.keys()

    def named(text: str) -> Iterator[sentences.Name]:
        for match in _NAME.finditer(text) if not _REQUIREMENT.search(text) else ():
            if (at := tasks.get(match[1].partition(".")[0])) is not None:
                yield sentences.Name(*match.span(), frozenset([at]))

    mentions.read(order, outline, items, named)
    for own, needs, line in _in_json(outline.text):
        order.add(
            (tasks[it] for it in needs if it in tasks), [tasks[own]] if own in tasks else [], line
        )
    order.trust_the_file()
    follows = [(a, b) for b in spans for a in reversed(spans) if spans[a][0] < spans[b][1]]
    # Where each has a part before the other's, the file's order decides.
    for a, b in sorted(follows, key=lambda it: spans[it[1]][0] < spans[it[0]][1]):
        if a < b or spans[b][0] >= spans[a][1]:
            order.add([a], [b], spans[b][2])
    # A task that was added since keeps its place in the chain. The waves omit checkpoints.
    for at in (at for at in range(len(items)) if at not in spans):
        order.add(range(at), [at], 0)
        if not is_a_checkpoint(items[at].subject):
            order.add([at], range(at + 1, len(items)), 0)
    return order


def _in_json(text: str) -> Iterator[tuple[str, list[str], int]]:
    start = _WAVES.search(text)
    block = text.rfind("```", 0, start.start()) + 1 if start else len(text)
    for match in _NEEDS.finditer(text, block, text.find("```", block + 3) % (len(text) + 1)):
        needs = [it.partition(".")[0] for it in _NUMBER.findall(match[2])]
        yield match[1], needs, text.count("\n", 0, match.start()) + 1


def _listed(text: str) -> Iterator[tuple[int, tuple[str, int]]]:
    """Each number in the waves, with its wave and its line. A block that is no JSON has none."""
    start = _WAVES.search(text)
    waves: list[Any] = []
    with suppress(ValueError, RecursionError):
        waves = json.JSONDecoder().raw_decode(text, start.end())[0] if start else []
    at = start.end() if start else 0
    line = text.count("\n", 0, at) + 1
    for count, wave in enumerate(waves):
        listed = wave.get("tasks") if isinstance(wave, dict) else wave
        for name in listed if isinstance(listed, list) else ():
            number = _NUMBER.search(str(name.get("id") if isinstance(name, dict) else name))
            if number:
                found = max(text.find(json.dumps(name), at), at)
                at, line = found, line + text.count("\n", at, found)
                yield count, (number[0], line)
