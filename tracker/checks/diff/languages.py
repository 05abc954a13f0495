"""How each language lays out, names and skips its tests."""

from typing import NamedTuple


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


class Language(NamedTuple):
    # Each suffix, with its grammar.
    grammars: dict[str, str]
    # A pattern of the paths that the usual runners collect.
    collected: str
    # A test is a function with such a name or such an annotation, or a call with a title.
    named: str = "(?!)"
    annotated: frozenset[str] = frozenset()
    called: frozenset[str] = frozenset()
    # The calls that hold tests.
    groups: frozenset[str] = frozenset()
    # The annotations and calls that keep a test from running or from failing, those that do so on
    # a condition of their own, and those that keep the others from running. Each is a part of a
    # dotted name, and with `@` its start.
    skip: frozenset[str] = frozenset()
    skip_if: frozenset[str] = frozenset()
    only: frozenset[str] = frozenset()
    # Whether a file of code may hold tests too.
    is_inline: bool = False

    @property
    def markers(self) -> frozenset[str]:
        return self.skip | self.skip_if | self.only


_JS_CASES = ("it", "test", "specify")
_JS_GROUPS = ("describe", "suite", "context")
_JS_ALL = (*_JS_CASES, *_JS_GROUPS, "concurrent", "serial", "t", "ctx", "this")

PYTHON = Language(
    {"py": "python"},
    collected=r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests)\.py$",
    named="test",
    skip=_names("""
        mark.skip mark.xfail pytest.skip pytest.xfail pytest.exit unittest.skip @skip skipTest
        SkipTest expectedFailure
    """),
    skip_if=_names("mark.skipif skipIf skipUnless importorskip"),
    only=_names("mark.only"),
)
JAVASCRIPT = Language(
    dict.fromkeys(("js", "jsx", "mjs", "cjs"), "javascript")
    | dict.fromkeys(("ts", "mts", "cts"), "typescript")
    | {"tsx": "tsx"},
    collected=r"[._-](?:test|spec|cy)\.\w+$|(?:^|/)(?:__tests__/|test\.\w+$|test-[^/]*$)"
    r"|(?:^|/)test/[^/]*\.[cm]?js$",
    called=_names("it xit fit test xtest specify Deno.test t.test"),
    groups=_names("describe xdescribe fdescribe suite context xcontext"),
    skip=frozenset(
        {f"{it}.{how}" for it in _JS_ALL for how in ("skip", "todo", "failing", "fails", "fixme")}
        | {f"x{it}" for it in (*_JS_CASES, *_JS_GROUPS)}
    ),
    skip_if=_names("skipIf runIf"),
    only=frozenset({f"{it}.only" for it in _JS_ALL} | {"@fit", "@fdescribe"}),
)
GO = Language(
    {"go": "go"},
    collected=r"^(?!(?:.*/)?(?:[_.]|testdata/)).*_test\.go$",
    named="(?!TestMain$)(?:Test|Fuzz|Example)(?![a-z])",
    skip=_names("""
        t.Skip t.Skipf t.SkipNow tb.Skip f.Skip XIt PIt XDescribe PDescribe XContext PContext
    """),
    only=_names("FIt FDescribe FContext"),
)
RUST = Language(
    {"rs": "rust"},
    collected=r"(?:^|/)tests/|(?:^|[/_])tests?\.rs$",
    annotated=_names("test rstest test_case quickcheck"),
    skip=_names("@ignore"),
    skip_if=_names("@should_panic"),
    is_inline=True,
)
JAVA = Language(
    {"java": "java", "kt": "kotlin"},
    collected=r"(?:^|/)(?:Test[A-Z][^/]*|[^/]*(?:Tests?|TestCase|[a-z]IT))\.\w+$",
    annotated=_names("Test ParameterizedTest RepeatedTest TestFactory"),
    skip=_names("Disabled Ignore"),
    skip_if=_names("""
        DisabledOnOs DisabledOnJre DisabledIf DisabledIfSystemProperty DisabledForJreRange
        DisabledIfEnvironmentVariable EnabledOnOs EnabledOnJre EnabledIf EnabledIfSystemProperty
        EnabledForJreRange EnabledIfEnvironmentVariable assumeTrue assumeFalse assumeThat
    """),
)
RUBY = Language(
    {"rb": "ruby"},
    collected=r"_(?:spec|test)\.rb$|(?:^|/)(?:test|spec)_(?!helper)[^/]*\.rb$",
    named="test_",
    called=_names("it xit fit specify xspecify scenario xscenario test"),
    groups=_names("describe xdescribe context xcontext RSpec.describe"),
    skip=_names("@xit @xspecify @xdescribe @xcontext @xscenario @skip @pending @omit"),
    only=_names("@fit @fdescribe @fcontext"),
)
SHELL = Language(
    dict.fromkeys(("sh", "bash", "bats"), "bash"),
    collected=r"\.bats$|(?:^|/)(?:test[_-][^/]*|[^/]*[_.-]test|tests?|tests?/[^/]*)\.(?:ba)?sh$",
    named="test.",
    skip=_names("@skip @startSkipping"),
)

BY_SUFFIX = {
    suffix: language
    for language in (PYTHON, JAVASCRIPT, GO, RUST, JAVA, RUBY, SHELL)
    for suffix in language.grammars
}
