"""The status rule with no hooks installed."""

import pytest

from merging import MERGES, NEAR_MISSES, SPEC, A, play
from tracker.merges import messages
from tracker.project import Project


@pytest.fixture
def integration(repo):
    repo.spec(SPEC)
    repo.git("checkout", "-qb", "integration/app")
    return repo


def merged(repo):
    return set(Project(repo.path).snapshot().merged)


@pytest.mark.parametrize("way", MERGES)
def test_work_merged_with_plain_git_counts_as_merged(integration, way):
    play(integration, MERGES[way])
    integration.git("checkout", "-q", "main")
    snapshot = Project(integration.path).snapshot()
    assert set(snapshot.merged) == {A}
    assert [ticket.id for ticket in snapshot.frontier(None)] == ["app/02-b", "app/03-c"]


@pytest.mark.parametrize("way", NEAR_MISSES)
def test_a_near_miss_does_not(integration, way):
    play(integration, NEAR_MISSES[way])
    assert merged(integration) == set()


@pytest.mark.parametrize("how", ["", "--no-ff"])
@pytest.mark.parametrize("then", ["", "git branch -qD $T"])
def test_an_empty_branch_that_brings_only_main_has_not_merged(integration, how, then):
    play(
        integration,
        f"git checkout -q main; diverge; git branch $T; back; git merge {how} $T\n{then}",
    )
    assert merged(integration) == set()


@pytest.mark.parametrize("how", ["", "--no-ff"])
def test_it_stays_merged_once_main_has_the_integration_branch(integration, how):
    play(integration, f"work; git merge {how} $T; git branch -D $T; git checkout main")
    integration.git("merge", "integration/app")
    assert merged(integration) == {A}


REVERTIBLE = {
    "merge": ("work; git merge -q --no-ff $T", "-m1"),
    "fast-forward": ("work; git merge -q $T", ""),
    "squash": ("work; git merge -q --squash $T; git commit -qm Done", ""),
    "landing": ("put a.txt one 'app/01-a: A\n\nCloses-Ticket: app/01-a'", ""),
}


@pytest.mark.parametrize("way", REVERTIBLE)
def test_a_revert_undoes_it_and_reverting_that_restores_it(integration, way):
    script, options = REVERTIBLE[way]
    play(integration, script)
    assert merged(integration) == {A}
    play(integration, f"git revert {options} HEAD")
    assert merged(integration) == set()
    play(integration, "git revert HEAD")
    assert merged(integration) == {A}


def test_reopening_undoes_it_until_new_work_merges(integration):
    play(integration, MERGES["merge commit"])
    integration.git("checkout", "-q", "main")
    integration.tracker("reopen", A)
    assert merged(integration) == set()
    integration.git("checkout", "-q", "integration/app")
    play(integration, "git checkout -q $T; put a.txt three; back; git merge -q $T")
    assert merged(integration) == {A}


def test_what_a_worker_wrote_behind_a_landing_closes_nothing(integration):
    landing = "app/01-a: Closes app/02-b\n\nCloses-Ticket: app/01-a"
    play(integration, f"work 'Closes app/03-c'; git merge -q --no-ff -m '{landing}' $T")
    assert merged(integration) == {A}


@pytest.mark.parametrize(
    ("message", "names"),
    [
        ("Closes a/01, a/02 and a/03 at last, a/04 later", ["a/01", "a/02", "a/03"]),
        ("CLOSES: BACK-12.1.", ["BACK-12.1"]),
        ("Closes my spec/01 导出 today (closes a/02)", ["my spec/01 导出", "a/02"]),
        ("x\n\nCloses-Ticket: my spec/01 导出", ["my spec/01 导出"]),
        ("x\n\n    closes-ticket: 03, a/04", ["03", "a/04"]),
        ("Closes file-handles, closes 12, closes o/r#3", []),
        ('Revert "Closes a/01"', []),
    ],
)
def test_what_a_message_closes(message, names):
    assert list(messages.closed_names(message, {"my spec/01 导出"})) == names


@pytest.mark.parametrize("lead", ["", "    ", "> "])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_squash_quotes_each_landing_with_its_text(lead, end):
    lines = [
        "Landing-Id: 1a",
        "Ticket-Text: 0123abcd-ef",
        "Closes-Ticket: a/01",
        "",
        "Landing-Id: 2b",
    ]

    found = messages.landings("".join(lead + line + end for line in lines))

    assert found == [("1a", "0123abcd-ef", "a/01"), ("2b", "", "")]
