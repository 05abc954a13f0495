"""The files that decide what a gate checks, and the part of each that does."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

Part = Callable[[str], object]

_TOML_KEYS = """
    tool.pytest tool.tox tool.coverage.report.fail_under tool.coverage.run.omit
    tool.hatch.envs.test.scripts tool.hatch.envs.default.scripts.test tool.poe.tasks.test
    tool.pdm.scripts.test
"""
_CARGO_KEYS = """
    package.autotests lib.test lib.doctest lib.harness workspace.default-members workspace.exclude
"""
# A list of versions, or one item of such a list.
_VERSIONS = r"""\s*+(?:- |[\w-]++: \[)[\d.x'", ]++\]?$"""
# Keys of a runner's configuration that cannot keep a test from running or from failing.
_HARMLESS = ("deps", "extras", "description", "dependency_groups", "markers", "minversion")
_PYTEST_HOOKS = (
    r"collect_ignore|pytest_(?:ignore_collect|collection_modifyitems|pycollect_\w+|deselected"
    r"|runtest_(?:makereport|protocol|call)|runtestloop|pyfunc_call|sessionfinish|cmdline_main)"
)
_DROPPING = (
    r"collect_ignore|ignore_collect|items\[:\]|items\.(?:remove|pop|clear)|del items|skip|xfail"
    r"|deselect|outcome ?=[^=]|exitstatus ?=[^=]|force_result|return (?:True|0|\[\])|_exit"
)


class Workflow(NamedTuple):
    steps: list[str]
    # Those that its matrix tests. More of them weaken nothing.
    versions: set[str]


def whole(text: str) -> list[str]:
    """A file's lines, without comments and empty lines."""
    lines = (line.rstrip() for line in text.split("\n"))
    return [line for line in lines if line and not re.match(r"\s*+(?:#(?!!)|//)", line)]


def _workflow(text: str) -> object:
    steps = []
    versions: set[str] = set()
    for line in whole(text):
        if re.match(_VERSIONS, line):
            versions.update(re.findall(r"\d[\w.]*+", line))
            steps += re.findall(r"^\s*+[\w-]++:", line)
        elif not re.match(r"""\s*+\w++-version: [\d.x^~'"]++$""", line):
            # A newer version of the same action or toolchain checks the same things.
            steps.append(re.sub(r"(\buses: [^@\s]{1,200})@.*", r"\1", line))
    return Workflow(steps, versions)


def _chore(text: str) -> object:
    """The steps of a release or housekeeping workflow, but only if it runs tests."""
    return _workflow(text) if re.search(r"\bpytest\b|\w test\b", "\n".join(whole(text))) else []


def _toml(keys: str = "") -> Part:
    def part(text: str) -> object:
        import tomllib

        data = tomllib.loads(text)
        return [_deciding(_at(data, key)) for key in keys.split()] if keys else data

    return part


def _at(data: Any, key: str) -> Any:
    for name in key.split("."):
        data = data.get(name) if isinstance(data, dict) else None
    return data


def _deciding(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    return {key: _deciding(value) for key, value in data.items() if key not in _HARMLESS} or None


def _test_main(text: str) -> object:
    """Whether Go's `TestMain` fails to run the tests, or hides their result."""
    main = "\n".join(line for block in _blocks(text, r"^func TestMain\(") for line in block[1:])
    return "func TestMain(" in text and ("os.Exit(0)" in main or not re.search(r"\bm\b", main))


def _rakefile(text: str) -> object:
    tasks = _blocks(text, r"TestTask|RSpec::Core|^task\W{1,3}(?:test|spec|default)\b")
    return [
        line for task in tasks for line in task if not re.search(r"\.(?:warning|verbose)", line)
    ]


def _cargo(text: str) -> object:
    return _toml(_CARGO_KEYS)(text), re.findall(r"(?m)^(?:test|harness) ?= ?false", text)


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
    return lambda text: list(_blocks(text, opening))


def _conftest(text: str) -> object:
    hooks = _blocks(text, _PYTEST_HOOKS)
    return [hook for hook in hooks if re.search(_DROPPING, "\n".join(hook))]


def _ini(text: str) -> object:
    """The sections that run tests, less the dependencies that they install."""
    kept = []
    section = ""
    key = ""
    for line in whole(text):
        if line.startswith("["):
            section = line
        elif not line[0].isspace():
            key = line.partition("=")[0].strip()
        is_for_tests = re.match(r"\[(?:tool:pytest|pytest|testenv(?::test\w*)?)\]", section)
        if is_for_tests and line is not section and key not in _HARMLESS:
            kept.append(line.strip())
    return kept


def _package(text: str) -> object:
    data = json.loads(text or "{}")
    keys = ("jest", "mocha", "ava", "tap", "vitest", "nyc", "c8")
    return [_at(data, key) for key in (*keys, "scripts.test", "scripts.pretest")]


def _pom(text: str) -> object:
    plugins = (part.partition("</plugin>")[0] for part in text.split("<plugin>")[1:])
    runners = "".join(p for p in plugins if re.search("maven-(?:surefire|failsafe)", p))
    choosing = r"<(?:(?:ex|in)clude|excludedGroups|groups|test|skip\w*)>[^<]*+"
    switches = (
        r"<(?:skipTests|skipITs|maven\.test\.[\w.]++|testFailureIgnore|testSourceD\w+)>[^<]*+"
    )
    return re.findall(choosing, runners), re.findall(switches, text)


def _gradle(text: str) -> object:
    blocks = _blocks(text, r"^\s*+(?:tasks\.)?test\b|(?:withType|named)\W{1,2}[Tt]est\b")
    choosing = r"exclude|include|enabled|ignoreFailures|onlyIf|filter|use(?:JUnit|TestNG)"
    return [line for block in blocks for line in block if re.search(choosing, line)]


CI = "CI"
TESTS = "the tests' configuration"
# A pattern for the end of a path, what the file is, and its part. The first match counts.
FILES: tuple[tuple[str, str, Part], ...] = (
    (r"^tracker\.toml", "tracker's settings", _toml()),
    (
        r"^\.github/workflows/[^/]*(?:release|publish|stale|lock|label|docs|documentation|pages|codeql"
        r"|scorecard|dependabot)"
        r"[^/]*\.ya?ml",
        CI,
        _chore,
    ),
    (r"^\.(?:github|gitea|forgejo)/(?:workflows|actions)/.*\.ya?ml", CI, _workflow),
    (r"^\.(?:circleci|buildkite|woodpecker)/.*|Jenkinsfile", CI, whole),
    (
        r"(?:\.gitlab-ci|\.travis|\.drone|\.?appveyor|(?:azure|bitbucket)-pipelines)\.ya?ml",
        CI,
        whole,
    ),
    (r"pyproject\.toml", TESTS, _toml(_TOML_KEYS)),
    (r"setup\.cfg|tox\.ini", TESTS, _ini),
    (r"\.?pytest\.(?:ini|toml)|noxfile\.py", TESTS, whole),
    (r"conftest\.py", "a hook that can drop tests", _conftest),
    (r"package\.json", TESTS, _package),
    (r"(?:jest|vitest|playwright|cypress|ava|karma)\.(?:config|conf|workspace)\.\w+", TESTS, whole),
    (r"\.mocharc\.\w+|mocha\.opts|\.taprc|jasmine\.json", TESTS, whole),
    (r"vite\.config\.\w+", TESTS, _under(r"^\s*+test:")),
    (r"[^/]*_test\.go", "TestMain", _test_main),
    (r"Cargo\.toml", TESTS, _cargo),
    (r"nextest\.toml", TESTS, whole),
    (r"\.cargo/config(?:\.toml)?", TESTS, _under(r"^(?:runner|test|t) ?=")),
    (r"pom\.xml", TESTS, _pom),
    (r"build\.gradle(?:\.kts)?", TESTS, _gradle),
    (r"\.mvn/maven\.config|testng\.xml|junit-platform\.properties|\.rspec", TESTS, whole),
    (r"Rakefile", TESTS, _rakefile),
    (r"(?:spec|rails|test)_helper\.rb", TESTS, _under(r"filter_run_excl|exclude_pattern|\bexit!")),
)
