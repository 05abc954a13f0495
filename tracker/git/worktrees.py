"""Working trees: making, switching, reading and removing them."""

import os
import re
import shutil
import stat
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise, takewhile
from pathlib import Path

from tracker.git import history, links
from tracker.git.links import HOME_FILE, checked_out
from tracker.git.names import HEADS, OURS
from tracker.git.program import GitResult, git
from tracker.git.repository import Repository
from tracker.system import disk, globs

# What an interrupted or abandoned git command leaves in a worktree's git directory.
_LOCKS = ("index.lock", "HEAD.lock", "ORIG_HEAD.lock", "reftable/tables.list.lock")
OPERATIONS = (
    "rebase-merge", "rebase-apply", "sequencer", "MERGE_HEAD", "MERGE_MSG", "MERGE_MODE",
    "CHERRY_PICK_HEAD", "REVERT_HEAD",
)  # fmt: skip
# In the output of `Worktree.index`: the entries that are assumed unchanged, or are skipped.
HIDDEN = re.compile(rb"\0([hsS]) [^\t]+\t([^\0]+)")
# What an entry may hold that changes nothing for the next user of its worktree.
_HARMLESS = re.compile(
    r"(ORIG_|FETCH_)?HEAD|COMMIT_EDITMSG|AUTO_MERGE|commondir|gitdir|index|sharedindex\..*|logs"
    rf"|refs|reftable|lfs|git-crypt|config\.worktree|tracker|{HOME_FILE}"
)
_SWITCH = f"{OURS}switch"
# Seconds for a git that has just listed a worktree to read its entry. It dies if that vanishes.
_GRACE = 0.05


class Worktree:
    def __init__(self, path: Path, git_dir: Path) -> None:
        self.path = path
        self.git_dir = git_dir

    @classmethod
    def add(cls, repository: Repository, path: Path, commit: str) -> "Worktree":
        """Register an empty worktree. `switch` fills it, and many can do that at once.

        `git worktree add` writes its entry file by file, and any git that reads it meanwhile dies.
        So the entry is written aside, as gitrepository-layout(5) describes it, and renamed in.
        """
        git_dir = repository.common / "worktrees" / path.name
        draft = repository.local / "worktree"
        in_reftable = (repository.common / "reftable").is_dir()
        files = {
            "HEAD": f"ref: {links.REFTABLE_HEAD}\n" if in_reftable else f"{commit}\n",
            "commondir": "../..\n",
            "gitdir": f"{path / '.git'}\n",
            HOME_FILE: str(repository.top),
            # Until its folder is there, `git gc` would take the entry for a stale one.
            "locked": "initializing",
        }
        with disk.locked(repository.lock("worktrees")):
            erase(draft)
            (draft / "reftable" if in_reftable else draft).mkdir(parents=True)
            for name, content in files.items():
                (draft / name).write_bytes(os.fsencode(content))
            _inherit_settings(repository, draft)
            if in_reftable:
                git(draft, "--git-dir=.", "update-ref", "--no-deref", "HEAD", commit)
            git_dir.parent.mkdir(exist_ok=True)
            draft.rename(git_dir)
        repository.database.share(f"worktrees/{path.name}")
        path.mkdir(parents=True)
        tree = cls(path, git_dir)
        tree.seal.touch()
        tree.link(repository)
        (git_dir / "locked").unlink()
        return tree

    def link(self, repository: Repository) -> None:
        """Tell one of our worktrees where the repository is, as after a move."""
        home = self.git_dir / HOME_FILE
        if not os.path.isdir(home.read_bytes()):
            disk.replace(home, os.fsencode(repository.top), durable=False)
        if links.entry_of(self.path) != self.git_dir and not (self.path / ".git").is_dir():
            (self.path / ".git").write_bytes(os.fsencode(f"gitdir: {self.git_dir}\n"))

    @property
    def seal(self) -> Path:
        """A file beside the folder. It stays if a worker removes only its own worktree."""
        return self.path.with_name(f"{self.path.name}.seal")

    @property
    def is_managed(self) -> bool:
        return (self.git_dir / HOME_FILE).exists()

    @property
    def is_whole(self) -> bool:
        """Whether the folder has escaped being deleted.

        A worker deletes files, but not `.git` with them. Whoever deletes the folder does.
        """
        if not (self.exists and self.is_managed):
            return self.exists
        entry = links.entry_of(self.path)
        return (
            bool(entry and entry.name == self.git_dir.name) or not self.git("ls-files", "-d").data
        )

    @property
    def is_plain(self) -> bool:
        """Whether it is free of index flags, sparse patterns and half-done operations."""
        if not self.exists or links.entry_of(self.path) != self.git_dir:
            return False
        names = os.listdir(self.git_dir)
        return all(map(_HARMLESS.fullmatch, names)) and not HIDDEN.search(self.index())

    @property
    def own_config(self) -> bytes:
        file = self.git_dir / "config.worktree"
        return file.read_bytes() if file.exists() else b""

    @property
    def overrides(self) -> Path:
        """Settings for our own git here, if there is such a file."""
        return self.git_dir / "tracker" / "config"

    @property
    def head_name(self) -> str:
        """What the other worktrees call this one's HEAD."""
        is_linked = self.git_dir.parent.name == "worktrees"
        return f"worktrees/{self.git_dir.name}/HEAD" if is_linked else "main-worktree/HEAD"

    @property
    def exists(self) -> bool:
        return self.path.is_dir() and (self.git_dir / "HEAD").exists()

    @property
    def branch(self) -> str | None:
        return checked_out(self.git_dir)

    @property
    def is_busy(self) -> bool:
        """Whether a merge, rebase or cherry-pick is under way."""
        names = ("rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")
        if any((self.git_dir / name).exists() for name in names):
            return True
        picks = names[-2:] if (self.git_dir / "reftable").exists() else ()
        return any(
            self.git("rev-parse", "-q", "--verify", name, check=False).data for name in picks
        )

    @property
    def is_sparse(self) -> bool:
        return self.git("config", "--type=bool", "core.sparseCheckout", check=False).text == "true"

    def git(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] = {}, check: bool = True
    ) -> GitResult:
        # Naming both folders keeps git off an enclosing repository if `.git` was deleted here.
        env = {**env, "GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(self.path)}
        args = ("-c", f"include.path={self.overrides}", *args)
        return git(self.path, *args, stdin=stdin, env=env, ok=(0,) if check else None)

    def heads(self) -> list[str]:
        """The parents that a commit made now would have."""
        head = self.git("rev-parse", "-q", "--verify", "HEAD", check=False).text.split()
        merging = self.git_dir / "MERGE_HEAD"
        return head + (merging.read_text().split() if merging.exists() else [])

    def switch(self, target: str, *, detach: bool = False, keep: Iterable[str] = ()) -> None:
        """Make the files those of a branch or commit. Only ignored and `keep` files stay."""
        where = ["--detach", target] if detach else [target]
        # In a copy of a repository, git still counts the original's worktrees.
        options = ("--no-recurse-submodules", "--ignore-other-worktrees")
        self.git("checkout", "-fq", *options, *where, "--", env={"GIT_REFLOG_ACTION": _SWITCH})
        self.git("clean", "-ffdq", *(f"--exclude=/{_escaped(path)}" for path in keep))

    def abandoned(self, repository: Repository) -> set[str]:
        """The commits that were made here since the last `switch`, and left with no ref."""
        if not (self.is_managed and (self.git_dir / "COMMIT_EDITMSG").exists()):
            return set()
        moves = history.moves(repository, self.head_name)
        since = takewhile(lambda pair: pair[0][1] != _SWITCH, pairwise(moves))
        left = {was for (_, why), (was, _) in since if why.startswith(("reset: ", "checkout: "))}
        return history.on_no_branch(repository, left) if left else left

    def detach(self, commit: str) -> None:
        """Let go of the branch and of any operation in progress. No file changes."""
        self.git("update-ref", "--no-deref", "HEAD", commit)
        self.end_operation()

    def attach(self, branch: str) -> None:
        self.git("symbolic-ref", "HEAD", HEADS + branch)
        self.end_operation()

    def end_operation(self) -> None:
        for name in OPERATIONS:
            erase(self.git_dir / name)

    def unlock(self) -> None:
        for name in _LOCKS:
            (self.git_dir / name).unlink(missing_ok=True)

    def start_merge(self, commit: str) -> None:
        options = ("--no-ff", "--allow-unrelated-histories", "--no-verify-signatures")
        self.git("merge", "-q", "--no-commit", *options, commit, check=False)

    def index(self) -> bytes:
        """Each entry's flag, mode, id, stage and path, between NULs."""
        return b"\0" + self.git("ls-files", "-svz").data

    def unmerged(self) -> list[str]:
        return list(dict.fromkeys(e.partition("\t")[2] for e in self.git("ls-files", "-uz").items))

    def untracked(self) -> list[str]:
        return self.git("ls-files", "-zo", "--exclude-standard").items

    def ignored(self) -> list[str]:
        """A folder that has only ignored files stands for all of them."""
        return self.git("ls-files", "-zoi", "--exclude-standard", "--directory").items

    def tracked(self, paths: Sequence[str]) -> list[str]:
        return self.git("--literal-pathspecs", "ls-files", "-z", "--", *paths).items

    def modified(self) -> list[str]:
        """The tracked files that differ from the last commit, staged or not."""
        listed = self.git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
        return [entry[3:] for entry in listed.items]

    def manifest(self, patterns: Sequence[str]) -> bytes:
        """Bytes that change when a tracked file that matches one of the globs does."""
        if not patterns:
            return b""
        wanted = [globs.parse(pattern, any_depth=True) for pattern in patterns]
        # Git narrows the list first, since matching every file of a large repository is slow.
        wider = [f"*{max(glob.fixed_pieces, key=len, default='')}*" for glob in wanted]
        found = []
        for entry in self.git("ls-files", "-sz", "--", *wider).items:
            path = entry.partition("\t")[2]
            if any(glob.covers(path) for glob in wanted):
                found.append(entry)
        return os.fsencode("\0".join(found))

    def remove(self) -> None:
        """Remove the worktree.

        Delete the files first, so that a kill leaves an entry by which to find the rest.

        Git passes over an entry that has no `gitdir`. What remains of it is for `sweep`.
        """
        erase(self.path)
        self.seal.unlink(missing_ok=True)
        (self.git_dir / "gitdir").unlink(missing_ok=True)


def _inherit_settings(repository: Repository, entry: Path) -> None:
    """The checkout's own config, less its place and its sparseness: a gate must see every file."""
    with suppress(FileNotFoundError):
        config = shutil.copy(repository.git_dir / "config.worktree", entry)
        for key in ("core.worktree", "core.sparseCheckout", "index.sparse"):
            git(repository.top, "config", "-f", str(config), "--unset-all", key, ok=(0, 5))
    # git-crypt looks for its key in each worktree's own git directory.
    if (repository.common / "git-crypt").exists():
        (entry / "git-crypt").symlink_to("../../git-crypt")


def sweep(repository: Repository) -> None:
    """Delete our entries whose worktrees we removed, or are those of the repository's original."""
    ours = (file.parent for file in (repository.common / "worktrees").glob(f"*/{HOME_FILE}"))
    folders = {entry: links.folder_of(entry) for entry in ours}
    if stale := [e for e, folder in folders.items() if not folder or links.is_copied(e, folder)]:
        time.sleep(_GRACE)
        for entry in stale:
            erase(entry)


def current(repository: Repository) -> Worktree:
    return Worktree(repository.top, repository.git_dir)


def worktrees(repository: Repository, branch: str | None = None) -> list[Worktree]:
    """The main checkout and every linked worktree, even one whose folder is gone.

    With a `branch`, only those that have it. A run asks that four times for each ticket.
    """
    common = repository.common
    found = []
    main = repository.top if repository.git_dir == common else common.parent
    if (not branch or checked_out(common) == branch) and (main / ".git").exists():
        found.append(Worktree(main, common))
    with suppress(FileNotFoundError), os.scandir(common / "worktrees") as entries:
        for entry in (Path(e) for e in entries if not branch or checked_out(e.path) == branch):
            folder = links.folder_of(entry)
            if folder and not links.is_copied(entry, folder):
                found.append(Worktree(folder, entry))
    return found


def holder(repository: Repository, branch: str) -> Worktree | None:
    """The worktree that has a branch checked out."""
    return next(iter(worktrees(repository, branch)), None)


def erase(path: Path) -> None:
    """Remove a file or a folder, even one that a build made read-only."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        for folder, _, _ in os.walk(path):
            with suppress(OSError):
                os.chmod(folder, stat.S_IRWXU)
        shutil.rmtree(path, ignore_errors=True)


def _escaped(path: str) -> str:
    return "".join(f"\\{char}" if char in "\\*?[ !#" else char for char in path)
