"""Sizing a ticket from little evidence: its fields, and a look at the paths that it names."""

import posixpath
from collections.abc import Sequence
from os.path import isdir, isfile
from pathlib import Path
from typing import NamedTuple

from tracker.settings import TIERS, Tier
from tracker.system.globs import covered
from tracker.tickets.model import Ticket

QUICK_FILES = 5
_HIGH = ("high", "very high", "critical")
# Folders that hold modules rather than being one, and folders that follow any module's change.
_CONTAINERS = frozenset({"src", "lib", "packages", "apps", "services", "crates", "internal", "pkg"})
_COMPANIONS = frozenset({"test", "tests", "spec", "__tests__", "doc", "docs"})


class Choice(NamedTuple):
    tier: Tier
    reason: str


def choose(ticket: Ticket, top: Path, risky: Sequence[str], override: Tier | None) -> Choice:
    if override:
        return Choice(override, f"--{override} was given")
    if named := next((t for t in TIERS if t == (ticket.value("tier") or "").casefold()), None):
        return Choice(named, "the ticket's `tier` says so")
    for field in ("complexity", "accuracy-risk"):
        if (ticket.value(field) or "").casefold() in _HIGH:
            return Choice("full", f"`{field}` is high")
    files = list(dict.fromkeys(map(posixpath.normpath, ticket.values("files"))))
    if path := _first_risky(files, risky):
        return Choice("full", f"{path} is risky")
    modules = sorted(set(filter(None, map(_module, files))))
    if len(modules) > 1:
        return Choice("full", f"its files span several modules: {', '.join(modules)}")
    for folder in (posixpath.dirname(path) for path in files if _module(path)):
        if "*" not in folder and not isdir(top / folder):
            return Choice("full", f"it makes a new module, {folder}")
    if not files:
        return Choice("standard", "it names no `files`")
    if len(files) > QUICK_FILES:
        return Choice("standard", f"it names more than {QUICK_FILES} files")
    if path := next((path for path in files if not isfile(top / path)), None):
        return Choice("standard", f"{path} is not an existing file")
    count = "one existing file" if len(files) == 1 else f"{len(files)} existing files"
    return Choice("quick", f"it names {count} and nothing risky")


def outgrown(changed: Sequence[str], risky: Sequence[str]) -> Choice | None:
    """The tier that a quick ticket needs after all, given what it really changed."""
    if path := _first_risky(changed, risky):
        return Choice("full", f"it changed {path}, which is risky")
    if len(changed) > QUICK_FILES:
        return Choice("standard", f"it changed {len(changed)} files, more than {QUICK_FILES}")
    return None


def higher(one: Tier, other: Tier | None) -> Tier:
    return max(one, other or one, key=TIERS.index)


def _first_risky(paths: Sequence[str], risky: Sequence[str]) -> str | None:
    """The first path that `risky` covers. A name matches at any depth, and case is ignored."""
    entries = [entry.casefold() for entry in risky]
    for path in paths:
        if covered(path.casefold().lstrip("/"), entries, any_depth=True):
            return path
    return None


def _module(path: str) -> str | None:
    folders = path.split("/")[:-1]
    module = folders[: 2 if folders and folders[0] in _CONTAINERS else 1]
    if not module or module[-1] in _COMPANIONS or "*" in module[-1]:
        return None
    return "/".join(module)
