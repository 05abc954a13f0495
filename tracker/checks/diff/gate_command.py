"""What the gate's command runs: scripts, rules of a Makefile, and scripts of package.json."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

from tracker.checks.diff.gate_files import Part
from tracker.checks.diff.settings_files import whole

_RULE_FILES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "gmake": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile"),
}
_PACKAGE_RUNNERS = ("npm", "pnpm", "yarn", "bun")
_INTERPRETERS = r"(?:ba|z|da)?sh|python[\d.]*|node|ruby|perl|tsx|source|\."
_WRAPPERS = r"\w+=.*|-.*|\d+[smh]?|env|time|timeout|exec|uv|poetry|run|bundle|npx|if|then|do|!"
_ONLY_PARSING = {
    "node": ("--check", "-c"),
    "ruby": ("-c",),
    "perl": ("-c",),
    "sh": ("-n",),
    "bash": ("-n",),
}
_CONFIG_FLAGS = ("-c", "--config", "--rcfile", "--config-file")
_VARIABLE = r"\$[({](\w++)"


def parts(gate: str, read: Callable[[str], str]) -> dict[str, list[Part]]:
    """For each file that the gate runs, the parts that it uses. `read` gives a file's old text."""
    found: dict[str, list[Part]] = {}
    commands = [gate]
    # The gate, what it calls, and what that calls.
    for _ in range(3):
        called = []
        for path, part in (use for command in commands for use in _uses(command)):
            if len(found) < 50:
                found.setdefault(path, []).append(part)
                if part is not whole or path.endswith(".sh"):
                    called.append("\n".join(part(read(path))))
        commands = called[:20]
    return found


def _uses(command: str) -> Iterator[tuple[str, Callable[[str], list[str]]]]:
    folder = ""
    for simple in re.split(r"[;&|\n]+", command.replace("$(MAKE)", "make"))[:200]:
        words = [word.strip("\"'()@") for word in simple.split()[:100]]
        while words and re.fullmatch(_WRAPPERS, words[0]):
            del words[0]
        if not words:
            continue
        program, *rest = words
        name = posixpath.basename(program)
        values = dict(pairwise(rest))
        plain = [word for word in rest if not word.startswith("-") and "=" not in word]
        if name == "cd" and plain:
            folder = _joined(folder, plain[0])
        elif name in _RULE_FILES:
            goals = [word for word in plain if word not in (values.get("-C"), values.get("-f"))]
            goals = [goal for goal in goals if not goal.isdigit()]
            files = (values["-f"],) if "-f" in values else _RULE_FILES[name]
            for file in files:
                yield _joined(folder, values.get("-C", ""), file), partial(_rules, goals)
        elif name in _PACKAGE_RUNNERS:
            yield (
                _joined(folder, values.get("--prefix", ""), "package.json"),
                partial(_scripts, plain),
            )
        elif re.fullmatch(_INTERPRETERS, name) and "-m" not in rest:
            if plain and rest[0] not in _ONLY_PARSING.get(name, ()):
                yield _joined(folder, plain[0]), whole
        else:
            configs = [values[flag] for flag in _CONFIG_FLAGS if flag in values]
            scripts = [program] if "/" in program else []
            scripts += [word for word in plain if word.endswith(".sh")]
            # A file of that name would run in place of the installed module.
            if "-m" in values and "python" in name:
                scripts.append(f"{values['-m']}.py")
            yield from ((_joined(folder, word), whole) for word in scripts + configs)


def _joined(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(*parts))


def _rules(goals: list[str], text: str) -> list[str]:
    """The rules that these goals need, and the variables that those use."""
    lines: dict[str, list[str]] = {}
    names: list[str] = []
    first: list[str] = []
    for line in whole(text.replace("\\\n", " ")):
        if variable := re.match(r"(?:export |override )?([\w.]++)\s*+[:?+!]*+=", line):
            lines.setdefault(variable[1], []).append(line)
            continue
        if not line[0].isspace() and ":" in line:
            names = line.partition(":")[0].split()[:20]
            if names and not first and not names[0].startswith("."):
                first = [names[0]]
        elif not line[0].isspace():
            continue
        for name in names:
            lines.setdefault(name, []).append(line)
    used = []
    waiting = [*(goals or [*first, ".DEFAULT_GOAL"]), "SHELL", "MAKEFLAGS", ".IGNORE"]
    while waiting:
        for line in lines.pop(waiting.pop(), []):
            used.append(line)
            waiting += re.findall(_VARIABLE, line)
            if not line[0].isspace():
                waiting += re.split(r"[\s:=]+", line)
    return used


def _scripts(goals: list[str], text: str) -> list[str]:
    try:
        scripts = dict(json.loads(text)["scripts"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return []
    used = []
    waiting = list(goals)
    while waiting:
        goal = waiting.pop()
        for name in (f"pre{goal}", goal, f"post{goal}"):
            script = scripts.pop(name, None)
            if isinstance(script, str):
                used.append(script)
                waiting += re.findall(r"(?:run|yarn|pnpm|run-[sp]) ([\w:-]++)", script)
    return used
