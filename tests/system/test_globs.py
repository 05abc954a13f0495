"""One table of entries and paths, run through everything that matches a user's glob."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker.checks.diff.checks import of_change
from tracker.checks.diff.paths import kind_of
from tracker.checks.diff.reading import Reading
from tracker.git.repository import Repository
from tracker.git.worktrees import Worktree, current
from tracker.graph import overlap
from tracker.settings.schema import ConcernSettings, Settings, Step
from tracker.system import globs
from tracker.tickets.model import Ticket
from tracker.workflow import contract, tiers
from tracker.worktrees.copying import copy_into

pytestmark = pytest.mark.filterwarnings("error::FutureWarning")


def ticket(key, entry):
    return Ticket(f"s/{key}", "s", "", "", fields={"files": (entry,)})


def codes(repo, path, scope=(), **concerns):
    repository = Repository(repo.path)
    before = repository.database.write(None, {"README.md": b""})
    after = repository.database.write(before, {path: b"text\n"})
    options = Settings(concerns=ConcernSettings(**concerns))
    return [
        concern.code for concern in of_change(Reading(repository, before, after, options), scope)
    ]


def scope(repo, entry, path):
    return "out-of-scope" not in codes(repo, path, scope=[entry])


def overlapping(repo, entry, path):
    one, other = ticket("a", entry), ticket("b", f"./{path}")
    is_shared = overlap.collides(one, [other])
    assert bool(list(overlap.unordered_pairs([one, other]))) == is_shared
    return is_shared


def protected(repo, entry, path):
    return "gate-changed" in codes(repo, path, protected=(entry,))


def counted_as_test(repo, entry, path):
    return kind_of(path, Settings(concerns=ConcernSettings(tests=(entry,)))) == "test"


def risky(repo, entry, path):
    return tiers.outgrown([path], [entry]) is not None


def manifests(repo, entry, path):
    tree = current(Repository(repo.path))
    before = tree.manifest([entry])
    repo.write(path, "text\n")
    repo.git("add", "-A")
    return tree.manifest([entry]) != before


def copy(repo, entry, path):
    repository = Repository(repo.path)
    tree = Worktree.add(repository, repo.path.with_name("worktree"), repository.commit("HEAD"))
    repo.write(path, "text\n")
    copy_into(repository, tree, [entry])
    return (tree.path / path).exists()


def produces(repo, entry, path):
    repo.write(f"../work/{path}", "text\n")
    context = repo.write("../context/build.json", '{"summary": "Done."}').parent
    step = Step(name="build", produces=(entry,))
    try:
        contract.verify(step, context, repo.path.with_name("work"))
    except contract.Incomplete:
        return False
    return True


USERS = {scope, overlapping, protected, counted_as_test, risky, manifests, copy, produces}
NOBODY = set()
TABLE = [
    ("src/x.py", "src/x.py", USERS),
    ("./src/x.py", "src/x.py", USERS),
    ("src", "src/a/x.py", USERS),
    ("src/", "src/x.py", USERS),
    ("src/a", "src/ab", NOBODY),
    ("src/a", "lib/src/a", NOBODY),
    ("src/*.py", "src/x.py", USERS),
    ("src/*.py", "src/a/x.py", NOBODY),
    ("src/*", "src/a/x.py", USERS),
    ("src/?.py", "src/x.py", USERS),
    ("src/[w-z].py", "src/x.py", USERS),
    ("src/[^x].py", "src/x.py", NOBODY),
    ("src/**", "src/a/x.py", USERS),
    ("src/**", "lib/x.py", NOBODY),
    ("src/**/*.py", "src/x.py", USERS),
    ("src/**.py", "src/a/b/x.py", USERS),
    ("src/*/models", "src/a/models/x.py", USERS),
    ("**/x.py", "line\nbreak/x.py", USERS),
    ("*.py", "x.py", USERS),
    ("./*.py", "src/x.py", NOBODY),
    ("app/[id]/page.tsx", "app/[id]/page.tsx", USERS),
    ("app/[id]/*.tsx", "app/[id]/page.tsx", USERS),
    ("app/[id]/*.tsx", "app/new/page.tsx", NOBODY),
    ("app/[[...slug]]/*.tsx", "app/[[...slug]]/page.tsx", USERS),
    ("app/[user-id]/*.tsx", "app/[user-id]/page.tsx", USERS),
    ("a[/*\\", "a[/x\\", USERS),
    ("!x*", "!x.py", USERS),
    ("#x* ", "#x.py ", USERS),
    ("src/{a,b}.py", "src/a.py", NOBODY),
    # The documented differences.
    ("*.py", "src/a/x.py", USERS - {copy, produces}),
    ("auth", "src/auth/x.py", {risky, manifests}),
    ("auth.*", "src/auth.py", {risky, manifests}),
    ("src/Auth", "src/auth/x.py", {risky}),
    ("dist/*", "dist/.gitkeep", USERS - {produces}),
]


@pytest.mark.parametrize(("entry", "path", "matching"), TABLE)
def test_an_entry_matches_the_same_paths_wherever_it_is_written(repo, entry, path, matching):
    assert {user for user in USERS if user(repo, entry, path)} == matching


def test_a_glob_never_copies_gits_own_directory(repo):
    assert not copy(repo, ".*", ".git/description")


ODD = st.lists(st.sampled_from([*"ab*?[]!^-\\/.&~| \n", "**", "--"]), max_size=8).map("".join)


@settings(max_examples=300)
@given(ODD)
def test_no_entry_is_malformed(repo, entry):
    spelled = globs.parse(entry).text

    assert globs.covered(spelled, [entry]) == bool(entry)
    globs.covered(f"a{spelled}b", [entry])
    list(globs.find(repo.path, f"src/a/b/c/{entry}\0*"))
    current(Repository(repo.path)).manifest([entry])


NAMES = st.sampled_from(["a", "ab", "b.py", "*", "a*", "*.py", "**", "?", "[ab]", "[id]", "."])
ENTRIES = st.lists(NAMES, min_size=1, max_size=3).map("/".join)


@settings(max_examples=300)
@given(st.lists(ENTRIES, max_size=8))
def test_the_index_of_overlaps_finds_what_comparing_each_pair_does(entries):
    tickets = [ticket(key, entry) for key, entry in enumerate(entries)]

    for one, mask in zip(tickets, overlap.collisions(tickets), strict=True):
        expected = [overlap.collides(one, [other]) for other in tickets]
        assert [bool(mask >> place & 1) for place in range(len(tickets))] == expected


def test_ready_does_not_import_pathspec(repo):
    repo.ticket("app/01", files='["src/*.py"]')
    repo.ticket("app/02", files="[src/a.py]")

    done = repo.tracker("ready", env={"PYTHONPROFILEIMPORTTIME": "1"})

    assert "app/01" in done.out and "click" in done.err and "pathspec" not in done.err
