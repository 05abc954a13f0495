"""The kinds of repository that people have. Each turns a plain one into one of its kind."""

import os
import shutil
import subprocess
from pathlib import Path

from sandbox import Repo

ROT13 = "tr A-Za-z N-ZA-Mn-za-m"


def newer_git():
    """The folder of a git that has reftable: the one on PATH, or the one in NEWER_GIT."""
    for git in filter(None, (shutil.which("git"), os.environ.get("NEWER_GIT"))):
        if (
            "ref-format"
            in subprocess.run([git, "init", "-h"], capture_output=True, text=True).stdout
        ):
            return str(Path(git).parent)
    return None


def plain(repo):
    return repo


def sha256(repo):
    return _remade(repo, "--object-format=sha256")


def reftable(repo):
    """Put `newer_git()` on PATH first."""
    return _remade(repo, "--ref-format=reftable")


def partial(repo):
    """Its origin is out of reach afterwards."""
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.write("README.md", "A project, with a past that a partial clone lacks.\n")
    repo.commit()
    origin = repo.path.rename(repo.path.with_name("origin"))
    Repo(origin).git("clone", "-q", "--filter=blob:none", f"file://{origin}", repo.path)
    repo.git("config", "extensions.partialClone", "origin")
    origin.rename(origin.with_name("unplugged"))
    return repo


def sparse(repo):
    repo.write("far/away.txt", "Outside the cone.\n")
    repo.commit()
    repo.git("sparse-checkout", "set", "tickets")
    return repo


def filtered(repo):
    repo.git("config", "filter.secret.clean", ROT13)
    repo.git("config", "filter.secret.smudge", ROT13)
    repo.git("config", "filter.secret.required", "true")
    repo.write(".gitattributes", "tickets/** filter=secret\n")
    repo.git("add", "--renormalize", ".")
    repo.commit()
    return repo


def old_line_ends(repo):
    repo.write("dos.txt", "one\r\ntwo\r\n")
    repo.write("mixed.bat", "one\r\ntwo\n")
    repo.commit()
    repo.write(".gitattributes", "*.txt text\n*.bat text eol=crlf\n")
    repo.git("add", ".gitattributes")
    repo.git("commit", "-qm", "Add attributes")
    return repo


def submodules(repo):
    """`lib` holds `inner`, and `absent` was never fetched. Their origins are gone."""
    origins = repo.path.with_name("origins")
    inner, library = Repo.create(origins / "inner"), Repo.create(origins / "library")
    add = ("-c", "protocol.file.allow=always", "submodule", "-q")
    library.git(*add, "add", inner.path, "inner")
    library.commit()
    repo.git(*add, "add", library.path, "lib")
    repo.git(*add, "add", inner.path, "absent")
    repo.git(*add, "update", "--init", "--recursive")
    repo.commit()
    repo.git("submodule", "-q", "deinit", "absent")
    shutil.rmtree(origins)
    return repo


def signed(repo):
    key = repo.path.with_name("key")
    repo.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key])
    signers = key.with_name("signers")
    signers.write_text(f"test@example.invalid {key.with_suffix('.pub').read_text()}")
    repo.git("config", "gpg.format", "ssh")
    repo.git("config", "gpg.ssh.allowedSignersFile", signers)
    repo.git("config", "user.signingKey", key)
    repo.git("config", "commit.gpgSign", "true")
    return repo


KINDS = (plain, sha256, reftable, partial, sparse, filtered, old_line_ends, submodules, signed)


def _remade(repo, option):
    shutil.rmtree(repo.path / ".git")
    repo.git("init", "-q", option)
    repo.commit("Start")
    return repo
