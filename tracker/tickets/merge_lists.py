"""Merging a list that both sides changed: as a set, with each side's removals honoured."""

import re

from tracker.tickets import blockers, edits, words
from tracker.tickets.document import Document
from tracker.tickets.fields import Field
from tracker.tickets.index import Index, Viewpoint
from tracker.tickets.model import Ticket
from tracker.tickets.references import references

# In the middle of a merge the other files cannot be trusted, so blockers compare as text.
_NO_TICKETS = Viewpoint(Index({}), Ticket(id="", spec="", path="", title=""))


def is_list(*versions: Field | None) -> bool:
    """Whether a field is a list of plain values. The reader flattens a nested one to text."""
    fields = [field for field in versions if field]
    if fields[0].name in words.LIST_FIELDS:
        return True
    return all(f.is_list and not re.search("[:,] ", "\n".join(f.values)) for f in fields)


def combine(
    base: Document, one: Document, other: Document, dialect: str, name: str
) -> Document | None:
    """One side with the other's changes made too. None if that would lose a remark in the list."""
    old = _entries(base, dialect, name)
    for target, source in ((one, other), (other, one)):
        if not edits.find(target, dialect, name):
            continue
        has, new = _entries(target, dialect, name), _entries(source, dialect, name)
        gone = [entry for entry in has if entry in old and entry not in new]
        added = [entry for entry in new if entry not in old and entry not in has]
        merged = _changed(target, dialect, name, gone, added)
        written = edits.words_in(source, dialect, name) - edits.words_in(base, dialect, name)
        if not new or written - {"and", "x"} <= edits.words_in(merged, dialect, name):
            return merged
    return None


def _entries(document: Document, dialect: str, name: str) -> list[str]:
    field = edits.find(document, dialect, name)
    if not field:
        return []
    if field.form == "header" and field.is_list:
        return list(field.values)
    if name == "blocked_by":
        return [
            item.text[found.start : found.end].strip()
            for item in field.items
            for found in references(item.text, _NO_TICKETS, item.loose)
        ]
    return [part.strip() for part in re.split("[,，、]", field.text) if part.strip()]


def _changed(
    document: Document, dialect: str, name: str, gone: list[str], added: list[str]
) -> Document:
    field = edits.find(document, dialect, name)
    assert field
    if name == "blocked_by" and field.form != "header":
        leads = {found.text for entry in gone for found in references(entry, _NO_TICKETS)}
        document = blockers.remove(document, dialect, lambda one: one.text in leads, _NO_TICKETS)
        for entry in added:
            document = blockers.add(document, dialect, entry, _NO_TICKETS)
        return document
    entries = [entry for entry in _entries(document, dialect, name) if entry not in gone] + added
    if field.form != "header" and field.is_list:
        bullet = document.text[: field.value_start].rpartition("\n")[2]
        return edits.replace_value(document, field, f"\n{bullet}".join(entries))
    return edits.set_field(document, dialect, field.label, entries)
