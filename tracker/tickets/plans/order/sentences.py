"""What a sentence says of the tasks that it names."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

ARROW = re.compile(r"[-─=]+[>►▶]|[→⟶⇒➔➜]")
# Between two names of one list. A name may have a gloss in brackets.
_JOINER = re.compile(
    r"(?i)(?:\([^()]{0,40}\)|[\s,/&+*`()（）、和与與或]|\b(?:and|or|the|both|e|y|et|und|phases?)\b)*+"
)
_CUES = re.compile(
    r"""(?ix)
    (?P<apart>
        \bindependent(?:ly)?\ (?:of|from)\b | \b(?:parallel|concurrent)\w*\ (?:with|to)\b
        | (?:\bnot|n't|\bno|\bwithout)\ (?:\w+\ )?(?:depend|requir|need|wait|block)\w*(?:\ on|\ by)?
        | \b(?:may|might|can|could|optionally)\ integrate\b | \bbenefits?\ from\b | \balongside\b
        | \b(?:unlike|like|as\ in|similar\ to|same\ (?:\w+\ )?as)\b | \bparalel\w+\ (?:com|con|a)\b
        | \bindepend\w+\ d[aeo]\b | 不依[赖賴] | [独獨]立[于於]
        | 可[与與和](?=[^，。；]*(?:整合|集成|[并並平]行))
    ) | (?P<gives>
        \b(?:un)?blocks\b | \bbefore\b | \bprerequisites?\ (?:for|of|to)\b | \benables\b
        | \b(?:required|needed|used|consumed|referenced)\ (?:by|for)\b | \bbloque[ia]a?\b
        | 阻塞(?![于於])
    ) | (?P<needs>
        \bdepend\w* | \bafter\b | \brequires?\b | \bblocked\ by\b | \bneeds?\b | \bonce\b(?!\ \w+$)
        | \b(?:except|other\ than|besides|beyond|upstream)\b
        | \bprerequisites?\b | \bfollows\b | \bwaits?\ for\b | \bdepois\b | \bdespués\b | \bapós\b
        | 依[赖賴存] | \bзависит\b
    )"""
)
_NEEDS_NOTHING = re.compile(
    r"(?i)\bno (?:\w+ )?(?:dependenc|prerequisite|blocker)|\bimmediately\b|: *(?:none|nothing)\b"
    r"|[无無]\w{0,5}(?:依[赖賴]|相依)|\bs(?:em|in) depend|依存なし"
)
_NEGATION = re.compile(r"(?i)(?:\bnot|n't|\bcannot|\bnever) (?:\w+ ){0,3}$")
_CLAUSE_END = re.compile(r"[;；。]|\.\s|\s[-—–]\s|\bbut\b|但")


class Name(NamedTuple):
    """`is_whole` if it means tasks, and not only a box in one."""

    start: int
    end: int
    tasks: frozenset[int]
    is_whole: bool = True


class Said(NamedTuple):
    """What the words before a list of names make of it."""

    relation: Literal["apart", "gives", "needs", "named"]
    tasks: frozenset[int]


Namer = Callable[[str], Iterator[Name]]


def lists(text: str, namer: Namer) -> list[Name]:
    """The names in a text. Those that stand together are one."""
    found: list[Name] = []
    for name in sorted(namer(text), key=lambda it: (it.start, -it.end)):
        last = found[-1] if found else None
        if last and name.start < last.end:
            continue
        if last and _JOINER.fullmatch(text, last.end, name.start):
            is_whole = last.is_whole or name.is_whole
            found[-1] = Name(last.start, name.end, last.tasks | name.tasks, is_whole)
        else:
            found.append(name)
    return found


def said(text: str, names: Sequence[Name], at: int = 0) -> Iterator[Said]:
    cues = [*_CUES.finditer(text)] if names else []
    for name in names:
        clause = max((it.end() for it in _CLAUSE_END.finditer(text, at, name.start)), default=at)
        cue = next((it for it in reversed(cues) if clause <= it.start() < name.start), None)
        # A word that frees from a task must stand right before its name.
        is_apart = cue and cue["apart"] and len(text[cue.end() : name.start].split()) < 3
        if cue and _NEGATION.search(text, clause, cue.start()) and not cue["needs"]:
            yield Said("needs" if cue["apart"] or "before" in cue[0] else "named", name.tasks)
        elif is_apart or text.startswith(("と並行", "と並列"), name.end):
            yield Said("apart", name.tasks)
        elif cue and not cue["apart"]:
            yield Said("gives" if cue["gives"] else "needs", name.tasks)
        else:
            yield Said("named", name.tasks)
        at = name.end


def split(text: str) -> list[str]:
    return re.split(r"(?<=\w|\))\.\s+|。", text)


def has_a_cue(text: str) -> bool:
    return bool(_CUES.search(text))


def needs_nothing(text: str) -> bool:
    return bool(_NEEDS_NOTHING.search(text))


def needs_the_unknown(text: str, names: Sequence[Name]) -> bool:
    """Whether it states a need, and names no task for it. What is in brackets is a reason."""
    bare = re.sub(r"[(（][^()（）]*[)）]", lambda it: " " * len(it[0]), text)
    bare = _NEEDS_NOTHING.sub(lambda it: " " * len(it[0]), bare)
    for cue in (it for it in _CUES.finditer(bare) if it["needs"]):
        end = _CLAUSE_END.search(bare, cue.end())
        stop = end.start() if end else len(bare)
        is_answered = any(cue.start() <= it.start < stop for it in names)
        if not (is_answered or needs_nothing(text[max(cue.start() - 8, 0) : stop])):
            return True
    return False


def numbered(text: str, word: str, tasks: dict[str, frozenset[int]]) -> Iterator[Name]:
    """Names such as `Phase 2`, `Phases 3-5`, `Phase 3+` and `Task 1 and 2`."""
    number = r"(?:\d+(?:\.\d+)*[a-z]?|(?-i:[A-Z]))(?![a-z0-9])"
    reach = rf"\s*(?:[-–—~]|\.\.|\bto\b|\bthrough\b)\s*(?:(?:{word})[ -]?)?\d+(?![a-z0-9])"
    one = rf"{number}(?:{reach}|\+)?"
    more = rf"(?:\s*(?:[,/&+、]|\band\b|\bor\b)+\s*(?:and )?(?=\d){one})*"
    for match in re.finditer(rf"(?i)(?<![a-z0-9])(?:{word})[ #-]?({one}{more})", text):
        meant: set[int] = set()
        for part in re.finditer(rf"(?i)(?<![a-z])({number})(?:({reach})|(\+(?! ?\d)))?", match[1]):
            meant |= tasks.get(key(part[1]), frozenset())
            if (part[2] or part[3]) and part[1].isdigit():
                last = int(re.sub(r"\D", "", part[2])[:9]) if part[2] else 10**9
                span = range(int(part[1][:9]), last + 1)
                meant.update(*(it for name, it in tasks.items() if _whole(name) in span))
        if meant:
            yield Name(match.start(), match.end(), frozenset(meant))


def key(number: str) -> str:
    return number.lstrip("0").casefold() or "0"


def by_number(numbers: Iterator[tuple[str, int]]) -> dict[str, frozenset[int]]:
    """`3` also means `3.1` and `3a`, where no task has that very number."""
    own: dict[str, frozenset[int]] = {}
    parts: dict[str, frozenset[int]] = {}
    for number, task in numbers:
        own[key(number)] = own.get(key(number), frozenset()) | {task}
        whole = str(_whole(key(number)))
        parts[whole] = parts.get(whole, frozenset()) | {task}
    return parts | own


def _whole(number: str) -> int:
    digits = re.match(r"\d{1,9}", number)
    return int(digits[0]) if digits else -1
