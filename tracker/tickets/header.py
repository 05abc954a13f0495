"""Reading the YAML header, as people type it.

People write `title: a: b`, `title: fix #12` and `assignee: @me`, which YAML rejects or cuts
short. Such values are quoted in a copy before it is loaded. Every scalar stays a string, so
`010` and `1.10` mean what they say.
"""

import json
import re
from collections import Counter
from typing import Any

from tracker.tickets import plain
from tracker.tickets.fields import Field, FieldItem
from tracker.tickets.model import Unreadable
from tracker.tickets.words import KNOWN_FIELDS, field_name, squash

MAX_DEPTH = 32
MAX_ALIASED = {"values": 1000, "characters": 100_000}

QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'"""
_OPEN = re.compile(r"\ufeff?\s*---[ \t]*\r?\n")
_CLOSE = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
_KEY = rf"""(?P<key>{QUOTED}|[^\s#'"\[{{?-][^:：\n]*?)[ \t]*(?P<colon>[:：])"""
_COMMENT = re.compile(r"(?:^|[ \t]+)#(?!\d).*")
_TITLE_COMMENT = re.compile(r"(?:^|[ \t]{2,})#(?:\s.*|$)")
_CLOSED = re.compile(rf"(?:{QUOTED}|\[(?:{QUOTED}|[^\]])*\])(?=[ \t]*(?:#.*)?\r?$)", re.M)
_TAGGED_TITLE = re.compile(r"""(?![|>][-+\d]*$)["'\[\]{}*&!%|>?,-].*""")
_FLOW_WORD = re.compile(rf"{QUOTED}|(?<=[\[,\s])((?:@|#\d)[^,\]\n]*)")
_BLOCK_ITEM = re.compile(r"^([ \t]*-[ \t]+)(.*?)(\r?)$", re.MULTILINE)
_MISREAD = re.compile(r"^[@`%#]|:\s|:$|\s#")
_NESTING = re.compile(r"[\[{]|[-?] |:\s*$", re.MULTILINE)
NULLS = ("", "~", "null")


def locate(text: str) -> tuple[int, int, int] | None:
    """Where the YAML starts and ends, and where the body starts. None without a header."""
    opening = _OPEN.match(text)
    if not opening:
        if text.lstrip("\ufeff").startswith("+++"):
            raise Unreadable("the header is TOML; only YAML between --- lines is read")
        return None
    closing = _CLOSE.search(text, opening.end())
    if not closing:
        raise Unreadable("the header is not closed by a second --- line")
    return opening.end(), closing.start(), closing.end()


def read(text: str, start: int, end: int) -> list[Field]:
    """The top-level keys of the header that lies between two offsets."""
    fields = plain.read(text, start, end) or parsed(text, start, end)
    seen = set()
    for field in fields:
        key = squash(field.label)
        if key in seen and field.name in KNOWN_FIELDS:
            raise Unreadable(f"the header has `{field.label}` twice", field.line)
        seen.add(key)
    return fields


def parsed(text: str, start: int, end: int) -> list[Field]:
    """The keys of any header, by way of the YAML parser."""
    fields = _spans(text, start, end)
    first_line = text.count("\n", 0, start) + 1
    repaired = []
    done = start
    for field in fields:
        lead = text[field.start : field.value_start].replace("：", ":").replace("\t", " ")
        value = _repair(field, text[field.value_start : field.value_end])
        if lead.endswith(":"):
            lead += " "
        repaired += [text[done : field.start], lead, value]
        done = field.value_end
    data = load("".join([*repaired, text[done:end]]), first_line) or {}
    if not isinstance(data, dict) or data.keys() != {field.label for field in fields}:
        raise Unreadable("the header is not a list of `key: value` lines", first_line)
    return [_filled(text, field, data[field.label]) for field in fields]


def load(source: str, first_line: int = 1) -> Any:
    """Load YAML with every scalar as a string, within the limits on aliases and nesting."""
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    try:
        if "*" in source or len(_NESTING.findall(source)) > MAX_DEPTH:
            _check_limits(source, first_line)
        return YAMLHandler().load(source, Loader=yaml.CBaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        line = first_line + (mark.line if mark else 0)
        raise Unreadable(f"invalid YAML: {error.problem}", line) from error
    except yaml.YAMLError as error:
        raise Unreadable(f"invalid YAML: {str(error).splitlines()[0]}", first_line) from error


def _check_limits(source: str, first_line: int) -> None:
    import yaml

    # Each is a count of values and of their characters.
    total, aliased = Counter[str](), Counter[str]()
    sizes: dict[str | None, Counter[str]] = {}
    stack: list[tuple[str | None, Counter[str]]] = []
    for event in yaml.parse(source, Loader=yaml.CBaseLoader):
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = Counter(values=1, characters=len(event.value))
            total += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            stack.append((event.anchor, total.copy()))
            total["values"] += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, opened = stack.pop()
            sizes[anchor] = total - opened
        elif isinstance(event, yaml.AliasEvent):
            size = sizes.get(event.anchor, Counter(values=1))
            total, aliased = total + size, aliased + size
        if len(stack) > MAX_DEPTH:
            raise Unreadable(f"YAML nesting is over {MAX_DEPTH} levels deep", first_line, "limit")
        for unit in (unit for unit in aliased if aliased[unit] > MAX_ALIASED[unit]):
            message = f"YAML aliases expand to over {MAX_ALIASED[unit]} {unit}"
            raise Unreadable(message, first_line, "limit")


def _spans(text: str, start: int, end: int) -> list[Field]:
    indent = re.search(r"^( *)[^\s#]", text[start:end], re.MULTILINE)
    keys = re.compile(rf"^{indent[1] if indent else ''}{_KEY}[ \t]*", re.MULTILINE)
    matches = list(keys.finditer(text, start, end))
    fields = []
    line = 1
    counted = 0
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        lines = text[match.end() : following.start() if following else end].split("\n")
        while len(lines) > 1 and lines[-1].strip()[:1] in ("", "#"):
            lines.pop()
        block = "\n".join(lines)
        label = match["key"].strip("'\"")
        name = field_name(label)
        line += text.count("\n", counted, match.start())
        counted = match.start()
        span = match.start(), match.end() + len(block) + 1
        value = match.end(), match.end() + _value_length(name, block)
        fields.append(Field(name, label, "header", line, *span, *value, ()))
    return fields


def _value_length(name: str, block: str) -> int:
    if closed := _CLOSED.match(block):
        return closed.end()
    if "\n" not in block:
        block = (_TITLE_COMMENT if name == "title" else _COMMENT).sub("", block)
    return len(block.rstrip())


def _repair(field: Field, value: str) -> str:
    first, *rest = value.split("\n")
    if field.label == "must_haves":
        # GSD writes patterns there with escapes that YAML does not have, and reads them by lines.
        return '""' + "\n" * len(rest)
    if field.name == "title" and not _CLOSED.fullmatch(value) and _TAGGED_TITLE.fullmatch(value):
        return _quote(value)
    if value.startswith("[") and re.fullmatch(r"\[[^\]]*\]\(.*", value):
        return _quote(value)
    if value.startswith("["):
        return _FLOW_WORD.sub(lambda m: _quote(m[1].strip()) if m[1] else m[0], value)
    if rest and not _COMMENT.sub("", first).strip():
        return _BLOCK_ITEM.sub(_repair_item, value)
    if value[:1] in "\"'{|>&*!" or not _MISREAD.search(first) or ": " in "".join(rest):
        return value
    return _quote(" ".join(line.strip() for line in [first, *rest])) + "\n" * len(rest)


def _repair_item(match: re.Match[str]) -> str:
    if not re.match(r"[@`]|#\d", match[2]):
        return match[0]
    return match[1] + _quote(_COMMENT.sub("", match[2]).strip()) + match[3]


def _quote(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def _filled(text: str, field: Field, value: object) -> Field:
    source = text[field.value_start : field.value_end]
    values = value if isinstance(value, list) else [] if source in NULLS else [value]
    bullets = [source.count("\n", 0, match.start()) for match in _BLOCK_ITEM.finditer(source)]
    offsets = bullets if len(bullets) == len(values) else [0] * len(values)
    items = tuple(
        FieldItem(_flat(item), field.line + offset, field.value_start, field.value_end)
        for item, offset in zip(values, offsets, strict=True)
        if item != ""
    )
    return field._replace(items=items, is_list=isinstance(value, list))


def _flat(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_flat(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_flat, value))
    return str(value).strip()
