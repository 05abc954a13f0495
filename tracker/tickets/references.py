"""The grammar of a blocker, as one item of a list holds it.

    item      = none | part {separator part} [". " prose]
    part      = reference [tail] | title
    reference = link | url | path | range | number | alias

Only the start of a part is a reference: its tail is a title or a reason, and so is anything in
brackets. Every rewrite here keeps the text's length, so a result's span is a span of the file.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple, Protocol

_WIDE = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAIN = _WIDE | str.maketrans("、【】\u3000\u00a0`*\r", ",()     ")
_NONE = re.compile(
    r"[^\w?]*(?:[_.)\s]*$|_*\(?(?:none|nothing|nil|n/?a"
    r"|no(?: (?:blockers?|dependenc\w+))?(?=\s*(?:\W\s|\W?$))"
    r"|can start (?:immediately|now)(?=\W*$)|(?:un)?blocks(?=\s*[:#\d])"
    r"|нет|ничего|ningun[oa]|nada|nenhuma?|aucune?|rien|keine|nichts|nessun[oa]|geen|ingen|yok"
    r"|(?:brak|không(?: có)?)(?!\s*\w)|s[ie][nm] depend\w+|暂?[无無])(?![^\W_])"
    r"|暂?[无無]\w{0,4}?(?:依赖|依賴|阻塞|前置|需)|没有|沒有|なし|없음|ไม่มี)",
    re.IGNORECASE,
)
_LINK = r"\[(?P<text>(?:[^\[\]]|\[[^\[\]]*\])*)\]\(<?(?P<target>(?:[^()<>]|\([^()]*\))*)>?\)"
# What is struck out takes along a remark on it: `~~01~~ — merged`.
_STRUCK = r"~~.*?~~(?:\s*[—–✅✔✓-](?:[^;\d~]|\d{4}-\d\d-\d\d)*(?=;|$))?"
_ASIDE = re.compile(rf"(?P<link>{_LINK})|\([^()]*\)|<!--.*?-->|{_STRUCK}", re.DOTALL)
_PREFIX = r"(?:(?:issues?|tickets?|tasks?|slices?|no\.|工单|工單|任务|任務|票)\s*)?\#?"
_NUMBER = r"\d+(?:\.\d+)*[a-z]?"
_ALIAS = r"[a-z]+(?:-[a-z]+)*-?\d+(?:\.\d+)*[a-z]?"
_ENDS = r"(?![a-z0-9]|[-_/.][^\W_])"
_REFERENCE = re.compile(
    rf"""(?:[^\w\#./<]|_){{0,200}}?(?P<whole>{_PREFIX}(?P<link>{_LINK})|\[\[(?P<wiki>[^\]|]+)[^\]]*\]\]
    |<?(?P<url>https?://[^\s,;>]+[^\s,;>.])>?
    |{_PREFIX}(?P<first>\d+|{_ALIAS})(?:\s?[–~]\s?|-|\.\.+|\ (?:to|through)\ )
        \#?(?P<last>\d+|{_ALIAS}){_ENDS}
    |{_PREFIX}(?P<number>{_NUMBER})(?:{_ENDS}|(?=/[^\W\d])(?!\S*(?:\.md|/\d)))
    |(?P<alias>{_ALIAS}){_ENDS}
    |\#?(?P<name>(?=[^\s,;]*(?:/|\d|\.md))[\w./][\w./#+-]*\w))""",
    re.IGNORECASE | re.VERBOSE,
)
_SEPARATOR = re.compile(
    rf"(?P<link>{_LINK})|(?<!\s)\s*(?:[,;\n]|<br ?/?>|\s(?:and|и|&|\+|/|·)\s"
    r"|(?<=[\d\s])[和与與及或と과와및&+/](?=\s*[#a-z\d]))[\s,;]*(?:and\s+)?",
    re.IGNORECASE,
)
_SENTENCE = re.compile(rf"(?P<link>{_LINK})|(?<!\bNo)\.(?:\s|$)|。|(?<=\s)\|(?:\s|$)")
_ENDS_IN_NUMBER = re.compile(r"(?:(?<![\w/.-])#?\d+|\b[A-Z]+(?:-[A-Z]*)?\d+)$")
_STARTS_WITH_NUMBER = re.compile(rf"#?(?:\d+|{_ALIAS})(?:{_ENDS}|/)", re.IGNORECASE)
# An item may say its label again: `- Blocked by #01`.
_LABEL_AGAIN = re.compile(
    r"\s*(?:blocked (?:by|on)|depends on|requires|after)\b\s*:?", re.IGNORECASE
)
_JOINER = r"(?:(?:e|y|et|en|und|or|plus|then|[^\w\s#:—–-]+|->)\s+)"
# References may follow one another with no comma, where none could be a word of a title.
_NEXT = re.compile(rf"\s+{_JOINER}?(?={_LINK}|\S+\.md\b|#?\d+(?:\s+{_JOINER}?#?\d+)*[\W_]*$)")
_REASON = re.compile(r"\s*(?:which|whose|because|since|so|but|for|both|all)\s", re.IGNORECASE)
_MAX_BRACKET_DEPTH = 8
_DASH = re.compile(r"\s*(?:[—–:]|-\s)")


class Lookup(Protocol):
    """The tickets that a piece of text can mean, from where it is written."""

    def by_name(self, name: str) -> list[str]: ...
    def by_title(self, title: str) -> list[str]: ...
    def by_range(self, first: str, last: str) -> list[str]: ...


class Reference(NamedTuple):
    """One reference and its candidates: exactly one if it is sound."""

    text: str
    matches: list[str]
    start: int
    end: int

    @property
    def meaning(self) -> str:
        """The ticket that it names, or its own text if it is unsound."""
        return self.matches[0] if len(self.matches) == 1 else self.text


def references(item: str, lookup: Lookup, loose: bool = False) -> list[Reference]:
    whole = item.strip()
    if matches := lookup.by_name(whole) or lookup.by_title(whole):
        return [Reference(whole, matches, 0, len(item))]
    text = _without_asides(item)
    if _NONE.match(text) or (whole.startswith("(") and _NONE.match(whole)):
        return []
    found: list[Reference] = []
    titled = False
    parts = list(_parts(text))
    while parts:
        if title := _leading_title(item, text, parts, lookup):
            found.append(title)
            parts = [part for part in parts if part[0] >= title.end]
            continue
        start, end = parts.pop(0)
        part = text[start:end]
        match = _REFERENCE.match(text, start, end)
        tail = text[match.end() : end] if match else ""
        if match and (not titled or _stands_out(match, tail, text[found[-1].end : start])):
            more = _resolve(match, tail, lookup, start, end)
            is_named = any(one.matches for one in more) and not _is_a_count(match, tail, lookup)
            if not loose or is_named or _is_plainly_ticket(match, tail):
                found += more
                titled = bool(tail.strip(" _\"'”.]"))
            if again := _NEXT.match(tail):
                parts.insert(0, (match.end() + again.end(), end))
                titled = False
        elif found and (titled or _goes_on(text[found[-1].end : start], part)):
            found[-1] = found[-1]._replace(end=end)
            titled = True
        elif loose and not found:
            break
        elif not loose and not _NONE.match(part):
            found.append(Reference(" ".join(part.split()), [], start, end))
            titled = True
    return found


def _goes_on(separator: str, part: str) -> bool:
    """Whether a part that is no reference is the title or the reason of the one before it."""
    is_title = "·" in separator and not re.search(r"\d\s*$", part)
    return bool(is_title or _REASON.match(part) or re.search(r"\n|;$", separator))


def _without_asides(item: str) -> str:
    """Plain punctuation, with brackets and all after the first sentence blanked."""
    text = item.translate(_PLAIN)
    if again := _LABEL_AGAIN.match(text):
        text = text[again.end() :].rjust(len(text))
    text = re.sub(r"^(\s*)\((#?\d[^()]*)\)(?=\s*$)", r"\1 \2 ", text)
    for _ in range(_MAX_BRACKET_DEPTH if re.search(r"[(<~]", text) else 0):
        text = _ASIDE.sub(lambda m: m["link"] or " " * len(m[0]), text)
    for stop in _SENTENCE.finditer(text):
        after = _REFERENCE.match(text, stop.end())
        goes_on = after and (_DASH.match(text, after.end()) or not text[after.end() :].strip(" ."))
        if stop["link"] or (stop[0][0] == "." and re.fullmatch(r"\s*\d+", text[: stop.start()])):
            continue
        if not goes_on:
            return text[: stop.start()].ljust(len(text))
        text = text[: stop.start()] + ";" + text[stop.start() + 1 :]
    return text


def _parts(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for separator in _SEPARATOR.finditer(text):
        in_path = separator[0] == "/" and not (
            _ENDS_IN_NUMBER.search(text, start, separator.start())
            and _STARTS_WITH_NUMBER.match(text, separator.end())
        )
        if separator["link"] or in_path:
            continue
        # Blanked brackets belong to the part before them.
        end = separator.start() + len(separator[0]) - len(separator[0].lstrip(" "))
        if text[start:end].strip():
            yield start, end
        start = separator.end()
    if text[start:].strip():
        yield start, len(text)


def _leading_title(
    item: str, text: str, parts: list[tuple[int, int]], lookup: Lookup
) -> Reference | None:
    """The longest run of parts that is a ticket's title, since titles hold commas too."""
    start = parts[0][0]
    for _, end in reversed(parts[:8]):
        head = re.split(r"\s[—–-]\s|——", text[start:end])[0]
        named = lookup.by_name(text[start:end].strip())
        if matches := named or lookup.by_title(item[start:end]) or lookup.by_title(text[start:end]):
            if not _REFERENCE.fullmatch(text[start:end].rstrip()):
                return Reference(item[start:end].strip(), matches, start, end)
        elif end == parts[0][1] and not _REFERENCE.match(head):
            matches = lookup.by_name(head.strip()) or lookup.by_title(head)
            return Reference(head.strip(), matches, start, end) if matches else None
    return None


def _stands_out(match: re.Match[str], tail: str, separator: str) -> bool:
    """Whether a reference that follows a title or a reason is more than a part of it."""
    if match["link"] or match["wiki"] or match["url"]:
        return True
    if match["name"]:
        return bool(re.match(r"\d+[a-z]?-|.*\.md$|.*/\d", match["name"]))
    is_marked = "#" in match[0] or (match["number"] and not match["whole"][0].isdigit())
    if is_marked or _DASH.match(tail):
        return True
    if "\n" in separator or match["alias"]:
        return not tail.strip() if "\n" in separator else match["alias"][0].isupper()
    return ";" in separator or len(match["number"] or match["first"]) > 1


def _is_a_count(match: re.Match[str], tail: str, lookup: Lookup) -> bool:
    """As in `2 GPUs`, where the words are no ticket's title."""
    is_bare = re.fullmatch(r"[1-9][\d.]*", match["whole"]) and re.match(r" +[^\W\d]", tail)
    return bool(is_bare and not (_NEXT.match(tail) or lookup.by_title(tail)))


def _is_plainly_ticket(match: re.Match[str], tail: str) -> bool:
    """Whether a word can only be meant as a ticket's name.

    In loose text, `07` must resolve, but `python3`, `src/db.py` and `3 days` need not.
    """
    if number := match["number"]:
        return "." not in number and (not tail.strip() or bool(_DASH.match(tail)))
    return bool(re.search(r"(?:^|/)\d+-[^/]*[a-z]", match["name"] or match["target"] or ""))


def _resolve(
    match: re.Match[str], tail: str, lookup: Lookup, start: int, end: int
) -> list[Reference]:
    text = match["whole"]
    if match["first"]:
        # `15-1` may be one ticket's number.
        if named := lookup.by_name(match.string[match.start("first") : match.end("last")]):
            return [Reference(text, named, start, end)]
        ids = lookup.by_range(match["first"], match["last"])
        each = [[id_] for id_ in ids] or [[]]
        return [Reference(text, matches, start, end) for matches in each]
    if match["link"]:
        text = match["target"].strip()
        matches = lookup.by_name(text) or lookup.by_title(match["text"])
        return [Reference(text, matches, start, end)]
    groups = ("wiki", "url", "number", "alias", "name")
    matches = lookup.by_name(next(filter(None, map(match.group, groups)), text))
    # A title settles a number that two tickets share, and exposes one that has drifted.
    named = lookup.by_title(tail) if match["number"] else []
    both = [id_ for id_ in matches if id_ in named]
    return [Reference(text, both or (matches + named if matches else named), start, end)]
