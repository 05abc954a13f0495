"""The words that people use for fields, statuses and priorities."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

from tracker.tickets.model import Status


@lru_cache(maxsize=4096)
def squash(text: str) -> str:
    """Text without case, width, spaces or punctuation, so that spellings compare equal."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def are_codes(text: str) -> bool:
    """Whether what follows `Expect:` lists concerns. People also write there what should happen."""
    return bool(re.fullmatch(r"(?i)\W*([a-z]+(-[a-z]+)+|stub|suppressed|unmet|unjudged)\b.*", text))


def expected_in(line: str) -> str | None:
    """What a plan's line expects, if it is such a line."""
    found = re.fullmatch(r"(?i)[\s>*_+-]*expect[*_]*:[*_]*(.*)", line)
    return found[1].strip() if found and are_codes(found[1]) else None


_LABELS = {
    "title": "title",
    "status": "status 状态 狀態 статус estado statut ステータス 상태",
    "blocked_by": "blockedby blockedon blocker blockers deps dependson dependency"
    " dependencies depends dependsupon prerequisite prerequisites blockingedges"
    " waitingon waitson waitingfor ブロック元 依存先 선행"
    " 前置依赖 前置 前置任务 前置工单 阻塞于 阻塞 被阻塞 被阻塞于 被谁阻塞 依赖 依赖于"
    " 前置依賴 前置任務 阻塞於 被阻塞於 依賴於 선행작업 зависитот заблокировано блокеры"
    " bloqueadopor bloqueadapor dependede bloquépar blockiertdurch blockiertvon bloccatoda",
    "blocking": "blocking",
    "priority": "priority 优先级 приоритет",
    "labels": "labels label tags 标签",
    "assignee": "assignee assignees",
    "type": "type 类型",
    "parent": "parent parenttaskid",
    "agent": "agent",
    "skills": "skills",
    "complexity": "complexity",
    "accuracy-risk": "accuracyrisk",
    "files": "files",
    "expect": "expect",
    "tier": "tier",
    "worktree": "worktree",
    "imported-from": "importedfrom",
    "tracker-format": "trackerformat",
}
_FIELDS = {label: name for name, labels in _LABELS.items() for label in labels.split()}
KNOWN_FIELDS = frozenset(_LABELS)
LIST_FIELDS = frozenset({"blocked_by", "blocking", "labels", "skills", "files", "expect"})
# Under these labels people also list libraries and services, which are not blockers.
LOOSE_LABELS = frozenset(
    {"dependencies", "dependency", "depends", "deps", "prerequisite", "prerequisites"}
    | {"waitingon", "waitingfor", "依赖"}
)
# Some teams split a status in two: `Status: ready-for-agent` with `State: closed`.
OTHER_STATUS_LABELS = ("state", "triage")
# This label is written both for "depends on" and for "is depended on by".
TWO_WAY_LABEL = "依赖"
NOTE_HEADINGS = frozenset({"notes", "comments"})

_STATUSES: dict[Status, str] = {
    "complete": "complete completed done resolved closed implemented 完成 已完成 已解决 完了 완료"
    " готово implementado concluído resuelto erledigt terminé",
    "not-started": "notstarted readyforagent readyforhuman open ready pending todo 待办 未开始",
    "in-progress": "inprogress claimed review inreview doing wip 进行中",
    "blocked": "blocked needstriage needsinfo draft proposed backlog 阻塞",
    "deferred": "deferred",
    "skipped": "skipped wontfix wontdo superseded scrapped cancelled canceled",
    "failed": "failed",
}
_STATUS_WORDS = {word: status for status, words in _STATUSES.items() for word in words.split()}
_PRIORITIES = {
    **dict.fromkeys(("critical", "urgent", "highest", "紧急"), 0),
    **dict.fromkeys(("high", "高"), 1),
    **dict.fromkeys(("medium", "normal", "中"), 2),
    **dict.fromkeys(("low", "低"), 3),
    **dict.fromkeys(("lowest", "deferred"), 4),
}
# A value is decoration, then a word, then perhaps a note: `✅ done (2026-08-10)`.
_WORD = (
    r"[\W_]*(.*?)(?:(?<![\s*_`])[\s*_`]+)?"
    r"(?:[(（\[,，;；:：。—–|<]|[.!](?:\s|$)|\s(?:-|#|\d{4}-)|$)"
)


@lru_cache(maxsize=4096)
def field_name(label: str) -> str:
    """The field that a key or label means. A label may say itself twice, as `前置 (Blocked by)`."""
    first, *others = (_FIELDS.get(squash(part)) for part in re.split(r"[(（/]", label))
    if not label.isascii():
        first = next(filter(None, [first, *others]), None)
    elif "/" in label.partition("(")[0] and first not in others:
        first = None
    return first or _FIELDS.get(squash(label)) or squash(label)


@lru_cache(maxsize=4096)
def word_span(value: str) -> tuple[int, int]:
    """Where the word itself lies in a status or priority."""
    match = re.match(_WORD, value, re.DOTALL)
    assert match, "the pattern matches any text"
    return match.span(1)


def word_of(value: str) -> str:
    return value[slice(*word_span(value))]


def status_of(value: str, team_words: Mapping[str, Status]) -> Status | None:
    """The status that a value means. An unknown word is never guessed from its prefix."""
    word = squash(word_of(value))
    return team_words.get(squash(value) or value) or team_words.get(word) or _STATUS_WORDS.get(word)


def is_for_human(*said: str | None) -> bool:
    """Whether any of a ticket's status, triage role and labels keeps it for a person."""
    return any(text and squash(text).startswith("readyforhuman") for text in said)


@lru_cache(maxsize=4096)
def priority_of(value: str) -> int | None:
    number = re.match(r"[\s*`]*[pP]?(-?\d{1,9})\b", value)
    return int(number[1]) if number else _PRIORITIES.get(squash(word_of(value)))
