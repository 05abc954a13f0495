"""Has pytest and unittest write a line as each test ends, to the folder in `TRACKER_RESULTS`.

It runs in the project's own Python, however old, so it uses only the standard library.
PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import json
import os
import sys
import time
from contextlib import suppress
from importlib.machinery import ModuleSpec
from typing import Any

_VARIABLE = "TRACKER_RESULTS"


class _Report:
    """While it is open, a runner that a test starts finds no variable, and reports nothing."""

    def __init__(self) -> None:
        self._folder = os.environ.pop(_VARIABLE)
        name = os.path.join(self._folder, f"python-{time.time():.6f}-{os.getpid()}.jsonl")
        self._file = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    # Tests replace functions of the standard library, so these are bound now.
    def write(self, *words: str, _write: Any = os.write, _dumps: Any = json.dumps) -> None:
        _write(self._file, f"{_dumps(words)}\n".encode())

    def close(self, is_whole: bool) -> None:
        if is_whole:
            self.write("ended")
        os.close(self._file)
        os.environ[_VARIABLE] = self._folder


class _Plugin:
    def __init__(self, top: str) -> None:
        self._report = _Report()
        self._prefix = "" if top == "." else f"{top}/"
        self._outcomes: dict[str, tuple[str, str]] = {}
        self._is_whole = self._is_cut_short = False

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._report.write(report.outcome, self._prefix + report.nodeid, _reason(report))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._report.write("began", self._prefix + nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        name, known = report.nodeid, self._outcomes
        if report.when == "setup":
            known.pop(name, None)
        outcome = "skipped" if hasattr(report, "wasxfail") else report.outcome
        is_due = report.when == "call" or outcome != "passed"
        if is_due and outcome != "rerun" and known.get(name, ("",))[0] != "failed":
            known[name] = outcome, _reason(report)
            self._report.write(outcome, self._prefix + name, known[name][1])

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        """Also told of `pytest.exit`."""
        self._is_cut_short = excinfo.typename == "Exit"

    def pytest_sessionfinish(self) -> None:
        self._is_whole = not self._is_cut_short

    def pytest_unconfigure(self) -> None:
        self._report.close(self._is_whole)


def pytest_configure(config: Any) -> None:
    asks_for_no_run = any(map(config.getoption, ("collectonly", "help", "markers")))
    if _VARIABLE in os.environ and not asks_for_no_run:
        top = os.path.relpath(str(config.rootdir), os.environ.get("TRACKER_TOP", "."))
        config.pluginmanager.register(_Plugin("." if top.startswith("..") else top))


def _reason(report: Any) -> str:
    if report.passed or hasattr(report, "wasxfail"):
        return str(getattr(report, "wasxfail", ""))
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2])
    lines = str(report.longrepr).splitlines()
    marked = [it[1:].strip() for it in lines if it.startswith("E ")]
    crash = getattr(getattr(report.longrepr, "reprcrash", None), "message", "")
    return str(crash or "".join((marked or lines)[-1:])).partition("\n")[0]


def _join_pytest(config: Any) -> None:
    config.default_plugins = (*config.default_plugins, __name__)


def _join_unittest(runner: Any) -> None:
    run, start = runner.TextTestRunner.run, runner.TextTestResult.startTest
    reports: list[tuple[_Report, Any, list[str]]] = []

    def start_test(self: Any, test: Any) -> None:
        if reports and getattr(self, "stream", None) is reports[-1][1].stream:
            with suppress(Exception):
                reports[-1][2].append(_name(test))
                reports[-1][0].write("began", _name(test))
        start(self, test)

    def run_tests(self: Any, tests: Any) -> Any:
        if _VARIABLE not in os.environ:
            return run(self, tests)
        reports.append((_Report(), self, []))
        result = None
        try:
            result = run(self, tests)
            return result
        finally:
            report, _, started = reports.pop()
            # No fault of ours may fail the project's tests.
            with suppress(Exception):
                for line in _of_unittest(result, started) if result is not None else ():
                    report.write(*line)
                report.close(result is not None)

    runner.TextTestRunner.run, runner.TextTestResult.startTest = run_tests, start_test


def _name(test: Any) -> str:
    """A test may have attributes of any name, so only its class is asked."""
    case = test.test_case if type(test).__name__ == "_SubTest" else test
    name = str(type(case).id(case))
    return name if " " in name else "::".join(name.rsplit(".", 1))


def _of_unittest(result: Any, started: list[str]) -> list[tuple[str, str, str]]:
    found = {name: ("passed", name, "") for name in started}
    for test, why in (*result.skipped, *result.expectedFailures):
        found[_name(test)] = "skipped", _name(test), _last_words(why)
    for test, why in (*result.failures, *result.errors):
        found[_name(test)] = "failed", _name(test), _last_words(why)
    return [*found.values()]


def _last_words(traceback: str) -> str:
    after = traceback.rpartition('\n  File "')[2].splitlines()[1:]
    return next((it for it in after if it[:1].strip()), traceback)


class _AfterImport:
    """Lets us join a runner if it is imported, and imports none itself."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        join = _JOINING.pop(name, None)
        finders = (it for it in sys.meta_path if join and hasattr(it, "find_spec"))
        spec: Any = next(filter(None, (it.find_spec(name, path, target) for it in finders)), None)
        if join and spec and hasattr(spec.loader, "exec_module"):
            execute = spec.loader.exec_module

            def execute_and_join(module: Any) -> None:
                execute(module)
                if module.__name__ == name:
                    join(module)

            spec.loader.exec_module = execute_and_join
        return spec  # type: ignore[no-any-return]


_JOINING = {"_pytest.config": _join_pytest, "unittest.runner": _join_unittest}


def start() -> None:
    sys.meta_path.insert(0, _AfterImport())
