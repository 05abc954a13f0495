"""Python projects, alone or in a workspace of uv's."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from tracker.suites.files import Files, is_aside, is_inside, outermost, table
from tracker.suites.part import Part, as_argument

TEST_FILE = r"(^|/)(test[^/]*|[^/]*_test)\.py$"
_SETTINGS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini")
# What projects call the extra, the group or the file that has their tests' dependencies.
_FOR_TESTS = ("test", "tests", "testing", "dev")
_LISTS = (
    "requirements-{}.txt",
    "requirements_{}.txt",
    "{}-requirements.txt",
    "requirements/{}.txt",
    "{}/requirements.txt",
)
# How many of a project's test files are read, to learn what runs them.
_SAMPLE = 30


def parts(files: Files) -> Iterator[Part]:
    projects = files.folders_with(*_SETTINGS[:3], "requirements.txt", "manage.py")
    projects = [it for it in projects if not re.search(r"(^|/)tests?(/|$)", it)]
    tests = defaultdict(list)
    for path in files.matching(TEST_FILE):
        if not is_aside(posixpath.dirname(path)):
            tests[max((it for it in projects if is_inside(path, it)), key=len, default="")].append(
                path
            )
    for folder, paths in sorted(tests.items()):
        texts = {path: files.text(path) for path in paths[:_SAMPLE]}
        real = [
            it
            for it in paths
            if re.search(r"def test|unittest|pytest|TestCase", texts.get(it, "def test"))
        ]
        if real:
            inner = [it for it in tests if it != folder and is_inside(it, folder)]
            runners = _runners(files, folder, real, "\n".join(texts.values()), inner)
            source = files.has(folder, *_SETTINGS) or _relative(real[0], folder)
            yield _installed(files, Part("python", folder, source, ""), runners)


def _runners(files: Files, folder: str, tests: list[str], text: str, inner: list[str]) -> list[str]:
    """The arguments of `python` that run all of the tests."""
    names = (
        *_SETTINGS,
        "requirements.txt",
        *(it.format(name) for name in _FOR_TESTS for it in _LISTS),
    )
    has_pytest = any("pytest" in files.text(folder, name) for name in names)
    is_plain = re.search(
        r"(?m)^(async )?def test|^class Test\w*(\(\))?:|^\s*(import|from) pytest", text
    )
    if files.has(folder, "manage.py") and not (has_pytest or is_plain):
        apart = (it for it in _starts(files, tests) if not _is_found_from(files, folder, it))
        labels = (as_argument(_relative(it, folder)) for it in apart)
        return ["manage.py test", *(f"manage.py test {it}" for it in labels)]
    has_other_names = any(not posixpath.basename(it).startswith("test") for it in tests)
    if has_pytest or is_plain or has_other_names or "unittest" not in text:
        ignored = (f" --ignore={shlex.quote(_relative(it, folder))}" for it in outermost(inner))
        return ["-m pytest" + "".join(ignored)]
    return [
        f"-m unittest discover -s {as_argument(_relative(it, folder))}"
        + (" -t ." if _is_found_from(files, folder, it) else "")
        for it in _starts(files, tests)
    ]


def _starts(files: Files, tests: list[str]) -> list[str]:
    """Where discovery must begin, since it goes down only into packages."""
    starts: list[str] = []
    for home in sorted({posixpath.dirname(it) for it in tests}):
        if not any(_is_found_from(files, start, home) for start in starts):
            starts.append(home)
    return starts


def _is_found_from(files: Files, start: str, folder: str) -> bool:
    while folder != start:
        if not (is_inside(folder, start) and files.has(folder, "__init__.py")):
            return False
        folder = posixpath.dirname(folder)
    return True


def _installed(files: Files, part: Part, runners: list[str]) -> Part:
    """With its `setup`, and the gate in the environment that this makes."""
    folder, pyproject = part.folder, files.toml(part.folder, "pyproject.toml")
    extras = table(pyproject, "project", "optional-dependencies")
    extra = _for_tests(extras) or ("all" if "all" in extras else "")
    group = _for_tests(table(pyproject, "dependency-groups"))
    needs_pytest = runners[0].startswith("-m pytest")
    python, home = "python3", _uv_workspace(files, folder)
    if home is not None:
        words = (
            ["--all-packages"]
            if table(files.toml(home, "pyproject.toml"), "tool", "uv", "workspace")
            else []
        )
        words += [*(["--extra", extra] if extra else []), *(["--group", group] if group else [])]
        known = files.text(home, "uv.lock") + files.text(folder, "pyproject.toml")
        launcher = "uv run --no-sync " + (
            "--with pytest " if needs_pytest and "pytest" not in known else ""
        )
        source = "uv.lock" if home == folder else part.source
        setup = shlex.join(["uv", "sync", "--frozen", *words])
        part = part._replace(source=source, setup=setup, workspace=home, launcher=launcher)
        python = f"{launcher}python"
    elif files.has(folder, "poetry.lock"):
        part = part._replace(source="poetry.lock", setup="poetry install", launcher="poetry run ")
        python = "poetry run python"
    elif wanted := _requirements(files, folder, pyproject, extra, group):
        packages = shlex.join([*wanted, "pytest"] if needs_pytest else wanted)
        newer_pip = ".venv/bin/pip install -qU pip && " if group else ""
        setup = f"python3 -m venv .venv && {newer_pip}.venv/bin/pip install -q {packages}"
        part = part._replace(setup=setup, launcher='PATH="$PWD/.venv/bin:$PATH" ')
        python = ".venv/bin/python"
    return part._replace(gate=" && ".join(f"{python} {runner}" for runner in runners))


def _uv_workspace(files: Files, folder: str) -> str | None:
    """The folder of the lock file that uv would use."""
    for home in reversed(files.folders_with("uv.lock")):
        is_workspace = table(files.toml(home, "pyproject.toml"), "tool", "uv", "workspace")
        if home == folder or (is_workspace and is_inside(folder, home)):
            return home
    return None


def _requirements(
    files: Files, folder: str, pyproject: dict[str, Any], extra: str, group: str
) -> list[str]:
    has_needs = extra or table(pyproject, "project").get("dependencies")
    is_in_src = "project" in pyproject and files.matching(r"\.py$", posixpath.join(folder, "src"))
    is_package = (
        has_needs or is_in_src or "build-system" in pyproject or files.has(folder, "setup.py")
    )
    lists = ["requirements.txt", *(it.format(name) for name in _FOR_TESTS for it in _LISTS)]
    return [
        *(["-e", f".[{extra}]" if extra else "."] if is_package else []),
        *(["--group", group] if group else []),
        *(word for name in lists if files.has(folder, name) for word in ("-r", name)),
    ]


def _for_tests(names: dict[str, Any]) -> str:
    return next((name for name in _FOR_TESTS if name in names), "")


def _relative(path: str, folder: str) -> str:
    return posixpath.relpath(path or ".", folder or ".")
