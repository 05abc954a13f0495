"""Adding and removing one blocker in a file, whichever way the file lists them."""

import re
from collections.abc import Callable

from tracker.tickets import edits
from tracker.tickets.dialects import DIALECTS
from tracker.tickets.document import Document
from tracker.tickets.fields import Field, FieldItem
from tracker.tickets.model import Ticket
from tracker.tickets.reader import fields_of
from tracker.tickets.references import Lookup, Reference, references
from tracker.tickets.words import LOOSE_LABELS, squash


def name_for(blocker: Ticket, dependent: Ticket) -> str:
    """How to name a blocker in a ticket's file.

    A whole key survives a merge that brings a second ticket with the same number.
    """
    return blocker.key if blocker.spec == dependent.spec else blocker.id


def add(document: Document, dialect: str, name: str, lookup: Lookup) -> Document:
    fields = [
        field
        for field in fields_of(document, dialect)
        if field.name == "blocked_by"
        and (field.form == "header" or squash(field.label) not in LOOSE_LABELS)
    ]
    if not fields:
        return edits.add_field(document, dialect, DIALECTS[dialect].blockers, [name])
    field = fields[0]
    said = [item for item in field.items if references(item.text, lookup, item.loose)]
    if field.form == "header":
        return edits.set_field(document, dialect, field.label, [*(i.text for i in said), name])
    if not said and (not field.items or field.items[0].loose):
        end = field.start + len(document.text[field.start :].partition("\n")[0].rstrip())
        at = end if field.items else field.value_start
        empty = field._replace(items=(), value_start=at, value_end=at)
        return edits.replace_value(document, empty, name)
    if not said:
        return document.splice(field.items[0].start, field.items[0].end, name)
    last = next((item for item in reversed(said) if not item.loose), said[0])
    bullet = _line_before(document, last) if last.line != field.line else ""
    if bullet.strip():
        if bullet.startswith("|"):
            name += " |"
        return document.splice(last.end, last.end, f"\n{bullet.replace('[x]', '[ ]')}{name}")
    if re.fullmatch(r"[\w#/.-]*\w(?:, [\w#/.-]*\w)*", last.text):
        return document.splice(last.end, last.end, f", {name}")
    return document.splice(last.start, last.start, f"{name}; ")


def remove(
    document: Document,
    dialect: str,
    unwanted: Callable[[Reference], bool],
    lookup: Lookup,
    field_name: str = "blocked_by",
) -> Document:
    """Remove every reference that `unwanted` picks, with its title or reason."""

    def without_one() -> Document | None:
        for field in fields_of(document, dialect):
            for item in field.items if field.name == field_name else ():
                found = references(item.text, lookup, item.loose)
                if gone := next(filter(unwanted, found), None):
                    text = _without(item.text, found, gone)
                    return _rewrite(document, dialect, field, item, text)
        return None

    while changed := without_one():
        if changed.text == document.text:
            break
        document = changed
    return document


def respell(
    document: Document,
    dialect: str,
    lookups: tuple[Lookup, Lookup],
    renamed: Callable[[Reference, list[str]], str | None],
) -> Document:
    """Rewrite each reference to a ticket for which `renamed` gives a name.

    It is told the reference as the first lookup reads it, and what the second makes of that.
    """
    for at in reversed(range(len(fields_of(document, dialect)))):
        field = fields_of(document, dialect)[at]
        if field.name not in ("blocked_by", "blocking", "parent"):
            continue
        texts = [_respelt(item, lookups, renamed) for item in field.items]
        if field.form == "header" and texts != list(field.values):
            value = texts if field.is_list else ", ".join(texts)
            document = edits.set_field(document, dialect, field.label, value)
        elif field.form != "header":
            for item, text in reversed(list(zip(field.items, texts, strict=True))):
                if text != item.text:
                    document = document.splice(item.start, item.end, text)
    return document


def _respelt(
    item: FieldItem,
    lookups: tuple[Lookup, Lookup],
    renamed: Callable[[Reference, list[str]], str | None],
) -> str:
    text = item.text
    found = references(item.text, lookups[0], item.loose)
    for start in sorted({one.start for one in found}, reverse=True):
        # A range is several references in one place.
        group = [one for one in found if one.start == start]
        now = references(item.text[start : group[0].end], lookups[1])
        matches = [one.matches for one in now] if len(now) == len(group) else [[]] * len(group)
        names = [renamed(*pair) for pair in zip(group, matches, strict=True)]
        if any(names):
            new = ", ".join(name or one.meaning for name, one in zip(names, group, strict=True))
            part = text[start : group[0].end]
            link = re.search(rf"\[[^\]]*\]\(<?{re.escape(group[0].text)}>?\)", part)
            bare = group[0].text if group[0].text in part else part.strip()
            old = link[0] if link else bare
            text = text[:start] + part.replace(old, new, 1) + text[group[0].end :]
    return text


def _without(text: str, found: list[Reference], gone: Reference) -> str:
    in_range = [one for one in found if one.start == gone.start and one is not gone]
    later = [one for one in found if one.start > gone.start]
    earlier = [one for one in found if one.start < gone.start]
    if in_range:
        keys = ", ".join(one.matches[0].partition("/")[2] for one in in_range)
        return text[: gone.start] + keys + text[gone.end :]
    if later:
        return text[: gone.start] + text[later[0].start :]
    return text[: earlier[-1].end].rstrip() if earlier else ""


def _rewrite(
    document: Document, dialect: str, field: Field, item: FieldItem, text: str
) -> Document:
    if field.form == "header":
        kept = [text if other is item else other.text for other in field.items]
        return edits.set_field(document, dialect, field.label, list(filter(None, kept)))
    # Without a first item, the prose after it would be taken for one.
    firm = [other for other in field.items if not other.loose]
    if text or len(field.items) == 1 or firm == [item] or item.line == field.line:
        return document.splice(item.start, item.end, text or "None")
    start = item.start - len(_line_before(document, item)) - len(document.newline)
    return document.splice(start, item.end, "")


def _line_before(document: Document, item: FieldItem) -> str:
    return document.text[document.text.rfind("\n", 0, item.start) + 1 : item.start]
