"""Leading to a worktree whatever would lead back to the user's checkout.

Otherwise a gate tests the checkout's code, and passes work that is broken.
"""

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from tracker import folders
from tracker.git.program import git
from tracker.git.repository import Repository
from tracker.git.worktrees import Worktree, erase
from tracker.system import disk
from tracker.system.command import SHELL, Command

_PYTHON_HOOK = Path(__file__).with_name("python_hook")
# The variables that say where code is found. Any other may name the checkout on purpose.
_SEARCH_PATH = r"\w*PATH|PERL5LIB|RUBYLIB|BUNDLE_GEMFILE|GOWORK|R_LIBS"
# How deep a package manager puts its links, as in `node_modules/@scope/name`.
_LINK_DEPTH = 2


class Redirects:
    """Rewrites a command's paths, and a worktree's links, from the checkout to the worktree.

    `roots` are the ticket folders, which are meant where they lie.
    """

    def __init__(self, repository: Repository, roots: Sequence[str]) -> None:
        self._repository = repository
        self._roots = roots
        self._checkouts = [*dict.fromkeys((repository.top, repository.home))]

    def command(self, command: Command, tree: Worktree) -> Command:
        if not tree.is_managed:
            return command
        env = {**self._environment(tree, "TRACKER_TOP" in command.env), **command.env}
        if command.argv[:2] != [SHELL, "-c"]:
            return command._replace(env=env)
        script = self._script(command.argv[2], tree.path, command.is_gate)
        if "TRACKER_REDIRECTS" in env:
            script = re.sub(
                r"(?<![\w$])PYTHONPATH=",
                lambda m: f"{m[0]}{_quoted(_PYTHON_HOOK, script[: m.start()])}:",
                script,
            )
        return command._replace(argv=[SHELL, "-c", script], env=env)

    def relink(self, tree: Worktree) -> None:
        """Mend the links that `copy` or `setup` made, such as one to the checkout's packages."""
        for name in tree.git("ls-files", "-zo", "--directory").items:
            path = tree.path / name
            if path.is_symlink() and self._has_links(path.resolve(), _LINK_DEPTH):
                source = path.resolve()
                path.unlink()
                self._mirror(source, path, tree.path, _LINK_DEPTH)
            for link in _links(path, _LINK_DEPTH):
                inside = self._in_project(link.resolve())
                if inside is not None:
                    link.unlink()
                    link.symlink_to(tree.path / inside)

    @cached_property
    def ignored(self) -> list[str]:
        """What the checkout has that no commit will: environments, packages, generated files."""
        options = ("-zoi", "--exclude-standard", "--directory")
        found = git(self._checkouts[0], "ls-files", *options, ok=None).items
        return [path.rstrip("/") for path in found if "__pycache__" not in path]

    @cached_property
    def _has_python(self) -> bool:
        return bool(git(self._checkouts[0], "ls-files", "-z", "--", "*.py", ok=None).data)

    def _in_project(self, path: Path) -> str | None:
        """A real path from the top of the checkout, if git tracks it or something in it."""
        for top in (top for top in self._checkouts if path.is_relative_to(top)):
            inside = str(path.relative_to(top))
            if any(Path(inside).is_relative_to(it) for it in (".git", *self._roots)):
                return None
            return inside if inside in self._tracked else None
        return None

    @cached_property
    def _tracked(self) -> set[str]:
        found = git(self._checkouts[0], "ls-tree", "-rtz", "--name-only", "HEAD", ok=None).items
        return {".", *found}

    def _environment(self, tree: Worktree, reports: bool) -> dict[str, str]:
        env = {}
        for name, value in os.environ.items():
            if re.fullmatch(_SEARCH_PATH, name):
                parts = enumerate(value.split(os.pathsep))
                env[name] = os.pathsep.join(self._place(p, tree, f"{name}-{n}") for n, p in parts)
        env = {name: value for name, value in env.items() if value != os.environ[name]}
        # The hook also reports a gate's results, and a ticket may bring the first Python.
        return env | self._python(tree, env) if reports or self._has_python else env

    def _place(self, part: str, tree: Worktree, label: str) -> str:
        real = Path(os.path.realpath(part))
        if not os.path.isabs(part) or not any(map(real.is_relative_to, self._checkouts)):
            return part
        inside = self._in_project(real)
        if inside is not None:
            return str(tree.path / inside)
        if not self._has_links(real, _LINK_DEPTH):
            return part
        mirror = tree.git_dir / "tracker" / label
        erase(mirror)
        self._mirror(real, mirror, tree.path, _LINK_DEPTH)
        return str(mirror)

    def _python(self, tree: Worktree, env: Mapping[str, str]) -> dict[str, str]:
        file = tree.git_dir / "tracker" / "redirects.json"
        if not file.exists():
            places = {"worktree": tree.path, "pools": folders.worktrees(self._repository)}
            facts = {**places, "checkouts": self._checkouts, "ignored": self.ignored}
            disk.replace(file, json.dumps(facts, default=str).encode(), durable=False)
        usual = env.get("PYTHONPATH") or os.environ.get("PYTHONPATH")
        path = os.pathsep.join(filter(None, (str(_PYTHON_HOOK), usual)))
        return {"PYTHONPATH": path, "TRACKER_REDIRECTS": str(file)}

    def _script(self, script: str, worktree: Path, is_gate: bool) -> str:
        """Rewrite the checkout's paths in a shell command.

        In a gate every path of the project's moves. A worker's own script may lie there.
        """

        def moved(found: re.Match[str]) -> str:
            before = script[: found.start()]
            path = found[0]
            real = Path(os.path.realpath(os.path.expanduser(os.path.expandvars(path))))
            is_search = re.search(rf"(\bcd +|\b(?:{_SEARCH_PATH})=(\S*:)?)['\"]?$", before)
            is_addressed = re.search(r"\b(git|tracker) +-C +['\"]?$", before)
            if not (is_search or (is_gate and not is_addressed)):
                return path
            inside = self._in_project(real)
            if inside is None:
                return path
            quoted = _quoted(worktree / inside, before)
            return f"{quoted}/" if path.endswith("/") else quoted

        spaced = (re.escape(str(top)).replace(r"\ ", r"\\? ") for top in self._checkouts)
        starts = "|".join([*spaced, r"~(?=/)", r"\$HOME(?=/)", r"\$\{HOME\}(?=/)", "(?=/)"])
        return re.sub(rf"(?<![\w./}}-])(?:{starts})[^\s'\"`;:|&<>()*?$]*", moved, script)

    def _has_links(self, folder: Path, depth: int) -> bool:
        """Whether a folder of the checkout's packages has links into the project."""
        if self._in_project(folder) is not None or not any(
            map(folder.is_relative_to, self._checkouts)
        ):
            return False
        return any(self._in_project(link.resolve()) is not None for link in _links(folder, depth))

    def _mirror(self, source: Path, target: Path, worktree: Path, depth: int) -> None:
        """A folder of links to the source's entries, but to the worktree's for the project."""
        target.mkdir(parents=True)
        for entry in source.iterdir():
            inside = self._in_project(entry.resolve())
            if inside is not None:
                (target / entry.name).symlink_to(worktree / inside)
            elif depth > 1 and not entry.is_symlink() and self._has_links(entry, depth - 1):
                self._mirror(entry, target / entry.name, worktree, depth - 1)
            else:
                (target / entry.name).symlink_to(entry)


def _links(path: Path, depth: int) -> Iterator[Path]:
    if path.is_symlink():
        if path.exists():
            yield path
    elif depth:
        with suppress(OSError):
            for entry in [*path.iterdir()]:
                yield from _links(entry, depth - 1)


def _quoted(path: Path, before: str) -> str:
    """A path as it must be written after the start of a shell command."""
    quote = re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^'"]""", "", before, flags=re.DOTALL)[:1]
    word = shlex.quote(str(path))
    return word if word == str(path) else f"{quote}{word}{quote}"
