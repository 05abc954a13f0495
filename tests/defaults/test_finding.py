"""Which gate and `setup` a project's files call for."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker.suites.files import Files
from tracker.suites.finding import find

TEST = {"tests/test_a.py": "def test_a(): pass"}
UNIT = "import unittest"
NODE = {"package.json": '\ufeff{"scripts": {"test": "jest"}, "devDependencies": {"jest": "*"}}'}
MEMBER = '{"scripts": {"test": "node --test"}}'
EXTRA = {"pyproject.toml": '[project.optional-dependencies]\ndocs = []\ntests = ["pytest"]'}
PIP = "python3 -m venv .venv && .venv/bin/pip install -q"
CMAKE = "cmake --build build && ctest --test-dir build --output-on-failure"


def suite(files):
    return find(Files(files, lambda path: files[path].encode()))


def under(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


@pytest.mark.parametrize(
    ("files", "gate", "setup"),
    [
        ({"package.json": '{"scripts": {"test": "echo no test specified && exit 1"}}'}, None, None),
        ({"package.json": "{", "Makefile": "test := 1", "pyproject.toml": "["}, None, None),
        ({"Gemfile": "", "testing.py": "VALUE = 1"}, None, None),
        (TEST, "python3 -m pytest", None),
        ({"tests/test_a.py": UNIT}, "python3 -m unittest discover -s tests", None),
        ({"test_a.py": UNIT} | TEST, "python3 -m pytest", None),
        (
            {"test_a.py": UNIT, "more/test_b.py": UNIT},
            "python3 -m unittest discover -s . -t . && python3 -m unittest discover -s more",
            None,
        ),
        (
            {"manage.py": "", "a/__init__.py": "", "a/tests.py": "TestCase", "b/tests.py": UNIT},
            "python3 manage.py test && python3 manage.py test b",
            None,
        ),
        ({"package.json": '{"scripts": {"test": "echo soon; exit 0"}}'}, None, None),
        ({"test_a.py": f"{UNIT}\nclass TestA:"}, "python3 -m pytest", None),
        ({"tests/templates/test_a.py": "def test_a(): 1"}, "python3 -m pytest", None),
        (TEST | {"Makefile": "test:\n\t-pytest\n\tpytest || true\n"}, "python3 -m pytest", None),
        (TEST | {"Makefile": "test:\n\tpytest \\\n\t-q\n"}, "make test", None),
        (
            TEST | {"Makefile": "test:\n\tpython3 -m compileall .\n"},
            "make test && python3 -m pytest",
            None,
        ),
        (
            {"tests/test_a.py": UNIT, "Makefile": "test:\n\tpython3 -m unittest\n"},
            "make test && python3 -m unittest discover -s tests",
            None,
        ),
        (
            TEST | {"pyproject.toml": "[project]", "src/a.py": "", "tests/requirements.txt": ""},
            ".venv/bin/python -m pytest",
            f"{PIP} -e . -r tests/requirements.txt pytest",
        ),
        (TEST | EXTRA, ".venv/bin/python -m pytest", f"{PIP} -e '.[tests]' pytest"),
        (
            TEST | EXTRA | {"uv.lock": ""},
            "uv run --no-sync python -m pytest",
            "uv sync --frozen --extra tests",
        ),
        (
            TEST | {"requirements.txt": "", "Makefile": "test: lint\r\n\tpytest\r\n"},
            'PATH="$PWD/.venv/bin:$PATH" make test',
            f"{PIP} -r requirements.txt pytest",
        ),
        (TEST | {"Makefile": "test:\n\t@true\n"}, "python3 -m pytest", None),
        (
            TEST | {"go.mod": "", "justfile": "test:\n    go test ./...\n"},
            "just test && python3 -m pytest",
            None,
        ),
        (
            under("my api", TEST | {"uv.lock": "pytest", "pyproject.toml": ""})
            | under("web", NODE | {"package-lock.json": ""}),
            "(cd web && npm test) && (cd 'my api' && uv run --no-sync python -m pytest)",
            "(cd web && npm ci) && (cd 'my api' && uv sync --frozen)",
        ),
        (
            {"package.json": '{"workspaces": ["lib/*"]}', "lib/a/package.json": MEMBER},
            "npm test --workspaces --if-present",
            "npm install --no-package-lock",
        ),
        (
            {"package.json": "{}", "pnpm-lock.yaml": "", "pnpm-workspace.yaml": "packages:\n- 'a'"}
            | {"a/package.json": MEMBER},
            "pnpm --recursive --if-present run test",
            "pnpm install --frozen-lockfile",
        ),
        (
            {"Cargo.toml": "[package]\n[workspace]", "a/Cargo.toml": ""},
            "cargo test --workspace",
            None,
        ),
        (
            {"go.mod": "", "x/go.mod": "", "x/a_test.go": "", "tools/go.mod": ""},
            "go test ./... && (cd x && go test ./...)",
            None,
        ),
        (
            {"CMakeLists.txt": 'option(APP_BUILD_TESTS "" OFF)\nenable_testing()'},
            f"cmake -S . -B build -DAPP_BUILD_TESTS=ON && {CMAKE}",
            None,
        ),
        (
            {"composer.json": "{}", "phpunit.xml.dist": ""},
            "vendor/bin/phpunit",
            "composer install --no-interaction",
        ),
        (
            {"A.sln": "A.Tests.csproj", "t/A.Tests.csproj": "", "u/B.csproj": "xunit"},
            "dotnet test A.sln && dotnet test u/B.csproj",
            None,
        ),
    ],
)
def test_what_is_found(files, gate, setup):
    assert (suite(files).gate, suite(files).setup) == (gate, setup)


def test_the_tests_that_are_left_out_are_named():
    browser = {"web/package.json": '{"scripts": {"test": "playwright test"}}'}
    others = {"ios/AppTests.swift": "", "examples/a/go.mod": "", "examples/a/a_test.go": ""}

    found = suite(TEST | browser | others | {"go.mod": "", "tests/fixtures/x/a.test.js": ""})

    assert [it.split()[0] for it in found.left_out] == ["web", "examples/a", "ios"]


@pytest.mark.parametrize(
    ("files", "folder"),
    [
        ({"tests/test_a.py": UNIT, "tests/e2e/test_b.py": UNIT}, "tests/e2e"),
        (
            {
                "package.json": '{"scripts": {"test": "mocha ./a/*.js"}}',
                "b/x.test.js": "",
                "a/x.test.js": "",
            },
            "b",
        ),
    ],
)
def test_tests_outside_the_folders_that_a_runner_is_given_are_named(files, folder):
    assert [it.split()[0] for it in suite(files).left_out] == [folder]


NAMES = st.sampled_from(
    ["package.json", "pyproject.toml", "Cargo.toml", "composer.json", "Makefile"]
)
TEXTS = st.sampled_from(
    ['{"scripts": 1, "workspaces": {"packages": 2}}', "[]", "project = 1", "\0"]
)


@given(st.dictionaries(NAMES, TEXTS | st.text()))
def test_no_content_breaks_the_search_or_gets_into_a_command(files):
    found = suite(TEST | {path: f"{text}" for path, text in files.items()})

    assert "pytest" in found.gate or found.gate.endswith("make test")
    assert "\n" not in found.gate and "\0" not in found.gate
