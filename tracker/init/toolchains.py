"""How a project is tested and set up, as its files show. Nothing is run to find out."""

import json
import re
import shlex
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple


class Toolchain(NamedTuple):
    """One way to run a project's tests.

    `source` is the file that shows it. `caches` are what it writes outside the project.
    """

    source: str
    gate: str
    setup: str | None = None
    caches: tuple[str, ...] = ()


_TASK_RUNNERS = {"Makefile": "make", "GNUmakefile": "make", "justfile": "just", "Justfile": "just"}
# Each is known by its `source`.
_NODE = (
    Toolchain(
        "pnpm-lock.yaml",
        "pnpm test",
        "pnpm install --frozen-lockfile",
        ("~/.local/share/pnpm/store",),
    ),
    Toolchain(
        "yarn.lock",
        "yarn test",
        "yarn install --frozen-lockfile",
        ("~/.cache/yarn", "~/.yarn/berry"),
    ),
    Toolchain("bun.lock", "bun run test", "bun install --frozen-lockfile", ("~/.bun/install",)),
    Toolchain("package-lock.json", "npm test", "npm ci", ("~/.npm",)),
    Toolchain("package.json", "npm test", "npm install --no-package-lock", ("~/.npm",)),
)
_OTHERS = (
    Toolchain("Cargo.toml", "cargo test", None, ("~/.cargo/registry", "~/.cargo/git")),
    Toolchain("go.mod", "go test ./...", None, ("~/go/pkg", "~/.cache/go-build")),
    Toolchain(".rspec", "bundle exec rspec", "bundle install"),
    Toolchain("Gemfile", "bundle exec rake test", "bundle install"),
    Toolchain("pom.xml", "mvn --batch-mode test", None, ("~/.m2/repository",)),
    Toolchain("gradlew", "./gradlew --no-daemon test", None, ("~/.gradle",)),
    Toolchain("mix.exs", "mix test", "mix deps.get", ("~/.hex/packages",)),
)
_PYTHON_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini")
# What projects call the extra, the group or the file that has their tests' dependencies.
_FOR_TESTS = ("test", "tests", "testing", "dev")


def find(top: Path) -> Toolchain | None:
    """How a project's tests are run.

    A task runner's `test` stands for all. Otherwise every language's tests must pass.
    """
    found = [*_node(top), *_python(top), *_first(top, _OTHERS)]
    for file, program in _TASK_RUNNERS.items():
        if re.search(r"(?m)^test\s*:(?!=)", _text(top / file)):
            # It would not use the environment that we make for Python.
            found = [Toolchain(file, f"{program} test"), *(_as_setup(it) for it in found)]
            break
    if not found:
        return None
    sources, gates, setups, caches = zip(*found, strict=True)
    gate, setup = (" && ".join(filter(None, commands)) for commands in (gates, setups))
    return Toolchain(", ".join(sources), gate, setup or None, sum(caches, ()))


def _as_setup(one: Toolchain) -> Toolchain:
    return one._replace(gate="", setup=None if ".venv" in one.gate else one.setup)


def _first(top: Path, among: tuple[Toolchain, ...]) -> list[Toolchain]:
    return [one for one in among if (top / one.source).exists()][:1]


def _node(top: Path) -> Iterator[Toolchain]:
    with suppress(ValueError, LookupError, TypeError):
        package = json.loads(_text(top / "package.json"))
        if "no test specified" not in package["scripts"]["test"]:
            (one,) = _first(top, _NODE)
            needs = any(map(package.get, ("dependencies", "devDependencies", "workspaces")))
            yield one._replace(setup=one.setup if needs or one is not _NODE[-1] else None)


def _python(top: Path) -> Iterator[Toolchain]:
    patterns = ("test*.py", "test*/**/test*.py", "test*/**/*_test.py", "*/test*/test*.py")
    test = next((file for it in patterns for file in top.glob(it)), None)
    if not test:
        return
    files = [name for name in _PYTHON_FILES if (top / name).exists()]
    source = next(iter(files), str(test.relative_to(top)))
    pyproject = _toml(top / "pyproject.toml")
    is_unittest = "unittest" in _text(test) and not any("pytest" in _text(top / it) for it in files)
    runner = "pytest"
    if is_unittest:
        is_package = test.parent == top or (test.parent / "__init__.py").exists()
        runner = f"unittest discover -s {shlex.quote(str(test.parent.relative_to(top)))}"
        if is_package:
            runner += " -t ."
    extras = pyproject.get("project", {}).get("optional-dependencies", {})
    extra, group = (_for_tests(it) for it in (extras, pyproject.get("dependency-groups", {})))
    if (top / "uv.lock").exists():
        setup = "uv sync --frozen"
        if extra:
            setup += f" --extra {extra}"
        if group:
            setup += f" --group {group}"
        gate = f"uv run --no-sync python -m {runner}"
        yield Toolchain("uv.lock", gate, setup, ("~/.cache/uv",))
    elif (top / "poetry.lock").exists():
        gate = f"poetry run python -m {runner}"
        caches = ("~/.cache/pypoetry",)
        yield Toolchain("poetry.lock", gate, "poetry install", caches)
    elif wanted := _requirements(top, pyproject, extra, group):
        words = shlex.join(wanted if is_unittest else [*wanted, "pytest"])
        newer_pip = ".venv/bin/pip install -qU pip && " if group else ""
        setup = f"python3 -m venv .venv && {newer_pip}.venv/bin/pip install -q {words}"
        yield Toolchain(source, f".venv/bin/python -m {runner}", setup, ("~/.cache/pip",))
    else:
        yield Toolchain(source, f"python3 -m {runner}")


def _requirements(top: Path, pyproject: dict[str, Any], extra: str, group: str) -> list[str]:
    has_needs = extra or pyproject.get("project", {}).get("dependencies")
    is_package = has_needs or "build-system" in pyproject or (top / "setup.py").exists()
    names = (
        "requirements-{}.txt",
        "requirements_{}.txt",
        "{}-requirements.txt",
        "requirements/{}.txt",
    )
    lists = ["requirements.txt", *(name.format(it) for it in _FOR_TESTS for name in names)]
    return [
        *(["-e", f".[{extra}]" if extra else "."] if is_package else []),
        *(["--group", group] if group else []),
        *(word for name in lists if (top / name).exists() for word in ("-r", name)),
    ]


def _for_tests(table: dict[str, Any]) -> str:
    return next((name for name in _FOR_TESTS if name in table), "")


def _toml(file: Path) -> dict[str, Any]:
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(_text(file))
    return {}


def _text(file: Path) -> str:
    return file.read_text("utf-8-sig", "replace") if file.is_file() else ""
