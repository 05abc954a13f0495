import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker.edits.merge_file import merge_versions
from tracker.project import Project
from tracker.tickets import edits
from tracker.tickets.document import Document
from tracker.tickets.file_source import file_source

PATH = "tickets/app/05-export.md"
BASE = """\
---
title: 'Export'  # as CSV
status: not-started
labels: [api, old]
blocked_by:
  - 01-a
  - 02-b
priority: 2
---

First.

Second.

Third.
"""
PLAIN = "# Export\n\n**Status:** ready-for-agent\n**Blocked by:** 01, 02\n\nBuild it.\n"
SECTION = "# Export\n\nStatus: open\n\n## Blocked by\n\n- 01 — Read, then parse\n- 02\n\n## More\n"


@pytest.fixture
def merge(repo):
    project = Project(repo.path)
    source = file_source(project.store, project.catalog(), PATH)

    def merged(base, ours, theirs):
        data, clean = merge_versions(source, base.encode(), ours.encode(), theirs.encode())
        return data.decode(), clean

    return merged


def edited(text, *pairs):
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new, 1)
    return text


def noted(text, *notes):
    for note in notes:
        text = edits.add_note(Document(text), "2026-01-01", note).text
    return text


CLOSE = ("not-started", "complete")
INDEPENDENT = {
    "neighbouring fields": (BASE, CLOSE, ("old]", "old, new]")),
    "a comment and its line's value": (BASE, CLOSE, ("\nlabels", " # soon\nlabels")),
    "a removed field": (BASE, ("priority: 2\n", ""), ("02-b", "03-c")),
    "a new field beside a changed one": (BASE, ("labels", "x: {a: 1}\nlabels"), ("api", "web")),
    "two paragraphs": (BASE, ("First", "1st"), ("Third", "3rd")),
    "labelled lines": (PLAIN, ("ready-for-agent", "done"), ("01, 02", "01")),
    "a new label": (PLAIN, ("ready-for-agent", "done"), ("**Bl", "**Priority:** 1\n**Bl")),
    "one line": ("# T\n\nStatus: open · Priority: 2\n", ("open", "done"), ("2", "1")),
    "a new section": (
        "# T\nStatus: open\n",
        ("open", "done"),
        ("n\n", "n\n\n## Blocked by\n- 1\n"),
    ),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("case", INDEPENDENT)
def test_independent_changes_both_survive_with_their_formatting(merge, case, newline):
    base, one, other = INDEPENDENT[case]
    texts = base, edited(base, one), edited(base, other), edited(base, other, one)
    base, ours, theirs, expected = (text.replace("\n", newline) for text in texts)
    assert merge(base, ours, theirs) == merge(base, theirs, ours) == (expected, True)


@pytest.mark.parametrize(
    ("base", "old", "ours", "theirs", "expected"),
    [
        (BASE, "[api, old]", "[api, a]", "[api, old, b]", "[api, a, b]"),
        (BASE, "[api, old]", "[]", "[api, old, b]", "[b]"),
        (BASE, "labels: [api, old]\n", "", "labels: [api, b]\n", "labels: [b]\n"),
        (BASE, "- 02-b", "- 03-c", "- 02-b\n  - 04-d # why", "- 04-d # why\n  - 03-c"),
        (BASE, "2\n---", "2\nx: [a]\n---", "2\nx: [b]\n---", "2\nx: [a, b]\n---"),
        (PLAIN, "01, 02", "02, 03", "01, 02, 04", "02, 04, 03"),
        (PLAIN, "01, 02", "None — can start", "01, 02, 04", "04"),
        (PLAIN, "01, 02", "01", "02", "None"),
        (SECTION, "- 02\n", "- 03\n", "- 02\n- 04 (why)\n", "- 04 (why)\n- 03\n"),
    ],
)
def test_lists_merge_as_sets_with_removals_honoured(merge, base, old, ours, theirs, expected):
    ours, theirs, expected = (edited(base, (old, new)) for new in (ours, theirs, expected))
    assert merge(base, ours, theirs) == merge(base, theirs, ours) == (expected, True)


MARKED = BASE + "\n## Design Notes\n\n<!-- NOTES:BEGIN -->\nOld.\n<!-- NOTES:END -->\n\n## End\n"


@pytest.mark.parametrize(
    "base", [BASE, PLAIN, MARKED, noted(BASE, "old"), noted(BASE, "o") + "\n## End\n"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_notes_appended_on_both_sides_are_both_kept(merge, base, newline):
    base = base.replace("\n", newline)
    ours, theirs = noted(base, "both", "a\nmore"), noted(base, "both", "b\nmore")
    assert merge(base, ours, theirs) == (noted(base, "both", "a\nmore", "b\nmore"), True)
    assert merge(base, noted(base, "b"), noted(base, "a")) == (noted(base, "a", "b"), True)


def test_notes_are_kept_above_a_closing_mark_and_in_several_sections(merge):
    ours, theirs = (noted(edited(MARKED, ("Old.", f"Old.\n\n{new}.")), new) for new in "AB")
    expected = noted(edited(MARKED, ("Old.", "Old.\n\nA.\n\nB.")), "A", "B")
    assert merge(MARKED, ours, theirs) == merge(MARKED, theirs, ours) == (expected, True)


def test_two_new_sections_of_notes_are_both_kept(merge):
    ours, theirs = noted(BASE, "a"), BASE + "\n## Comments\n\nb\n"
    assert merge(BASE, ours, theirs) == merge(BASE, theirs, ours)
    assert merge(BASE, ours, theirs) == (noted(BASE, "a").replace(BASE, theirs), True)


def test_a_note_merges_with_an_edit_to_the_last_line(merge):
    theirs = edited(BASE, ("Third", "3rd"))
    assert merge(BASE, noted(BASE, "a"), theirs) == (noted(theirs, "a"), True)


@pytest.mark.parametrize(
    ("old", "ours", "theirs"),
    [
        ("priority: 2", "priority: 1", "priority: 3"),
        ("priority: 2\n", "priority: 1\n", ""),
        ("not-started", "blocked", "in-progress"),
        ("not-started", "complete", "skipped"),
        ("Second.", "Ours.", "Theirs."),
    ],
)
def test_one_thing_changed_two_ways_conflicts_and_nothing_else_does(merge, old, ours, theirs):
    ours = edited(BASE, (old, ours), ("api,", "api, a,"))
    text, clean = merge(BASE, ours, edited(BASE, (old, theirs), ("api,", "api, b,")))
    assert not clean and text.count("<<<<<<<") == 1
    assert "[api, a, old, b]" in text


def test_a_field_added_two_ways_in_two_places_conflicts(merge):
    ours = edited(BASE, ("status", "agent: a\nstatus"))
    text, clean = merge(BASE, ours, edited(BASE, ("2\n---", "2\nagent: b\n---")))
    assert not clean and "agent: a\n=======\nagent: b\n" in text


@pytest.mark.parametrize("stale", ["in-progress", "blocked", "todo", "done"])
def test_a_stale_side_never_reopens_a_closed_ticket(merge, stale):
    ours, theirs = edited(BASE, CLOSE), edited(BASE, ("not-started", stale))
    assert merge(BASE, ours, theirs) == merge(BASE, theirs, ours) == (ours, True)


def test_a_ticket_that_both_sides_added_stays_closed(merge):
    assert merge("", BASE, edited(BASE, CLOSE)) == (edited(BASE, CLOSE), True)
    assert not merge("", BASE, edited(BASE, ("First", "Another")))[1]


def test_a_deliberate_reopening_survives(merge):
    closed, label = edited(BASE, CLOSE), ("api", "web")
    assert merge(closed, BASE, edited(closed, label)) == (edited(BASE, label), True)


def test_a_side_that_changed_its_line_ends_still_merges(merge):
    expected = edited(BASE, CLOSE).replace("\n", "\r\n")
    assert merge(BASE, BASE.replace("\n", "\r\n"), edited(BASE, CLOSE)) == (expected, True)


@pytest.mark.parametrize("start", [b"---\nnever closed\n", b"caf\xe9\n"])
def test_an_unreadable_file_merges_as_text(repo, start):
    texts = (start + end for end in (b"a\n\nb\n", b"A\n\nb\n", b"a\n\nB\n"))
    project = Project(repo.path)
    source = file_source(project.store, project.catalog(), PATH)
    assert merge_versions(source, *texts) == (start + b"A\n\nB\n", True)


CHANGES = st.dictionaries(
    st.sampled_from(["status", "priority", "agent", "labels", "blocked_by", "note"]),
    st.lists(st.sampled_from(["01", "02", "03", "04"]), max_size=3, unique=True),
    max_size=4,
)
WORDS = {"01": "complete", "02": "in-progress", "03": "blocked", "04": "done"}


def changed(text, changes):
    document = Document(text)
    for key, items in changes.items():
        if not items:
            document = edits.remove_field(document, "tracker", key)
        elif key == "note":
            document = edits.add_note(document, "2026-01-01", " ".join(items))
        else:
            value = items if key in ("labels", "blocked_by") else WORDS[items[0]]
            document = edits.set_field(document, "tracker", key, value)
    return document.text


def fields(text):
    document = Document(text)
    return sorted((field.name, field.values) for field in document.header + document.labels)


@settings(max_examples=100)
@given(st.sampled_from([BASE, PLAIN, BASE.replace("\n", "\r\n")]), CHANGES, CHANGES, CHANGES)
def test_an_idle_side_changes_nothing_and_the_sides_can_swap(merge, start, first, one, other):
    base = changed(start, first)
    ours, theirs = changed(base, one), changed(base, other)
    assert merge(base, ours, base) == merge(base, base, ours) == (ours, True)
    (text, clean), (swapped, also_clean) = merge(base, ours, theirs), merge(base, theirs, ours)
    assert clean == also_clean
    assert clean or one.keys() & other.keys() & {"status", "priority", "agent"}
    assert fields(text) == fields(swapped) if clean else "<<<<<<<" in text
