import pytest

from sandbox import Repo
from tracker.checks.diff.checks import of_change
from tracker.checks.diff.intent import Intent
from tracker.checks.diff.reading import Reading
from tracker.git.repository import Repository
from tracker.settings.schema import ConcernSettings, RunSettings, Settings


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """One for all the tests of a module, which only add trees to it."""
    path = tmp_path_factory.mktemp("repo")
    Repo(path).git("init", "-q", "--template=")
    return Repository(path)


@pytest.fixture
def trees(repository):
    """The trees before and after some edits: a new text, None, or a pair to replace."""

    def write(tree, files):
        data = {path: text.encode() if type(text) is str else text for path, text in files.items()}
        return repository.database.write(tree, data)

    def edited(text, edit):
        if type(edit) is not tuple:
            return edit
        assert edit[0] in text
        return text.replace(*edit)

    def make(files, edits):
        before = write(None, {"README.md": "A project.\n", **files})
        return before, write(before, {p: edited(files.get(p), e) for p, e in edits.items()})

    return make


@pytest.fixture
def check(repository, trees):
    def check(files, edits, *, gate=None, scope=(), skip=(), asks="", **concerns):
        settings = Settings(run=RunSettings(gate=gate), concerns=ConcernSettings(**concerns))
        change = Reading(repository, *trees(files, edits), settings, Intent(asks, asks), skip)
        return of_change(change, scope)

    return check


@pytest.fixture
def codes(check):
    return lambda *args, **options: [concern.code for concern in check(*args, **options)]
