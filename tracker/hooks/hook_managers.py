"""Programs that own a repository's hooks. They would overwrite ours, so we only say what to add."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from tracker.hooks.git_hooks import CHECK, PRE_COMMIT_MARK, call, text_of


class HookManager(NamedTuple):
    name: str
    # What its hooks hold, and the files in which a project configures it.
    signature: str
    files: tuple[str, ...]
    lines: Callable[[Sequence[str]], str]
    # Whether it may be what calls the hooks that close tickets.
    closes: bool = True

    def configuration(self, top: Path) -> str:
        return "".join(text_of(file) for pattern in self.files for file in top.glob(pattern))

    def lacks(self, top: Path, hooks: Sequence[str]) -> list[str]:
        """Those of our hooks that its configuration does not call."""
        text = self.configuration(top).replace("id: tracker-check", call(CHECK))
        return [hook for hook in hooks if f'"$hook" {hook}' not in text.replace("\\", "")]


def _husky(hooks: Sequence[str]) -> str:
    return "\n".join(f"# .husky/{hook}\n{call(hook)}" for hook in hooks)


def _lefthook(hooks: Sequence[str]) -> str:
    entry = "{}:\n  commands:\n    tracker:\n      run: '{}'"
    entries = (entry.format(hook, call(hook)) for hook in hooks)
    return "\n".join(["# lefthook.yml", *entries, "# Then run: lefthook install"])


def _pre_commit(_: Sequence[str]) -> str:
    return f"""\
# .pre-commit-config.yaml, under `repos:`, to check staged tickets
- repo: local
  hooks:
    - id: tracker-check
      name: Check tickets
      entry: sh -c '{call(CHECK)}'
      language: system
      stages: [pre-commit]
      always_run: true
      pass_filenames: false"""


_MANAGERS = (
    HookManager("husky", "husky", (".husky/p*",), _husky),
    HookManager("lefthook", "lefthook", ("*lefthook*.*", ".config/lefthook*.*"), _lefthook),
    # pre-commit must not call the hooks that close tickets. It stashes unstaged changes while a
    # hook runs, and loses them all if one conflicts with the commit that the hook makes.
    HookManager(
        "pre-commit", PRE_COMMIT_MARK, (".pre-commit-config.y*ml",), _pre_commit, closes=False
    ),
)


def owner(folder: Path) -> HookManager | None:
    """The manager that git calls, if any."""
    hooks = (file for file in folder.glob("*") if not file.suffix)
    signs = "\n".join([folder.parent.name, folder.name, *map(text_of, hooks)])
    return next((manager for manager in _MANAGERS if manager.signature in signs), None)


def configured(top: Path) -> HookManager | None:
    """A manager that the project has settings for, whether or not it is set up in this clone."""
    return next((manager for manager in _MANAGERS if manager.configuration(top)), None)
