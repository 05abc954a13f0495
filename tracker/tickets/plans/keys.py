"""A task's key comes from its title, never from its number or its place.

So inserting, renumbering or replacing tasks cannot give one of them another's landing.
"""

import re
import zlib
from collections import Counter
from collections.abc import Sequence

from tracker.tickets import natures, slugs, words
from tracker.tickets.plans import headers
from tracker.tickets.plans.model import PlanItem

_SIGN = r"[\u2190-\u2bff\U0001f000-\U0001faff]"
_PROGRESS = (
    r"(?:complete|completed|done|finished|skipped|pending|in progress|wip)\b(?! (?-i:[a-z]))"
)
# People note progress in a heading, and tools mark what may run in parallel.
_REMARK = re.compile(rf"(?:{_SIGN}|[(\[*—–]|\s-)\W*{_PROGRESS}.*|^[(\[]P[)\]]", re.IGNORECASE)
_NUMBERING = re.compile(r"\[[^\]]?\]|\b(?:(?i:task|phase|step) |T)?\d[\d.]*[.:)]?")
_MENTION = re.compile(r"\b(?:(?i:task|phase) |T(?=\d\d))\d[\d.]*")


def wording(item: PlanItem) -> list[str]:
    """What a task asks for: its lines, less ticks, numbering, blockers and notes on progress."""
    text = headers.without_header(item.text).replace(natures.LEFT, "")
    lines = text.partition("\n## Notes\n")[0].splitlines()[1:]
    lines = [line for line in lines if not words.squash(line).startswith("blockedby")]
    lines = [line for line in lines if not words.expected_in(line)]
    bare = (re.sub(rf"^(?:[\s>#*+-]|{_NUMBERING.pattern})*", "", line) for line in lines)
    lines = [_MENTION.sub("#", line) for line in (_subject(item), *bare)]
    return [" ".join(line.split()) for line in lines if line not in ("", "Done")]


def with_keys(items: Sequence[PlanItem]) -> list[PlanItem]:
    """Give each task a key.

    Tasks with one title are told apart by their text, then by the task before, then by place.
    """
    keys = list(map(_slug, items))
    for apart in (_by_text, _by_predecessor, _by_place):
        counts = Counter(zip((item.spec for item in items), keys, strict=True))
        keys = [
            f"{key}-{_digest(apart(items, at))}" if counts[item.spec, key] > 1 else key
            for at, (item, key) in enumerate(zip(items, keys, strict=True))
        ]
    return [item._replace(key=key) for item, key in zip(items, keys, strict=True)]


def _subject(item: PlanItem) -> str:
    return _REMARK.sub("", item.subject).strip()


def _slug(item: PlanItem) -> str:
    """A task's key, from its title. A heading may be a number and no more."""
    subject = next(filter(words.squash, (_subject(item), *wording(item)[1:2])), item.subject)
    slug = slugs.slug(subject)
    is_whole = words.squash(slug) == words.squash(subject)
    return slug if is_whole else f"{slug[:48].strip('-')}-{_digest(subject)}"


def _by_text(items: Sequence[PlanItem], at: int) -> str:
    return "\n".join(wording(items[at]))


def _by_predecessor(items: Sequence[PlanItem], at: int) -> str:
    return _subject(items[at - 1]) if at else ""


def _by_place(items: Sequence[PlanItem], at: int) -> str:
    return f"{at}/{len(items)}"


def _digest(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"[:6]
