"""A checkout: where it lies, where our state goes, and what its refs point at.

Refs and files are read by two routes, and `make bench` shows that each pays. A command that only
reads starts git, which costs far less than importing dulwich. One that writes has `database` open,
which then answers far sooner than git starts.
"""

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tracker.errors import TrackerError
from tracker.git import program
from tracker.git.links import HOME_FILE, checked_out
from tracker.git.names import HEADS, safe
from tracker.git.program import git

if TYPE_CHECKING:
    from tracker.git.database import Database
    from tracker.git.filters import ContentFilters
    from tracker.git.identity import Identity


class Repository:
    def __init__(self, start: Path) -> None:
        if not start.is_dir():
            raise TrackerError("not-a-repository", f"{start} is not a folder", "Check the path.")
        where = ("--show-toplevel", "--absolute-git-dir", "--git-common-dir")
        reply = git(start, "rev-parse", *where, ok=None)
        if reply.code:
            outside = "not a git repository" in reply.error
            message = f"{start} is not in a git repository" if outside else program.cause(reply)
            hint = "Go to your checkout, or make one with `git init`."
            raise TrackerError("not-a-repository", message, hint)
        lines = reply.text.split("\n")
        self.top, self.git_dir, self.common = ((start / line).resolve() for line in lines)
        # Caches, locks and logs. All of it can be deleted.
        self.local = self.common / "tracker"

    @cached_property
    def database(self) -> "Database":
        from tracker.git.database import Database

        return Database(self.top, self.common, self.lock("refs"))

    @cached_property
    def filters(self) -> "ContentFilters":
        from tracker.git.filters import ContentFilters

        return ContentFilters(self.top)

    @cached_property
    def identity(self) -> "Identity":
        from tracker.git.identity import identify

        return identify(self.common, self.local / "identity")

    def record_identity(self) -> None:
        """Store the identity, so that what is kept under its names outlasts a move."""
        from tracker.git.identity import record

        file = self.local / "identity"
        if not file.exists():
            record(self.identity, file)

    @cached_property
    def state(self) -> Path:
        """Worktrees, notes and step context: outside the checkout, and outside `.git`."""
        return self.identity.state

    def keep_state_private(self) -> None:
        """Worktrees hold the code, and the checkout may be closed to other users."""
        self.state.mkdir(0o700, parents=True, exist_ok=True)
        with suppress(OSError):
            self.state.chmod(0o700)

    @property
    def home(self) -> Path:
        """The checkout that holds the files which git does not bring into a linked worktree."""
        if self.is_managed:
            return Path(os.fsdecode((self.git_dir / HOME_FILE).read_bytes()))
        linked = self.git_dir != self.common and self.common.name == ".git"
        return self.common.parent if linked else self.top

    @property
    def is_managed(self) -> bool:
        """Whether this is a worktree that we made, for a worker or for a gate."""
        return (self.git_dir / HOME_FILE).exists()

    @property
    def is_shallow(self) -> bool:
        return (self.common / "shallow").exists()

    def lock(self, name: str) -> Path:
        return self.local / "locks" / safe(name)

    def resolve(self, names: Sequence[str]) -> dict[str, str]:
        """The object behind each name that exists, read in the order given."""
        asked = os.fsencode("".join(f"{name}\n" for name in names))
        found = git(self.top, "cat-file", "--batch-check=%(objectname)", stdin=asked).text
        pairs = zip(names, found.split("\n"), strict=True)
        return {name: line for name, line in pairs if " " not in line}

    def read_refs(self, names: Sequence[str]) -> dict[str, str]:
        """`resolve` for full names and `HEAD`. A run asks this at every turn."""
        database = vars(self).get("database")
        branch = self.branch() if database and database.has_ref_files else None
        if not (database and branch):
            return self.resolve(names)
        found = ((name, database.ref(HEADS + branch if name == "HEAD" else name)) for name in names)
        tips = {name: sha for name, sha in found if sha}
        is_plain = (self.git_dir / "HEAD").read_bytes().startswith(b"ref: ")
        return tips if is_plain and all(map(str.isalnum, tips.values())) else self.resolve(names)

    def commit(self, revision: str) -> str | None:
        name = f"{revision}^{{commit}}".replace("\n", " ")
        return self.resolve([name]).get(name)

    def tip(self, branch: str) -> str | None:
        return self.commit(HEADS + branch)

    def refs(self, *patterns: str) -> dict[str, str]:
        listed = git(self.top, "for-each-ref", "--format=%(refname) %(objectname)", *patterns)
        return dict(line.split(" ") for line in listed.text.split("\n") if line)

    def branch(self) -> str | None:
        """The branch that is checked out here."""
        return checked_out(self.git_dir)

    def default_names(self) -> list[str]:
        """What the default branch may be called, most likely first."""
        upstream = git(self.top, "symbolic-ref", "-q", "refs/remotes/origin/HEAD", ok=None).text
        names = [upstream.removeprefix("refs/remotes/origin/"), self.config("init.defaultBranch")]
        return [name for name in (*names, "main", "master", "trunk") if name]

    def default_branch(self) -> str | None:
        found = next(iter(self.resolve([HEADS + name for name in self.default_names()])), None)
        return found.removeprefix(HEADS) if found else self._first_branch()

    def _first_branch(self) -> str | None:
        """The branch that the first commit was made on, if it was made here."""
        options = ("--no-show-signature", "--format=%gD", "--grep-reflog=^commit (initial)")
        branches = ("--ignore-missing", "--branches")
        found = git(self.top, "log", "-g", "--basic-regexp", *options, *branches, "--", ok=None)
        moves = found.text.split()
        return moves[-1].rpartition("@{")[0].removeprefix(HEADS) if moves else None

    def config(self, key: str) -> str | None:
        return git(self.top, "config", "--get", key, ok=(0, 1)).text or None

    def file_at(self, revision: str, path: str) -> bytes | None:
        """A file of a commit, as a checkout would have it."""
        name = f"{revision}:{path}"
        reply = git(self.top, "cat-file", "blob", name, ok=None)
        if reply.code:
            return None
        return self.filters.smudged(path, name) if self.filters.apply_to(path) else reply.data

    def content(self, path: str, blob: str) -> bytes:
        """A blob as a checkout would have it, for callers that have the database open."""
        is_filtered = self.filters.apply_to(path)
        return self.filters.smudged(path, blob) if is_filtered else self.database.blob(blob)

    def read(self, tree: str, path: str) -> bytes | None:
        blob = self.database.file(tree, path)
        return self.content(path, blob) if blob else None

    def write(self, tree: str, files: Mapping[str, bytes | None]) -> str:
        """A new tree with these files, each as `git add` would store it."""
        return self.database.write(tree, self.filters.cleaned(files))

    def committed(self, path: str) -> bytes | None:
        """`file_at("HEAD", path)` for landings, which have the database open."""
        database = self.database
        branch = self.branch()
        head = database.ref(HEADS + branch) if branch else self.commit("HEAD")
        return self.read(database.tree_of(head), path) if head else None

    def untracked(self, checkout: Path, paths: Iterable[str]) -> list[str]:
        """The files under these paths that the checkout's last commit lacks, ignored ones too."""
        listed = git(checkout, "--literal-pathspecs", "ls-files", "-zo", "--", *paths, ok=None)
        added = ("diff", "--cached", "--no-renames", "--diff-filter=A", "--name-only", "-z", "--")
        return listed.items + git(checkout, "--literal-pathspecs", *added, *paths, ok=None).items

    def files_like(self, globs: Iterable[str]) -> list[str]:
        """Of the checkout's files, less those that git ignores."""
        patterns = (f":(glob){it}" for it in globs)
        return git(self.top, "ls-files", "-zco", "--exclude-standard", "--", *patterns).items

    def require_commits(self) -> None:
        """Refuse, by name and before anything changes, a repository that we cannot commit in."""
        program.version(self.top)
        head = self.commit("HEAD")
        if not head:
            hint = "Make one: `git commit --allow-empty -m Start`."
            raise TrackerError("no-commits", "the current branch has no commits yet", hint)
        self.database.identity(required=True)
        if self.database.signs:
            self.database.commit(self.database.tree_of(head), [], "Try the signer")

    def require_free(self, branches: Iterable[str]) -> None:
        """Refuse a branch that another is in the way of, as `ticket` is of `ticket/a`."""
        existing = {name.removeprefix(HEADS) for name in self.refs(HEADS)}
        folders = {parent: name for name in existing for parent in _parents(name)}
        for branch in branches:
            other = folders.get(branch) or next(iter(existing & set(_parents(branch))), None)
            if other:
                message = f"the branch `{other}` is in the way of `{branch}`"
                hint = f"Rename it: `{shlex.join(['git', 'branch', '-m', other, f'old-{other}'])}`."
                raise TrackerError("branch-in-the-way", message, hint)

    def is_branch(self, name: str) -> bool:
        """Whether a branch of this name exists, here or on a remote."""
        refs = [HEADS + name, f"refs/remotes/{name}"]
        return self.is_branch_name(name) and bool(self.resolve(refs))

    def is_branch_name(self, name: str) -> bool:
        valid = git(self.top, "check-ref-format", HEADS + name, ok=None).code == 0
        return valid and name != "HEAD" and not name.startswith("-")


def _parents(name: str) -> list[str]:
    return [name[:at] for at, char in enumerate(name) if char == "/"]
