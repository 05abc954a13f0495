"""A repository and its state folder as one text that names no machine, and back.

The text is a row of sections, each under `==> NAME (KIND) <==`. The first holds every commit, as
`git fast-export` writes them. Then come the files, oldest first. Left out are the caches, which are
binary, and each checkout's index and unchanged files, which git makes again from its HEAD.

A repository that shares its ledger has a bare remote and a second clone beside it. Each has a text
of its own. All three use the same placeholders, so their ledgers come back with the same ids.
"""

import os
import re
import shutil
import sys
import zlib
from pathlib import Path

from sandbox import Repo

from . import ROOT

# The folders that may lie beside a repository.
REMOTE, OTHER = "remote.git", "other"
HEADING = re.compile(r"\n==> (.+) \((\w+)\) <==\n")
LEFT_OUT = re.compile(
    r"\.git/(objects|tracker/(cache|shared-files))(/|$)|/prepared(/|$)|/index$|\.sample$"
)


def state_folder(repo):
    """As 0.1.0 names it. Do not follow the code here: users' folders keep this name."""
    checksum = zlib.crc32(bytes(repo.path / ".git"))
    return Path.home() / ".local/state/tracker" / f"{repo.path.name}-{checksum:08x}"


def clone_name(repo):
    """As 0.1.0 writes it in the ledger. Do not follow the code here either."""
    return f"{zlib.crc32(f'{os.uname().nodename} {repo.path}/.git'.encode()):08x}"


def beside(repo, name):
    return Repo(repo.path.with_name(name))


def blank(repo, text):
    for placeholder, value in _local(repo).items():
        text = text.replace(value, placeholder)
    return text


def fill(repo, text):
    for placeholder, value in _local(repo).items():
        text = text.replace(placeholder, value)
    return text


def pack(repo):
    unchanged = {file for checkout in _checkouts(repo) for file in _unchanged(checkout)}
    git_folder = Path(repo.git("rev-parse", "--absolute-git-dir"))
    ledgers = {git_folder / ref for ref in _ledgers(repo)}
    found = {*repo.path.rglob("*"), *state_folder(repo).rglob("*")} - unchanged - ledgers
    kept = [p for p in found if not LEFT_OUT.search(str(p)) and not any(p.glob("*"))]
    files = "".join(map(_section, sorted(kept, key=lambda path: path.stat().st_mtime_ns)))
    return _edit_data(_export(repo), lambda data: blank(repo, data)) + blank(repo, files)


def unpack(text, path):
    path.mkdir()
    repo = Repo(path.resolve())
    repo.git("init", "-q", "--template=", *(["--bare"] if path.name == REMOTE else []))
    commits, *sections = HEADING.split(text)
    stream = _edit_data(commits, lambda data: fill(repo, data))
    imported = repo.run(["git", "fast-import", "--quiet"], stdin=stream)
    assert imported.code == 0, imported
    repo.git("update-ref", "-d", "refs/all")
    for order, at in enumerate(range(0, len(sections), 3)):
        name, kind, content = (fill(repo, part) for part in sections[at : at + 3])
        _restore(Path(name), kind, content, order)
    for checkout in _checkouts(repo):
        checkout.git("read-tree", "HEAD")
        checkout.git("checkout-index", "--all", "--quiet", "--index", check=False)
    return repo


def _local(repo):
    first, other = beside(repo, "repo"), beside(repo, OTHER)
    return {
        "@STATE@": str(state_folder(first)),
        "@REPO@": str(first.path),
        "@FOLDER@": state_folder(first).name,
        "@CLONE@": clone_name(first),
        "@OTHER_STATE@": str(state_folder(other)),
        "@OTHER_REPO@": str(other.path),
        "@OTHER_FOLDER@": state_folder(other).name,
        "@OTHER_CLONE@": clone_name(other),
        "@REMOTE@": str(beside(repo, REMOTE).path).removesuffix(".git"),
        # With its key, since a host's name may be a common word.
        '"host": "@HOST@"': f'"host": "{os.uname().nodename}"',
        "@PYTHON@": sys.executable,
        "@SOURCE@": str(ROOT),
        "@GIT@": shutil.which("git"),
    }


def _checkouts(repo):
    listed = repo.git("worktree", "list", "--porcelain")
    return [Repo(path) for path in re.findall(r"(?m)^worktree (.+)\n(?!bare)", listed)]


def _ledgers(repo):
    """The ledger's ref, and those that note what a remote has of it."""
    refs = repo.git("for-each-ref", "--format=%(refname)", "refs/tracker").split()
    return [ref for ref in refs if ref.endswith("/ledger")]


def _unchanged(checkout):
    assert not checkout.git("diff-index", "--cached", "HEAD"), "staged changes would be lost"
    assert not checkout.git("ls-files", "--deleted"), "a deleted file would come back"
    tracked, changed = (set(checkout.git("ls-files", flag).split("\n")) for flag in ("-c", "-m"))
    return {checkout.path / name for name in tracked - changed}


def _export(repo):
    """Each ledger under its own name. Other refs are files, so the rest hangs on `refs/all`."""
    objects = repo.git("cat-file", "--batch-all-objects", "--batch-check")
    ledger = repo.git("rev-list", *_ledgers(repo)).split()
    others = [id_ for id_ in re.findall(r"(\w+) commit", objects) if id_ not in ledger]
    parents = [word for id_ in others for word in ("-p", id_)]
    repo.git(
        "update-ref", "refs/all", repo.git("commit-tree", "HEAD^{tree}", *parents, "-m", "All")
    )
    stream = repo.run(["git", "fast-export", "refs/all", *_ledgers(repo)]).out
    repo.git("update-ref", "-d", "refs/all")
    return stream


def _edit_data(stream, edit):
    """Edit the blobs and messages of a `fast-export` stream, and keep their lengths right."""
    done, rest = b"", stream.encode()
    while found := re.search(rb"(?m)^data (\d+)\n", rest):
        end = found.end() + int(found[1])
        data = edit(rest[found.end() : end].decode()).encode()
        done += b"%sdata %d\n%s" % (rest[: found.start()], len(data), data)
        rest = rest[end:]
    return (done + rest).decode()


def _section(path):
    kind = "folder" if path.is_dir() else "program" if os.access(path, os.X_OK) else "file"
    # A run writes the dashboard anew, and it holds all of the board's code.
    is_empty = kind == "folder" or path.name == "dashboard.html"
    return f"\n==> {path} ({kind}) <==\n{'' if is_empty else path.read_text()}"


def _restore(path, kind, content, order):
    (path if kind == "folder" else path.parent).mkdir(parents=True, exist_ok=True)
    if kind != "folder":
        path.write_text(content)
        path.chmod(0o755 if kind == "program" else 0o644)
        # An attempt's logs are read in the order that they were written.
        os.utime(path, (order, 1_700_000_000 + order))
