"""The files that decide what a gate or the CI checks, and the part of each that does."""

import re
from collections.abc import Callable, Iterator

from tracker.checks.diff import settings_files
from tracker.checks.diff.settings_files import whole

# From a file's text to the settings in it that count.
Part = Callable[[str], list[str]]

_OF_PYPROJECT = (
    r"tool\.(?:pytest|tox|hatch\.envs\.(?:test\.scripts|default\.scripts\.test)"
    r"|poe\.tasks\.test|pdm\.scripts\.test)\b"
)
_OF_CARGO = r"(?:\S*\.(?:autotests|test|doctest|harness)|workspace\.(?:default-members|exclude)) ="
_OF_PACKAGE = r"(?:jest|mocha|ava|tap|vitest|scripts\.(?:pre)?test =)"
# Keys of a runner's configuration that cannot keep a test from running or from failing.
_HARMLESS = (
    r"(?:deps|extras|description|dependency_groups|markers|minversion|requires|runner|package"
    r"|env_?list|base_?python|pass_?env|labels|\w*wheel\w*|\w*constrain\w*|skip_install) ="
)
_PYTEST_HOOKS = (
    r"collect_ignore|pytest_(?:ignore_collect|collection_modifyitems|pycollect_\w+|deselected"
    r"|runtest_(?:makereport|protocol|call)|runtestloop|pyfunc_call|sessionfinish|cmdline_main)"
)
_DROPPING = (
    r"collect_ignore|ignore_collect|items\[:\]|items\.(?:remove|pop|clear)|del items|skip|xfail"
    r"|deselect|outcome ?=[^=]|exitstatus ?=[^=]|force_result|return (?:True|0|\[\])|_exit"
)
# What a CI file says of versions, names and rights. A newer action checks the same things.
_OF_THE_SETTING = (
    r"(?:name|permissions|contents|pull-requests|issues|id-token|security-events|actions|runs-on"
    r"|[\w-]*version[\w-]*|os|fail-fast|timeout-minutes|cache[\w-]*|persist-credentials|image):"
    r"|[\d.x'\", -]++$|\{.*\}$|[\w-]++: \[[\w.'\", -]*\d[\w.'\", -]*\]$"
)
# A list of versions, or one item of such a list.
_VERSIONS = r"""\s*+(?:- |[\w-]++: \[)[\d.x'", ]++\]?$"""


def _keys(suffix: str, pattern: str = "") -> Part:
    def part(text: str) -> list[str]:
        found = settings_files.lines(suffix, text)
        return [it for it in found if re.match(pattern, it) and not re.search(_HARMLESS, it)]

    return part


def _workflow(text: str) -> list[str]:
    lines = (re.sub(r"(\buses: [^@\s]{1,200})@.*", r"\1", it.strip("- ")) for it in whole(text))
    return [it for it in lines if not re.match(_OF_THE_SETTING, it)]


def versions(workflow: str) -> set[str]:
    """Those that its matrix tests."""
    lists = (it for it in whole(workflow) if re.match(_VERSIONS, it))
    return {version for it in lists for version in re.findall(r"\d[\w.]*+", it)}


def _chore(text: str) -> list[str]:
    """The steps of a release or housekeeping workflow, but only if it runs tests."""
    return _workflow(text) if re.search(r"\bpytest\b|\w test\b", "\n".join(whole(text))) else []


def _test_main(text: str) -> list[str]:
    """Go's `TestMain`, if it fails to run the tests or hides their result."""
    main = [line for block in _blocks(text, r"^func TestMain\(") for line in block[1:]]
    hides = "os.Exit(0)" in "".join(main) or not any(re.search(r"\bm\b", it) for it in main)
    return (main or ["an empty TestMain"]) if "func TestMain(" in text and hides else []


def _rakefile(text: str) -> list[str]:
    tasks = _under(r"TestTask|RSpec::Core|^task\W{1,3}(?:test|spec|default)\b")(text)
    return [line for line in tasks if not re.search(r"\.(?:warning|verbose)", line)]


def _blocks(text: str, opening: str) -> Iterator[list[str]]:
    """Each line that matches, with the lines that are indented under it."""
    block: list[str] = []
    depth = 0
    for line in whole(text):
        indent = len(line) - len(line.lstrip())
        if block and indent > depth:
            block.append(line.strip())
            continue
        if block:
            yield block
        block = [line.strip()] if re.search(opening, line[:500]) else []
        depth = indent
    if block:
        yield block


def _under(opening: str) -> Part:
    return lambda text: [line for block in _blocks(text, opening) for line in block]


def _conftest(text: str) -> list[str]:
    return [line for line in _under(_PYTEST_HOOKS)(text) if re.search(_DROPPING, line)]


def _pom(text: str) -> list[str]:
    plugins = (part.partition("</plugin>")[0] for part in text.split("<plugin>")[1:])
    runners = "".join(p for p in plugins if re.search("maven-(?:surefire|failsafe)", p))
    choosing = r"<(?:(?:ex|in)clude|excludedGroups|groups|test|skip\w*)>[^<]*+"
    switches = (
        r"<(?:skipTests|skipITs|maven\.test\.[\w.]++|testFailureIgnore|testSourceD\w+)>[^<]*+"
    )
    return re.findall(choosing, runners) + re.findall(switches, text)


def _gradle(text: str) -> list[str]:
    lines = _under(r"^\s*+(?:tasks\.)?test\b|(?:withType|named)\W{1,2}[Tt]est\b")(text)
    choosing = r"exclude|include|enabled|ignoreFailures|onlyIf|filter|use(?:JUnit|TestNG)"
    return [line for line in lines if re.search(choosing, line)]


def _lines(text: str) -> list[str]:
    return settings_files.lines("", text)


# Any change to one of these counts.
OURS, HOOK = "tracker's settings", "what can drop tests"
CI = "CI"
TESTS = "the tests' configuration"
# A pattern for the end of a path, what the file is, and its part. The first match counts.
FILES: tuple[tuple[str, str, Part], ...] = (
    (r"^tracker\.toml", OURS, _lines),
    (
        r"^\.github/workflows/[^/]*(?:release|publish|stale|lock|label|docs|documentation|pages|codeql"
        r"|scorecard|dependabot)"
        r"[^/]*\.ya?ml",
        CI,
        _chore,
    ),
    (r"^\.(?:github|gitea|forgejo)/(?:workflows|actions)/.*\.ya?ml", CI, _workflow),
    (r"^\.(?:circleci|buildkite|woodpecker)/.*|Jenkinsfile", CI, _workflow),
    (
        r"(?:\.gitlab-ci|\.travis|\.drone|\.?appveyor|(?:azure|bitbucket)-pipelines)\.ya?ml",
        CI,
        _workflow,
    ),
    (r"pyproject\.toml", TESTS, _keys(".toml", _OF_PYPROJECT)),
    (
        r"setup\.cfg|tox\.ini",
        TESTS,
        _keys(".ini", r"(?:tool:pytest|pytest|testenv(?::test\w*)?)\."),
    ),
    (r"\.?pytest\.ini", TESTS, _keys(".ini")),
    (r"\.?pytest\.toml|nextest\.toml", TESTS, _keys(".toml")),
    (r"noxfile\.py", TESTS, _lines),
    (r"conftest\.py", HOOK, _conftest),
    (r"package\.json", TESTS, _keys(".json", _OF_PACKAGE)),
    (
        r"(?:jest|vitest|playwright|cypress|ava|karma)\.(?:config|conf|workspace)\.\w+",
        TESTS,
        _lines,
    ),
    (r"\.mocharc\.\w+|mocha\.opts|\.taprc|jasmine\.json", TESTS, _lines),
    (r"vite\.config\.\w+", TESTS, _under(r"^\s*+test:")),
    (r"[^/]*_test\.go", HOOK, _test_main),
    (r"Cargo\.toml", HOOK, _keys(".toml", _OF_CARGO)),
    (r"\.cargo/config(?:\.toml)?", HOOK, _under(r"^(?:runner|test|t) ?=")),
    (r"pom\.xml", HOOK, _pom),
    (r"build\.gradle(?:\.kts)?", TESTS, _gradle),
    (r"\.mvn/maven\.config|testng\.xml|junit-platform\.properties|\.rspec", TESTS, _lines),
    (r"Rakefile", TESTS, _rakefile),
    (r"(?:spec|rails|test)_helper\.rb", HOOK, _under(r"filter_run_excl|exclude_pattern|\bexit!")),
)
