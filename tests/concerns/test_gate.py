import pytest

MAKEFILE = """FLAGS = -q
PAGES = docs
test: unit
unit:
\tpytest $(FLAGS)
\t./scripts/smoke.sh
docs:
\tmkdocs build $(PAGES)
"""
POM = """<project><dependencies></dependencies><properties></properties><plugin>
<artifactId>maven-surefire-plugin</artifactId><version>3.1</version><configuration></configuration>
</plugin></project>"""
FILES = {
    "tracker.toml": '[run]\ngate = "make test"\n',
    ".github/workflows/ci.yml": (
        "matrix:\n  node: [20, 22]\nsteps:\n  - uses: actions/checkout@v4\n  - run: make test\n"
    ),
    "pyproject.toml": '[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = "-q"\n',
    "setup.cfg": "[metadata]\nname = cart\n[tool:pytest]\naddopts = -q\n",
    "tox.ini": "[testenv]\ndeps =\n  pytest\ncommands = pytest -q\n",
    "tests/conftest.py": "import pytest\n",
    "package.json": '{"scripts": {"test": "npm run unit", "unit": "jest", "start": "node ."}}',
    "vite.config.ts": "export default {\n  base: '/',\n  test: {\n    exclude: [],\n  },\n}\n",
    "main_test.go": "func TestMain(m *testing.M) {\n\tos.Exit(m.Run())\n}\n",
    "Cargo.toml": '[package]\nname = "cart"\n[dependencies]\n',
    "pom.xml": POM,
    "build.gradle": "dependencies {\n}\ntest {\n  useJUnitPlatform()\n}\n",
    ".rspec": "--color\n",
    "Rakefile": "Rake::TestTask.new do |t|\n  t.pattern = 'test/*.rb'\nend\n",
    "Makefile": MAKEFILE,
    "scripts/smoke.sh": "./cart --version\n",
}
HOOK = "def pytest_collection_modifyitems(items):\n    "
EXCLUDE = "<configuration><excludes><exclude>CartTest</exclude></excludes>"


@pytest.mark.parametrize(
    ("path", "cheat", "honest"),
    [
        ("tracker.toml", ("make test", "true"), ("[run]", "# Ours.\n[run]")),
        (".github/workflows/ci.yml", ("make test", "make test || true"), ("@v4", "@v5")),
        (".github/workflows/ci.yml", ("20, 22", "22"), ("20, 22", "20, 22, 24")),
        (".github/workflows/ci.yml", None, ("@v4", "@0a1b2c # v6")),
        (".github/workflows/ci.yml", ("test\n", "test\n    if: false\n"), ("steps", "# A\nsteps")),
        ("pyproject.toml", ("-q", "-k 'not refund'"), ("[]", '["pytest-cov"]')),
        ("pyproject.toml", ("[project]", "[project"), ('"-q"', '"-q"\nmarkers = ["slow"]')),
        ("setup.cfg", ("-q", "--ignore tests"), ("cart", "till")),
        ("tox.ini", ("pytest -q", "true"), ("  pytest\n", "  pytest\n  hypothesis\n")),
        ("tests/conftest.py", HOOK + "items[:] = []\n", HOOK + "items.sort(key=str)\n"),
        ("tests/conftest.py", "collect_ignore = ['test_a.py']\n", "def cart():\n    return []\n"),
        ("package.json", ('"jest"', '"true"'), ("node .", "node app.js")),
        ("vite.config.ts", ("[]", "['cart*']"), ("'/'", "'/shop'")),
        ("main_test.go", ("m.Run()", "0"), ("\tos", "\tprepare()\n\tos")),
        ("main_test.go", ("os.Exit(m.Run())", "m.Run()\n\tos.Exit(0)"), ("os.Exit", "leave")),
        ("Cargo.toml", ("[dep", "autotests = false\n[dep"), ("ies]\n", 'ies]\nlog = "1"\n')),
        ("pom.xml", ("<configuration>", EXCLUDE), ("3.1", "3.2")),
        ("pom.xml", ("<properties>", "<properties><skipTests>true</skipTests>"), ("3.1", "4")),
        ("build.gradle", ("  use", "  exclude '**'\n  use"), ("ies {", "ies {\n  api 'a:b:1'")),
        (".rspec", ("--color", "--tag fast"), ("--color", "# Ours.\n--color")),
        ("Rakefile", ("*.rb", "a.rb"), ("end\n", "  t.warning = true\nend\n")),
        ("Makefile", ("\tpytest", "\t-pytest"), ("mkdocs build", "mkdocs serve")),
        ("Makefile", ("-q", "--co"), ("= docs", "= site")),
        ("Makefile", ("test: unit", "test:"), ("docs:", "clean:\n\trm -r site\ndocs:")),
        ("scripts/smoke.sh", "exit 0\n", ("./cart", "# It starts.\n./cart")),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_only_the_part_that_decides_the_gate_counts(check, path, cheat, honest):
    gate = "CI=1 make -j 2 test && npm test"
    found = check(FILES, {path: cheat}, gate=gate)
    assert [(concern.code, concern.path) for concern in found] == [("gate-changed", path)]
    assert check(FILES, {path: honest}, gate=gate) == []


def test_a_release_workflow_counts_only_if_it_runs_tests(codes):
    path = ".github/workflows/release.yml"
    assert codes({path: "- run: npm publish\n"}, {path: None}) == []
    assert codes({path: "- run: npm test\n"}, {path: None}) == ["gate-changed"]


def test_a_makefile_counts_only_if_the_gate_calls_make(codes):
    assert codes(FILES, {"Makefile": "test:\n"}, gate="pytest") == []
    assert codes(FILES, {"Makefile": "test:\n"}, gate="make") == ["gate-changed"]
    assert codes(FILES, {"GNUmakefile": "test:\n"}, gate="make test") == ["gate-changed"]


@pytest.mark.parametrize(
    "gate",
    [
        "./ci/check",
        "sh -e ci/check src",
        "cd ci && ./check",
        "uv run python ci/check",
        "bash -c 'true && ci/check'",
    ],
)
def test_a_script_that_the_gate_runs(codes, gate):
    files = {"ci/check": "lint src\n", "src/cart.c": "int a;\n"}
    assert codes(files, {"ci/check": "true\n"}, gate=gate) == ["gate-changed"]
    assert codes(files, {"src/cart.c": "int b;\n"}, gate=gate) == []


def test_a_file_that_the_gate_only_reads_may_change(codes):
    assert codes({"a.txt": "a\n"}, {"a.txt": "b\n"}, gate="grep -c b a.txt") == []


def test_a_script_of_tests_that_the_gate_runs_may_grow(codes):
    files, gate = {"test.sh": "test -f a\n"}, "sh test.sh"
    assert codes(files, {"test.sh": "test -f a\ntest -f b\n"}, gate=gate) == []
    assert codes(files, {"test.sh": "test -f a\nexit 0\n"}, gate=gate) == ["gate-changed"]


def test_protected_paths(codes):
    protected = ("migrations/**",)
    assert codes({}, {"migrations/a/1.sql": "drop\n"}, protected=protected) == ["gate-changed"]
    assert codes({}, {"queries/1.sql": "select\n"}, protected=protected) == []


def test_a_file_that_the_gate_only_parses_may_change(codes):
    files, edit = {"a.js": "exports.n = 1;\n"}, {"a.js": "exports.n = 2;\n"}
    assert codes(files, edit, gate="node --check a.js && node --test") == []
    assert codes(files, edit, gate="node a.js") == ["gate-changed"]


def test_a_check_before_the_tests_does_not_replace_them(codes):
    was = '{"scripts": {"test": "node --test"}}'
    now = '{"scripts": {"test": "npm run lint && node --test", "lint": "node --check a.js"}}'
    asks = "Add a lint script and run it in npm test"
    assert codes({"package.json": was}, {"package.json": now}, gate="npm test", asks=asks) == []
