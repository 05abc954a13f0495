"""Working trees: making, switching, reading and removing them."""

import os
import re
import shutil
import stat
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from tracker import disk
from tracker.git.names import HEADS
from tracker.git.program import Reply, git
from tracker.git.repository import HOME_FILE, Repository, checked_out

# What an interrupted or abandoned git command leaves in a worktree's git directory.
_LOCKS = ("index.lock", "HEAD.lock", "ORIG_HEAD.lock")
_OPERATIONS = ("rebase-merge", "rebase-apply", "sequencer", "MERGE_HEAD", "MERGE_MSG", "MERGE_MODE")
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
        git_dir, draft = repository.common / "worktrees" / path.name, repository.local / "worktree"
        files = {
            "HEAD": f"{commit}\n",
            "commondir": "../..\n",
            "gitdir": f"{path / '.git'}\n",
            HOME_FILE: str(repository.top),
        }
        with disk.locked(repository.lock("worktrees")):
            erase(draft)
            (draft / "info").mkdir(parents=True)
            for name, content in files.items():
                (draft / name).write_bytes(os.fsencode(content))
            _inherit_settings(repository, draft)
            git_dir.parent.mkdir(exist_ok=True)
            draft.rename(git_dir)
        repository.database.share(f"worktrees/{path.name}/info")
        path.mkdir(parents=True)
        (path / ".git").write_bytes(os.fsencode(f"gitdir: {git_dir}\n"))
        return cls(path, git_dir)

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
        return any((self.git_dir / name).exists() for name in names)

    def git(self, *args: str, stdin: bytes = b"", check: bool = True) -> Reply:
        # Naming both folders keeps git off an enclosing repository if `.git` was deleted here.
        env = {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(self.path)}
        return git(self.path, *args, stdin=stdin, env=env, ok=(0,) if check else None)

    def heads(self) -> list[str]:
        """The parents that a commit made now would have."""
        head = self.git("rev-parse", "-q", "--verify", "HEAD", check=False).text.split()
        merging = self.git_dir / "MERGE_HEAD"
        return head + (merging.read_text().split() if merging.exists() else [])

    def switch(self, target: str, *, detach: bool = False, keep: Iterable[str] = ()) -> None:
        """Make the files those of a branch or commit. Only ignored and `keep` files stay."""
        where = ["--detach", target] if detach else [target]
        self.git("checkout", "-fq", "--no-recurse-submodules", *where, "--")
        self.git("clean", "-ffdq", *(f"--exclude=/{_escaped(path)}" for path in keep))

    def detach(self, commit: str) -> None:
        """Let go of the branch and of any operation in progress. No file changes."""
        self.git("update-ref", "--no-deref", "HEAD", commit)
        self.end_operation()

    def attach(self, branch: str) -> None:
        self.git("symbolic-ref", "HEAD", HEADS + branch)
        self.end_operation()

    def end_operation(self) -> None:
        for name in (*_OPERATIONS, "CHERRY_PICK_HEAD", "REVERT_HEAD"):
            erase(self.git_dir / name)

    def unlock(self) -> None:
        for name in _LOCKS:
            (self.git_dir / name).unlink(missing_ok=True)

    def start_merge(self, commit: str) -> None:
        options = ("--no-ff", "--allow-unrelated-histories", "--no-verify-signatures")
        self.git("merge", "-q", "--no-commit", *options, commit, check=False)

    def unmerged(self) -> list[str]:
        return list(dict.fromkeys(e.partition("\t")[2] for e in self.git("ls-files", "-uz").items))

    def untracked(self) -> list[str]:
        return self.git("ls-files", "-zo", "--exclude-standard").items

    def tracked(self, paths: Sequence[str]) -> list[str]:
        return self.git("--literal-pathspecs", "ls-files", "-z", "--", *paths).items

    def modified(self) -> list[str]:
        """The tracked files that differ from the last commit, staged or not."""
        listed = self.git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
        return [entry[3:] for entry in listed.items]

    def manifest(self, patterns: Sequence[str]) -> bytes:
        """Bytes that change when a tracked file that matches one of the globs does."""
        specs = [f":(glob){'' if '/' in pattern else '**/'}{pattern}" for pattern in patterns]
        return self.git("ls-files", "-sz", "--", *specs).data if specs else b""

    def write_tree(self, without: Sequence[str] = ()) -> tuple[str, str]:
        """Stage all that is not ignored. Gives the tree, and why it is not everything, if so."""
        added = self.git("add", "-A", "--ignore-errors", check=False)
        if without:
            names = os.fsencode("\0".join(without))
            unstage = ("reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul")
            self.git("--literal-pathspecs", *unstage, stdin=names)
        lost = added.error if added.code else self._work_in_other_repositories()
        return self.git("write-tree").text, lost.partition("\n")[0]

    def _work_in_other_repositories(self) -> str:
        """A repository inside a worktree keeps its objects there, so removal would lose them."""
        links = re.findall(
            rb"\x00160000 \S+ \d\t([^\0]+)", b"\0" + self.git("ls-files", "-sz").data
        )
        probes = ("status --porcelain", "log -1 --oneline HEAD --not --remotes --tags")
        for path in map(os.fsdecode, links):
            if (self.path / path / ".git").exists() and any(
                git(self.path / path, *probe.split(), ok=None).data for probe in probes
            ):
                return f"{path} is a repository of its own, with changes that are not pushed"
        return ""

    def remove(self) -> None:
        """Delete the files first, so that a kill leaves an entry by which to find the rest.

        Git passes over an entry that has no `gitdir`. What remains of it is for `sweep`.
        """
        erase(self.path)
        (self.git_dir / "gitdir").unlink(missing_ok=True)


def _inherit_settings(repository: Repository, entry: Path) -> None:
    """Copy what git gives a new worktree: the checkout's sparse patterns and its own config."""
    with suppress(FileNotFoundError):
        shutil.copy(repository.git_dir / "info/sparse-checkout", entry / "info")
    with suppress(FileNotFoundError):
        config = shutil.copy(repository.git_dir / "config.worktree", entry)
        git(repository.top, "config", "-f", str(config), "--unset-all", "core.worktree", ok=(0, 5))


def sweep(repository: Repository) -> None:
    """Delete the entries of the worktrees that we removed."""
    ours = (file.parent for file in (repository.common / "worktrees").glob(f"*/{HOME_FILE}"))
    if removed := [entry for entry in ours if not (entry / "gitdir").exists()]:
        time.sleep(_GRACE)
        for entry in removed:
            erase(entry)


def current(repository: Repository) -> Worktree:
    return Worktree(repository.top, repository.git_dir)


def worktrees(repository: Repository, branch: str | None = None) -> list[Worktree]:
    """The main checkout and every linked worktree, even one whose folder is gone.

    With a `branch`, only those that have it. A run asks that four times for each ticket.
    """
    common, found = repository.common, []
    main = repository.top if repository.git_dir == common else common.parent
    if (not branch or checked_out(common) == branch) and (main / ".git").exists():
        found.append(Worktree(main, common))
    with suppress(FileNotFoundError), os.scandir(common / "worktrees") as entries:
        for entry in (Path(e) for e in entries if not branch or checked_out(e.path) == branch):
            with suppress(OSError):
                link = os.fsdecode((entry / "gitdir").read_bytes()).strip()
                found.append(Worktree(Path(os.path.normpath(entry / link)).parent, entry))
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
