"""JavaScript packages, alone or in a workspace."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatch

from tracker.suites.files import Files, is_inside, table
from tracker.suites.part import Part

# By its lock file: the command that runs a script, and the one that installs.
_MANAGERS = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "bun.lock": ("bun run", "bun install --frozen-lockfile"),
    "bun.lockb": ("bun run", "bun install --frozen-lockfile"),
    "package-lock.json": ("npm", "npm ci"),
    "pnpm-workspace.yaml": ("pnpm", "pnpm install --no-lockfile"),
    "package.json": ("npm", "npm install --no-package-lock"),
}
_FOR_ALL_MEMBERS = {
    "npm": "npm test --workspaces --if-present",
    "pnpm": "pnpm --recursive --if-present run test",
}
_TESTS_ALL_MEMBERS = re.compile(
    r"\b(turbo|nx|lerna|moon|lage|wireit|jest|vitest|workspaces|recursive)\b|\s-(r|ws)\b|[*][*/]"
)
_TESTS_ONE_MEMBER = re.compile(
    r"^\S+ [^&|;]*(-w|--workspace|workspace|--filter|--prefix)[ =][^&|;*]*$"
)
_OTHER_TESTS = re.compile(r"test:(?:[\w-]+-)?(integration|e2e|smoke|browser|ui|functional)")
_NEEDS_A_BROWSER = re.compile(
    r"^[^&|;]*\b(playwright test|cypress (run|open)|wdio|ng e2e)\b[^&|;]*$"
)


def parts(files: Files) -> Iterator[Part]:
    folders, seen = files.folders_with("package.json"), set()
    for folder in folders:
        if folder in seen:
            continue
        members = [it for it in folders if it != folder and _is_member(files, folder, it)]
        seen.update(members)
        yield from _of_workspace(files, folder, members)


def _of_workspace(files: Files, folder: str, members: list[str]) -> Iterator[Part]:
    source = files.has(folder, *_MANAGERS) or ""
    run, setup = _MANAGERS[source]
    package, own = files.json(folder, "package.json"), _script(files, folder)
    needs = any(map(package.get, ("dependencies", "devDependencies", "workspaces")))
    part = Part("node", folder, source, "", setup if needs or source != "package.json" else None)
    is_for_one = members and _TESTS_ONE_MEMBER.match(own)
    if own and not is_for_one:
        yield _with_script(part, run, own)._replace(only=_named_folders(folder, own))
        called = _with_those_it_calls(package, own)
        for name in table(package, "scripts"):
            if _OTHER_TESTS.fullmatch(name) and name not in called and "test:*" not in called:
                yield part._replace(gate=f"{run} {name}", left_out=f"its script `{name}` is apart")
        if _TESTS_ALL_MEMBERS.search(called):
            return
    tested = [it for it in members if _script(files, it)]
    each = [
        _with_script(
            part._replace(folder=it, source="package.json", workspace=folder),
            run,
            _script(files, it),
        )
        for it in tested
    ]
    is_usual = all(it.gate == f"{run} test" and not it.left_out for it in each)
    if each and is_usual and run in _FOR_ALL_MEMBERS:
        yield part._replace(gate=_FOR_ALL_MEMBERS[run])
    else:
        yield from each


def _with_script(part: Part, run: str, script: str) -> Part:
    """Some runners would watch the files for ever."""
    gate = f"{run} test"
    if re.search(r"\b(react-scripts|craco) test", script):
        gate = f"CI=true {gate}"
    elif re.search(r"\bng test$", script):
        gate += " -- --watch=false" if run == "npm" else " --watch=false"
    why = "they need a browser and a running application" if _NEEDS_A_BROWSER.match(script) else ""
    return part._replace(gate=gate, left_out=why)


def _named_folders(folder: str, script: str) -> tuple[str, ...]:
    """Those in which a plain call of node's own runner or of mocha looks for tests."""
    words = script.replace("'", "").replace('"', "").split()
    if not re.fullmatch(r"(node --test|mocha)( [^-&|; ][^&|; ]*)+", " ".join(words)):
        return ()
    paths = (posixpath.join(folder, it) for it in words[1 + (words[0] == "node") :])
    fixed = (posixpath.normpath(re.sub(r"[^/]*([*{].*|\.[cm]?[jt]s)$", "", it)) for it in paths)
    return tuple("" if it == "." else it for it in fixed)


def _script(files: Files, folder: str) -> str:
    script = table(files.json(folder, "package.json"), "scripts").get("test")
    is_real = isinstance(script, str) and not re.match(
        r"\s*((echo\b[^&|;]*|exit \d|true|:)\s*(&&|;)?\s*)*$", script
    )
    return str(script) if is_real else ""


def _with_those_it_calls(package: dict[str, object], script: str) -> str:
    scripts = table(package, "scripts")
    return " ".join([script, *(str(scripts[it]) for it in script.split() if it in scripts)])


def _is_member(files: Files, workspace: str, folder: str) -> bool:
    if not is_inside(folder, workspace):
        return False
    listed = files.json(workspace, "package.json").get("workspaces")
    globs = table(listed).get("packages", listed)
    globs = [*map(str, globs)] if isinstance(globs, list) else []
    yaml = files.text(workspace, "pnpm-workspace.yaml")
    globs += re.findall(r"""(?m)^\s*-\s*['"]?([^'"\s#]+)""", yaml)
    inside = posixpath.relpath(folder, workspace or ".")
    return any(fnmatch(inside, posixpath.normpath(glob)) for glob in globs)
