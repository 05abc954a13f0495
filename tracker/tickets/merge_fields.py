"""Merging two versions of a ticket, field by field.

Whatever can be settled here is written into all three versions alike. A text merge then does the
rest, so the body merges as git would, and a field changed two ways gets git's own markers.
"""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from tracker.tickets import edits, merge_lists, merge_notes, words
from tracker.tickets.document import Document
from tracker.tickets.fields import Field
from tracker.tickets.model import FINISHED, Status
from tracker.tickets.reader import fields_of

# Takes base, ours and theirs. Gives the merged text, and whether it is free of conflicts.
TextMerge = Callable[[str, str, str], tuple[str, bool]]
_CLOSED = ("complete", "skipped")
# Other tools stamp every edit, so these differ whenever both sides changed anything.
_STAMPS = frozenset({"updated", "updatedat", "updateddate"})


class _Versions(NamedTuple):
    base: Document
    ours: Document
    theirs: Document


def merge(
    base: Document,
    ours: Document,
    theirs: Document,
    dialect: str,
    team_words: Mapping[str, Status],
    merge_text: TextMerge,
) -> tuple[str, bool]:
    """The merged text, and whether it is clean. May raise `Unreadable`."""
    if theirs.text in (base.text, ours.text):
        return ours.text, True
    if ours.text == base.text:
        return theirs.text, True
    plain, plainly_clean = merge_text(base.text, ours.text, theirs.text)
    versions = _same_line_ends(base if base.text else _shared(ours, theirs, dialect), ours, theirs)
    for name in _differing(versions, dialect):
        if source := _settle(versions, dialect, name, team_words):
            versions = _agreed(versions, source, dialect, name)
        else:
            versions = _opposed(versions, dialect, name)
    text, clean = merge_text(*(each.text for each in merge_notes.settle(*versions)))
    # Where git alone comes to the same lines, it has also left each where its author put it.
    same = plainly_clean and sorted(plain.splitlines()) == sorted(text.splitlines())
    return (plain if same else text), clean


def _same_line_ends(base: Document, ours: Document, theirs: Document) -> _Versions:
    newline = theirs.newline if ours.newline == base.newline else ours.newline
    return _Versions._make(
        each if each.newline == newline else Document(re.sub(r"\r?\n", newline, each.text))
        for each in (base, ours, theirs)
    )


def _shared(ours: Document, theirs: Document, dialect: str) -> Document:
    """A base for a file that both sides added: all but their fields, if that much is the same."""
    for name in _differing(_Versions(ours, ours, theirs), dialect):
        ours, theirs = (edits.remove_field(each, dialect, name) for each in (ours, theirs))
    return ours if ours.text == theirs.text else Document("")


def _differing(versions: _Versions, dialect: str) -> list[str]:
    fields = [field for each in versions for field in fields_of(each, dialect)]
    # In the body, `Note: ...` is as likely prose as a label.
    names = (f.name for f in fields if f.form == "header" or f.name in words.KNOWN_FIELDS)
    return [
        name
        for name in (dict.fromkeys(names) if versions.base.text else ())
        if len({_spelling(each, dialect, name) for each in versions}) > 1
    ]


def _spelling(document: Document, dialect: str, name: str) -> str | None:
    """A field's lines, or only its value where it shares a line with another."""
    field = edits.find(document, dialect, name)
    if field and document.shares_line(field):
        return field.text
    return field and document.text_of(field)


def _settle(
    versions: _Versions, dialect: str, name: str, team_words: Mapping[str, Status]
) -> Document | None:
    """A document that has the field as the merge should, or None if the sides disagree."""
    was = _spelling(versions.base, dialect, name)
    # In an order of their own, so that it never matters which side is ours.
    one, other = sorted(versions[1:], key=lambda each: _spelling(each, dialect, name) or "")
    if _spelling(one, dialect, name) in (was, _spelling(other, dialect, name)):
        return other
    if _spelling(other, dialect, name) == was:
        return one
    old, first, second = (edits.find(each, dialect, name) for each in (versions.base, one, other))
    if merge_lists.is_list(old, first, second):
        return merge_lists.combine(versions.base, one, other, dialect, name)
    if not first or not second:
        return None
    if first.values == second.values:
        return max(one, other, key=lambda each: len(_spelling(each, dialect, name) or ""))
    for restyled, field, changed in ((one, first, second), (other, second, first)):
        if old and field.values == old.values and name in words.KNOWN_FIELDS:
            return edits.set_field(restyled, dialect, field.label, changed.text)
    winner = _status(old, first, second, team_words) if name == "status" else None
    if winner:
        return one if winner is first else other
    if name in _STAMPS:
        return one if first.text > second.text else other
    return None


def _status(
    old: Field | None, first: Field, second: Field, team_words: Mapping[str, Status]
) -> Field | None:
    """The side whose status wins, if either does.

    A side that closed the ticket wins over one that never saw it closed.
    """
    was = old and words.status_of(old.text, team_words)
    for winner, loser in ((first, second), (second, first)):
        won, lost = (words.status_of(field.text, team_words) for field in (winner, loser))
        if won in _CLOSED and won != was and lost not in FINISHED:
            return winner
        if won and won == lost and words.word_of(loser.text) == loser.text:
            return winner
    return None


def _agreed(versions: _Versions, source: Document, dialect: str, name: str) -> _Versions:
    """All three versions with the field as `source` has it."""
    base, ours, theirs = versions
    field = edits.find(source, dialect, name)
    if not field or edits.find(base, dialect, name):
        return _Versions._make(_take(source, each, dialect, name) for each in versions)
    without = [edits.remove_field(each, dialect, name) for each in versions]
    if field.form == "header" or "\n" not in (_spelling(source, dialect, name) or ""):
        return _Versions._make(_take(source, each, dialect, name) for each in without)
    # A new section belongs where its author put it, and only the text merge can tell where.
    if edits.find(ours, dialect, name):
        return _Versions(base, _take(source, ours, dialect, name), without[2])
    return _Versions(base, ours, _take(source, theirs, dialect, name))


def _take(source: Document, target: Document, dialect: str, name: str) -> Document:
    """Give `target` the field as `source` has it, and in the same place."""
    new = edits.find(source, dialect, name)
    if _spelling(source, dialect, name) == _spelling(target, dialect, name):
        return target
    if not new or edits.find(target, dialect, name):
        return edits.copy_field(source, target, dialect, name)
    above = next((f for f in fields_of(source, dialect) if f.end == new.start), None)
    anchor = above and edits.find(target, dialect, above.name)
    if anchor and anchor.form == new.form and target.text[: anchor.end].endswith("\n"):
        return target.splice(anchor.end, anchor.end, source.text_of(new) + "\n")
    return edits.copy_field(source, target, dialect, name)


def _opposed(versions: _Versions, dialect: str, name: str) -> _Versions:
    """Put a disputed field in one place on both sides, or a text merge might keep it twice."""
    base, ours, theirs = versions
    if edits.find(base, dialect, name):
        return versions
    moved = _take(ours, edits.remove_field(theirs, dialect, name), dialect, name)
    return _Versions(base, ours, edits.copy_field(theirs, moved, dialect, name))
