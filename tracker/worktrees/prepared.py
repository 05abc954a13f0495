"""What `setup` made, kept for later worktrees and runs, which then need no network.

It is copied aside before any other command has touched it, and each worktree gets a copy of that.
"""

import hashlib
import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tracker import folders
from tracker.git.repository import Repository
from tracker.git.worktrees import Worktree, erase
from tracker.system import disk

# How many results are kept, each for one `setup` with one state of the manifests.
MOST = 8
# A `setup` that says one of these sets up something outside its worktree, which no copy brings.
_OUTSIDE = re.compile(rb"TRACKER_(PORT|SLOT)|\b(docker|podman|poetry|pipenv|hatch|conda)\b")
_DATA = (".txt", ".toml", ".json", ".lock", ".md")
# The files that hold the rules of these programs.
_RULES = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile", "Justfile")}


class Prepared:
    """The result of one `setup`, for the manifests that a worktree has now."""

    def __init__(
        self,
        repository: Repository,
        tree: Worktree,
        setup: str,
        manifests: bytes,
        copied: Sequence[str],
    ) -> None:
        """`copied` are the files that `copy` brought, which `setup` may read."""
        self._tree, self._copied = tree, copied
        read = _read_by(tree, setup)
        texts = [os.fsencode(setup), *read.values()]
        # A manifest or a list of packages may name any tool.
        run = (it for name, it in read.items() if not name.endswith(_DATA))
        self.can_be_copied = not any(map(_OUTSIDE.search, (texts[0], *run)))
        here = (it for it in copied if os.path.isfile(tree.path / it))
        given = [(it, os.path.getmtime(tree.path / it)) for it in here]
        self.key = hashlib.sha256(disk.digest([texts, manifests, given])).hexdigest()[:16]
        self._folder = folders.prepared(repository) / self.key

    def written_since(self, time_ns: int) -> set[str]:
        """The files and folders outside git in which something was written from then on."""
        found = (it.rstrip("/") for it in self._tree.git("ls-files", "-zo", "--directory").items)
        return {
            name
            for name in found
            if name not in self._copied and not name.endswith("__pycache__")
            if any(os.lstat(it).st_ctime_ns >= time_ns for it in _all_in(self._tree.path / name))
        }

    def has_changed_a_copy(self, time_ns: int) -> bool:
        """A copy keeps its original's time until it is written."""
        copies = (self._tree.path / it for it in self._copied)
        files = (it for copy in copies if os.path.lexists(copy) for it in _all_in(copy))
        return any(os.lstat(it).st_mtime_ns >= time_ns for it in files)

    def keep(self, made: Iterable[str]) -> None:
        """Copy these files and folders aside. If that fails, `setup` merely runs again."""
        top = self._tree.path
        names = sorted(it for it in made if os.path.lexists(top / it))
        if not (names and self.can_be_copied) or self._folder.exists():
            return
        draft = self._folder.with_name(f"draft-{top.name}")
        with suppress(OSError, subprocess.CalledProcessError):
            files = draft / "files"
            _copy(names, top, files)
            _make_links_relative(files, top)
            search = ["grep", "-rlIF", "--null", "--", str(top), "."]
            found = subprocess.run(search, cwd=files, capture_output=True, env=_bytewise()).stdout
            facts = names, os.fsencode(top), found.split(b"\0")[:-1], _stamp(files)
            disk.remember(draft / "facts", facts)
            draft.rename(self._folder)
            by_last_use = sorted(draft.parent.iterdir(), key=os.path.getmtime, reverse=True)
            for old in [it for it in by_last_use if not it.name.startswith("draft-")][MOST:]:
                erase(old)
        erase(draft)

    def restore(self, stale: Iterable[str]) -> list[str] | None:
        """Put a copy in the worktree, in place of the `stale` files. Gives its names, if it can."""
        top, files = self._tree.path, self._folder / "files"
        with suppress(OSError, subprocess.CalledProcessError):
            facts = disk.recall(self._folder / "facts")
            if not facts or facts[3] != _stamp(files):
                erase(self._folder)
                return None
            names, old_top, naming_it, _ = facts
            targets = [top / it for it in {*names, *stale}]
            if self._tree.tracked([*names, *stale]) or _inside(self._tree, targets) != targets:
                return None
            os.utime(self._folder)
            for target in targets:
                erase(target)
            _copy(names, files, top)
            # Scripts and editable installs name the folder that they were made in.
            for file in (top / os.fsdecode(it) for it in naming_it):
                file.write_bytes(file.read_bytes().replace(old_top, os.fsencode(top)))
            # Another process may have begun to free it during the copy.
            return list(names) if facts[3] == _stamp(files) else None
        return None


def free(repository: Repository) -> int:
    """Delete all that is kept, and say how many results there were."""
    kept = [*folders.prepared(repository).glob("*")]
    erase(folders.prepared(repository))
    return len(kept)


def _read_by(tree: Worktree, command: str) -> dict[str, bytes]:
    """The tracked files that a command names, and those that its scripts and lists name in turn."""
    found: dict[str, bytes] = {}
    texts = [("", command)]
    for folder, text in texts:
        words = re.findall(r"(?<![\w/.-])[\w.][\w/.-]*", text)
        words += [name for word in words for name in _RULES.get(word, ())]
        starts = dict.fromkeys(["", folder, *re.findall(r"\bcd ([\w/.-]+)", text)])
        places = (tree.path / it / word for it in starts for word in dict.fromkeys(words))
        files = _inside(tree, filter(os.path.isfile, places))
        names = {os.path.relpath(it, tree.path) for it in files} - found.keys()
        for name in tree.tracked(sorted(names)) if names else ():
            found[name] = (tree.path / name).read_bytes()
            if name.endswith((".sh", ".txt")) or found[name].startswith(b"#!"):
                texts.append((os.path.dirname(name), found[name].decode(errors="replace")))
    return found


def _inside(tree: Worktree, paths: Iterable[Path]) -> list[Path]:
    return [it for it in paths if it.parent.resolve().is_relative_to(tree.path)]


def _copy(names: Iterable[str], source: Path, target: Path) -> None:
    """`cp` is several times as fast as `shutil`, and shares blocks where the disk can."""
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["cp", "-a", source / name, target / name], check=True, capture_output=True)


def _make_links_relative(files: Path, top: Path) -> None:
    for link in filter(os.path.islink, [*_all_in(files)]):
        target = Path(os.readlink(link))
        if target.is_relative_to(top):
            os.unlink(link)
            os.symlink(os.path.relpath(files / target.relative_to(top), Path(link).parent), link)


def _stamp(files: Path) -> bytes:
    """Changes if any file does, or if a link's target goes, as when Python is upgraded."""
    rows = []
    for path in sorted(_all_in(files)):
        about, name = os.lstat(path), path[len(str(files)) :]
        rows.append((name, about.st_size, about.st_mtime_ns, os.path.exists(path)))
    return hashlib.sha256(disk.digest(rows)).digest()


def _all_in(path: Path) -> Iterator[str]:
    yield str(path)
    for folder, inner, names in () if path.is_symlink() else os.walk(path):
        yield from (f"{folder}/{it}" for it in (*inner, *names))


def _bytewise() -> dict[str, str]:
    """With this, grep takes only a file with NUL bytes for binary."""
    return {**os.environ, "LC_ALL": "C"}
