"""Changes to a document. Each splices the fewest bytes, in the style that it finds there."""

import json
import re
from collections.abc import Sequence
from itertools import pairwise

from tracker.tickets import header, words
from tracker.tickets.dialects import DIALECTS
from tracker.tickets.document import Document
from tracker.tickets.fields import Field
from tracker.tickets.lines import headings
from tracker.tickets.model import Unreadable
from tracker.tickets.reader import fields_of

Value = str | Sequence[str]

_FLOW_ITEM = re.compile(rf"{header.QUOTED}|[^\s,\[\]#][^,\[\]\n]*?(?=\s*(?:[,\]]|\s#))|#\d+")
_SAFE = re.compile(r"[^\W_][^:#\"\[\]{}\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff]*(?<!\s)")
# Other tools' YAML loaders would not read these as the text that they are.
_TYPED = re.compile(r"null|yes|no|on|off|0\d+|\d[\d_]*[.e][\d_]*|\d{4}-\d\d-\d\d.*", re.IGNORECASE)


def find(document: Document, dialect: str, name: str) -> Field | None:
    fields = fields_of(document, dialect)
    if name in words.OTHER_STATUS_LABELS:
        return next((field for field in fields if words.squash(field.label) == name), None)
    return next((field for field in fields if field.name == name), None)


def words_in(document: Document, dialect: str, name: str) -> set[str]:
    """The words of a field's value, and of any remark beside it."""
    field = find(document, dialect, name)
    return set(re.findall(r"\w+", document.text[field.value_start : field.end] if field else ""))


def set_field(document: Document, dialect: str, key: str, value: Value) -> Document:
    """Give a field a value, adding the field if the file lacks it."""
    name = words.field_name(key)
    field = find(document, dialect, name)
    wanted = _items(value)
    if field and field.values == wanted:
        return document
    if field and field.form == "header":
        if field.items and wanted and not field.is_list and not any("," in v for v in wanted):
            value = ", ".join(wanted)
        return _verified(document, _set_in_header(document, field, value), field.label, value)
    if name == "title" and document.heading and isinstance(value, str):
        start = document.heading.line.start + document.heading.line.text.find(document.heading.text)
        return document.splice(start, start + len(document.heading.text), as_heading(value))
    if field:
        return replace_value(document, field, one_line(", ".join(wanted)))
    return add_field(document, dialect, key, value)


def add_field(document: Document, dialect: str, key: str, value: Value) -> Document:
    name = words.field_name(key)
    text = one_line(", ".join(_items(value)))
    if document.header_end is not None:
        changed = _add_to_header(document, DIALECTS[dialect].keys.get(name, key), value)
        return _verified(document, changed, key, value)
    if name == "title":
        at = document.body_start
        return document.splice(at, at, f"# {as_heading(text)}\n\n")
    changed = _add_label(document, key, text)
    if not find(changed, dialect, name):
        raise Unreadable(f"`{key}` cannot be written as a label; use a shorter, plainer name")
    return changed


def set_status(document: Document, dialect: str, word: str) -> Document:
    """Change the word and keep a note after it, as in `done (2026-08-10)`."""
    field = find(document, dialect, "status")
    if field and field.items and words.word_of(word) == word:
        start, end = words.word_span(field.text)
        marks = re.sub(r"[^*_`]", "", field.text[:start])
        word = marks + word + field.text[end:]
    return set_field(document, dialect, "status", word)


def remove_field(document: Document, dialect: str, key: str) -> Document:
    field = find(document, dialect, words.field_name(key))
    if not field:
        return document
    if document.shares_line(field):
        return document.splice(field.value_start, field.value_end, "")
    text = document.text
    start = field.start
    end = field.end
    before, after = text[document.body_start : start], text[end:]
    if field.form != "header":
        # Take along the line break or the blank line that only this field needed.
        if not text[:end].endswith("\n") and before:
            start -= len(document.newline)
            if text[:start].endswith("\n"):
                start -= len(document.newline)
        elif re.search(r"\n\r?\n\Z", before) and re.match(r"\r?\n|\Z", after):
            start -= len(document.newline)
        elif not before and after.startswith(document.newline):
            end += len(document.newline)
    return document.splice(start, end, "")


def copy_field(source: Document, target: Document, dialect: str, name: str) -> Document:
    """Give `target` a field exactly as `source` spells it, or remove it if `source` has none."""
    theirs, ours = find(source, dialect, name), find(target, dialect, name)
    if not theirs:
        return remove_field(target, dialect, name)
    if not ours:
        value = theirs.values if theirs.is_list else theirs.text
        target = set_field(target, dialect, theirs.label, value)
        ours = find(target, dialect, name)
    if not ours or (ours.form == "header") != (theirs.form == "header"):
        return target
    if target.shares_line(ours):
        return replace_value(target, ours, theirs.text)
    end = ours.start + len(target.text_of(ours))
    return target.splice(ours.start, end, source.text_of(theirs))


def restore_field(source: Document, target: Document, dialect: str, name: str) -> Document:
    """As `copy_field`, and back in its old place if nothing else differs."""
    rests = [remove_field(document, dialect, name).text for document in (source, target)]
    return source if rests[0] == rests[1] else copy_field(source, target, dialect, name)


def add_note(document: Document, when: str, text: str) -> Document:
    """Append to the notes. Indenting keeps the note's own lines from reading as labels."""
    lines = text.strip().replace("```", "` ` `", text.count("```") % 2).splitlines()
    note = f"- {when}: " + "\n".join(f"  {line}".rstrip() for line in lines).lstrip() + "\n"
    notes = next((h for h in document.outline if words.squash(h.text) in words.NOTE_HEADINGS), None)
    limit = document.end_of(notes) if notes else len(document.text)
    last = len(document.text[:limit].rstrip())
    end = document.text.find("\n", last, limit) + 1 or limit
    lead = "" if document.text[:end].endswith("\n") else "\n"
    if not notes:
        lead += "\n## Notes\n\n"
    elif not document.text[:last].rpartition("\n")[2].startswith(("- ", "  ")):
        lead += "\n"
    return document.splice(end, end, lead + note)


def replace_value(document: Document, field: Field, text: str) -> Document:
    start = field.value_start
    if not field.items and field.form == "section":
        text = "\n\n" + text
    elif not field.items and not document.text[start - 1].isspace():
        text = " " + text
    return document.splice(start, field.value_end, text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def as_heading(text: str) -> str:
    """A title as the text of a heading.

    Markdown drops the last run of `#` from a heading, so a title that ends in one needs two.
    """
    return re.sub(r"(?<= )#+$", r"\g<0> #", one_line(text))


def scalar(value: str, like: str = "") -> str:
    """A YAML scalar, quoted as `like` is, or only as much as it needs."""
    if like.startswith("'") and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    if not like.startswith('"') and _SAFE.fullmatch(value) and not _TYPED.fullmatch(value):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    unsafe = r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"
    return re.sub(unsafe, lambda match: f"\\u{ord(match[0]):04x}", quoted)


def render(value: Value) -> str:
    return scalar(value) if isinstance(value, str) else f"[{', '.join(map(_in_flow, value))}]"


def _in_flow(value: str, like: str = "") -> str:
    return scalar(value, '"' if re.search("[,?]", value) and not like.startswith("'") else like)


def _items(value: Value) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


def _verified(before: Document, after: Document, key: str, value: Value) -> Document:
    """Check a changed header.

    A header is read again after a splice, and must differ in that one field alone.
    """
    expected = {field.name: field.values for field in reversed(before.header)}
    expected[words.field_name(key)] = tuple(filter(None, map(str.strip, _items(value))))
    if {field.name: field.values for field in reversed(after.header)} != expected:
        raise Unreadable(f"`{key}` cannot be changed without harming the header")
    return after


def _set_in_header(document: Document, field: Field, value: Value) -> Document:
    start, end = field.value_start, field.value_end
    old = document.text[start:end]
    if field.is_list:
        items = list(_items(value))
        new = _flow(old, field, items) if old.startswith("[") else _block(old, field, items)
    elif isinstance(value, str):
        # Text that the reader forgives, such as a bare `@me`, stays as its author had it.
        bare = not _SAFE.fullmatch(old) and old[:1] not in "\"'|>" and old[:1] == value[:1] == "@"
        like = "" if _is_quoted_from_need(document, field) else old
        new = value if bare and _SAFE.fullmatch(value[1:]) else scalar(value, like)
    else:
        new = render(value)
    if document.text[start - 1] in ":：" and not new.startswith(("\r", "\n")):
        new = " " + new
    if document.text[end] == "#":
        new += " "
    return document.splice(start, end, new)


def _is_quoted_from_need(document: Document, field: Field) -> bool:
    """Whether it is quoted only because its value needs it. If not, a new value is quoted too."""
    quoted = [one for one in document.header if document.text.startswith('"', one.value_start)]
    return [one.start for one in quoted] == [field.start] and scalar(field.text) != field.text


def _flow(old: str, field: Field, items: list[str]) -> str:
    found = list(_FLOW_ITEM.finditer(re.sub(r"\s#(?!\d).*", lambda m: " " * len(m[0]), old)))
    if not items or not found or len(found) != len(field.values):
        return render(items)
    gaps = [old[a.end() : b.start()] for a, b in pairwise(found)]
    spelt = {value: match[0] for value, match in zip(field.values, found, strict=True)}
    before = dict(zip(field.values[1:], gaps, strict=True))
    usual = re.sub(r"[ \t]*#.*", "", gaps[-1]) if gaps else ", "
    text = "".join(
        (before.get(item, usual) if at else "") + (spelt.get(item) or _in_flow(item, found[0][0]))
        for at, item in enumerate(items)
    )
    return old[: found[0].start()] + text + old[found[-1].end() :]


def _block(old: str, field: Field, items: list[str]) -> str:
    if not items:
        return "[]"
    lead, *entries = re.split(r"(?=\n[ \t]*- )", old.replace("\r\n", "\n"))
    if len(entries) != len(field.values):
        return render(items)
    spelt = dict(zip(field.values, entries, strict=True))
    dash, _, like = entries[0].partition("- ")
    return lead + "".join(spelt.get(item) or f"{dash}- {scalar(item, like)}" for item in items)


def _add_to_header(document: Document, key: str, value: Value) -> Document:
    assert document.header_end is not None
    first = document.text[document.header[0].start :] if document.header else ""
    indent = " " * (len(first) - len(first.lstrip(" ")))
    line = f"{indent}{key}: {render(value)}\n"
    return document.splice(document.header_end, document.header_end, line)


def _add_label(document: Document, key: str, text: str) -> Document:
    """Add a labelled line beside those at the top of the file, in the same style."""
    label = key[0].upper() + key[1:].replace("_", " ")
    sections = (h for h in headings(document.lines) if h != document.heading)
    limit = next((heading.line.start for heading in sections), len(document.text))
    known = [f for f in document.labels if f.start < limit and f.name in words.KNOWN_FIELDS]
    if model := next((f for f in known if f.form == "line" and f.items), None):
        source = document.text_of(model)
        dress = document.text[model.start : model.value_start]
        if not document.shares_line(model) and "\n" not in dress and "]" not in dress:
            closing = source[model.value_end - model.start :]
            line = dress.replace(model.label, label, 1) + text + closing
            end = model.start + len(source)
            return document.splice(end, end, "\n" + line)
    line = f"{label}: {text}\n"
    if heading := document.heading:
        at = heading.line.end
        at += len((re.match(r"=+\s*?\n|", document.text[at:]) or [""])[0])
        if not document.text[:at].endswith("\n"):
            return document.splice(at, at, "\n\n" + line.rstrip())
        return document.splice(at, at, "\n" + line)
    return document.splice(document.body_start, document.body_start, line + "\n")
