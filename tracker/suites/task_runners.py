"""A `test` rule of make or just, and which of a project's parts it runs."""

import re
from collections.abc import Sequence

from tracker.suites.files import Files, is_inside
from tracker.suites.part import Part

PROGRAMS = {"Makefile": "make", "GNUmakefile": "make", "justfile": "just", "Justfile": "just"}
# How a recipe shows that it runs a kind of test.
_SIGNS = {
    "python": r"pytest|unittest|\btox\b|\bnox\b|manage\.py|python",
    "node": r"\b(npm|pnpm|yarn|bun|npx|node|jest|vitest|mocha)\b",
    "rust": r"cargo",
    "go": r"\bgo\)? test|gotestsum",
    "java": r"mvn|gradle",
    "ruby": r"rspec|rake",
    "elixir": r"\bmix\b",
    "php": r"phpunit|composer|pest",
    "dotnet": r"dotnet",
    "cmake": r"ctest|cmake",
}
_TESTS = re.compile(r"(?i)test|spec|tox|nox|jest|mocha|pest|phpunit|check|verify|rake|\$[({]")
_CANNOT_FAIL = re.compile(r"[@\s]*(true|:|exit 0|echo\b[^&|;]*|-.*|.*\|\| *(true|:))?\s*")


def with_task_runners(files: Files, parts: Sequence[Part]) -> list[Part]:
    """The rules come first. A part that one of them runs keeps its `setup`, and has no gate."""
    rules: list[Part] = []
    parts = list(parts)
    for folder in files.folders_with(*PROGRAMS):
        source = files.has(folder, *PROGRAMS) or ""
        recipe = _recipe(files.text(folder, source))
        # Further down, a rule counts only beside a project that no other rule has run.
        if not recipe or (folder and not any(it.folder == folder and it.gate for it in parts)):
            continue
        run = [it for it in parts if it.gate and _runs(recipe, folder, it)]
        launcher = next((it.launcher for it in run if it.folder == folder and it.launcher), "")
        rules.append(Part("task", folder, source, f"{launcher}{PROGRAMS[source]} test"))
        parts = [it._replace(gate="", left_out="") if it in run else it for it in parts]
    return [*rules, *parts]


def _runs(recipe: str, folder: str, part: Part) -> bool:
    """A recipe that names no tool, such as a script, is taken to run all that is beside it."""
    kinds = {kind for kind, sign in _SIGNS.items() if re.search(sign, recipe, re.IGNORECASE)}
    if part.folder != folder:
        name = part.folder.removeprefix(f"{folder}/")
        return is_inside(part.folder, folder) and name in recipe
    # With no folder, unittest goes only into packages, and passes if it finds nothing.
    is_blind = re.search(r"(?m)unittest( discover)?( -v)?\s*$", recipe)
    if is_blind and re.search(r"unittest discover -s \S+( &&|$)", part.gate):
        return False
    return not kinds or (part.kind in kinds and bool(_TESTS.search(recipe)))


def _recipe(text: str) -> str:
    """The commands of `test` and of the rules that it needs. Empty if none can fail."""
    text = re.sub(r"\\\r?\n\s*", " ", text)
    rules = re.findall(r"(?m)^@?([\w./%-]+)[ \t]*:(?!=)([^\n#;]*)(.*(?:\n(?:[ \t].*|\r?$))*)", text)
    lines, todo, seen = [], ["test"], set()
    for name in todo:
        seen.add(name)
        own = [rule for rule in rules if rule[0] == name]
        if not own and name != "test":
            lines.append(name)
        for _, needs, body in own:
            lines += body.lstrip(";").split("\n")
            called = re.findall(r"(?:\$[({]MAKE[)}]|just) ([\w-]+)", body)
            todo += [it for it in (*needs.split(), *called) if it not in seen and it not in todo]
    return "\n".join(
        it for it in lines if not (it.lstrip().startswith("#") or _CANNOT_FAIL.fullmatch(it))
    )
