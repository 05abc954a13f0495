import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker.tickets import fingerprint, wording

TEXT = (
    "# 03 — Export the report\n\nWrite at most 10 rows as CSV, if the [parser](01-a.md) is enabled."
)


def is_alike(old, new):
    return fingerprint.is_alike(*(fingerprint.of(wording.lines(it.encode())) for it in (old, new)))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("report", "reprot"),
        ("Write", "Wrte"),
        ("the report", "teh report"),
        ("the report", "the the report"),
        ("the report", "report"),
        ("as CSV,", "as `csv`"),
        ("03", "07"),
        ("01-a.md", "02-a.md"),
        (" if ", "\nif "),
        (" is ", " si "),
    ],
)
def test_it_forgives(old, new):
    assert is_alike(TEXT, TEXT.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("10", "100"),
        ("10", "-10"),
        ("CSV", "TSV"),
        ("Export", "Import"),
        ("most", "least"),
        ("enabled", "not enabled"),
        ("rows", "rules"),
        ("as CSV", "as CSV and JSON"),
        ("if", "in"),
        ("03 — Export", "Drop 404"),
        ("10", ".10"),
        ("enabled", "!enabled"),
        ("10 rows", "10 * rows"),
        ("01-a.md", "01-b.md"),
    ],
)
def test_it_tells_apart(old, new):
    assert not is_alike(TEXT, TEXT.replace(old, new))


def test_a_sentence_behind_a_label_is_part_of_the_request():
    text = "# Export\n\n**What to build:** the rows as CSV\n\n**Estimate:** 2h\n"

    assert not is_alike(text, text.replace("rows", "totals"))
    assert is_alike(text, text.replace("2h", "3h"))


@given(
    st.lists(st.text("bcdfgklmnrsw", min_size=4, max_size=9), min_size=1, unique=True), st.data()
)
def test_one_wrong_letter_after_a_words_first_is_always_forgiven(words, data):
    words = [f"{word} {number}" for number, word in enumerate(words)]
    at = data.draw(st.integers(0, len(words) - 1))
    typed = words[at][0] + data.draw(st.sampled_from("iuy")) + words[at][2:]
    other = [*words[:at], typed, *words[at + 1 :]]

    assert fingerprint.is_alike(
        fingerprint.of(["Title", *words]), fingerprint.of(["Title", *other])
    )
