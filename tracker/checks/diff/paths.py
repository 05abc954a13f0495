"""What a file is, judged by its path."""

import posixpath
import re
from typing import Literal

from tracker.checks.diff.languages import BY_SUFFIX, Language
from tracker.settings.schema import Settings
from tracker.system.globs import covered

_TEST_FOLDERS = """
    test tests __tests__ __mocks__ __snapshots__ __fixtures__ testdata test_data test-data e2e
    cypress testFixtures androidTest integrationTest integration_tests integration-tests
"""
# These hold tests in some projects, and prose or an application's data in others.
_MAYBE_TEST_FOLDERS = ("spec", "specs")
_SUPPORT = r"(?:^|/)(?:conftest\.py|setupTests\.\w+|(?:jest|vitest)\.setup\.\w+)$|\.(?:snap|ambr)$"
_DOC = (
    r"(?i)\.(?:md|markdown|mdx|rst|adoc)$|^docs?/.*\.(?:txt|html|png|jpe?g|gif|svg|pdf)$|(?:^|/)"
    r"(?:readme|licen[cs]e|copying|notice|authors|changelog|changes|history|news)(?:\.txt)?$"
)
_LOCK = r"(?:\.lockb?|\.lockfile|-lock\.json|-lock\.yaml|-shrinkwrap\.json|\bgo(?:\.work)?\.sum)$"
_FOLDERS = frozenset(_TEST_FOLDERS.split())


def kind_of(path: str, settings: Settings) -> Literal["test", "doc", "code"]:
    """Whether a file is a test, a doc or code. Fixtures and snapshots count as tests."""
    globs = settings.concerns.tests
    is_doc = re.search(_DOC, path)
    if globs is not None:
        is_test = covered(path, globs)
    else:
        folders = path.split("/")[:-1]
        is_test = (
            not _FOLDERS.isdisjoint(folders)
            or (not is_doc and any(name in folders[:1] for name in _MAYBE_TEST_FOLDERS))
            or ("spec" in folders and path.endswith(".rb"))
            # In Java the folder decides, as `src/main` may hold a `TestRunner`.
            or (is_collected(path) and "/src/main/" not in f"/{path}")
            or bool(re.search(_SUPPORT, path))
        )
    return "test" if is_test else "doc" if is_doc else "code"


def language_of(path: str) -> Language | None:
    return BY_SUFFIX.get(posixpath.splitext(path)[1][1:])


def is_sample(path: str) -> bool:
    """Whether a file is another project's, or an input of a test, whatever it looks like."""
    return bool(re.search(r"(?:^|/)(?:testdata|_*fixtures?_*|node_modules|vendor)/", path))


def is_collected(path: str) -> bool:
    language = language_of(path)
    return bool(language and re.search(language.collected, path))


def is_lock_file(path: str) -> bool:
    return bool(re.search(_LOCK, path))
