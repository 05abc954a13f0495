"""What may not be pushed. A landing has been checked, and these are all the other commits."""

import re
from collections.abc import Iterable
from functools import lru_cache

from tracker.errors import Refused
from tracker.git import history
from tracker.git.names import HEADS
from tracker.git.program import git
from tracker.git.repository import Repository
from tracker.git.transport import Remote
from tracker.ledger.contents import Contents
from tracker.secrets.known import secrets_of

_UNFIT = re.compile(r"(?m)^\++<{7} |^new file mode 120000\n(?:.*\n){4}\+(?:/|\.\./)")


def is_fit_to_share(remote: Remote, ledger: Contents, tip: str) -> bool:
    """Whether no commit of a worker's branch holds what must never be in history."""
    shared = [HEADS + record.branch for record in ledger.specs]
    shown = _shown(remote.repository, tuple(it.sha for it in _unsent(remote, tip, shared)))
    return not (_secret_in(remote.repository, shown) or _UNFIT.search(shown))


def require_no_secret(remote: Remote, ledger: Contents, branch: str, tip: str) -> None:
    """Of the commits that a person made on an integration branch, or an earlier release landed."""
    record = next((it for it in ledger.specs if it.branch == branch), None)
    if not record:
        return
    attempts = [it for one in ledger.of_spec(record.spec).values() for it in one.attempts]
    # Before landings had ids, a secret could land, and its worker's commits came with it.
    checked = [it.lease.token for it in attempts if it.submission.work or it.ending.landing]
    accepted = {it.ending.landing for it in attempts if it.concerns_accepted}
    for commit in _unsent(remote, tip, filter(None, [record.base, record.base_branch])):
        ids = re.findall(r"(?m)^Landing-Id: (\w+)", commit.message)
        if commit.sha in accepted or (ids and ids[0] in checked):
            continue
        if what := _secret_in(remote.repository, _shown(remote.repository, (commit.sha,))):
            message = f"{branch} is not pushed, since its commit {commit.sha[:10]} has {what}"
            push = f"git push {remote.name} {branch}"
            hint = f"Take it out of the branch's history. If it is no secret: `{push}`."
            raise Refused("secret", message, hint)


def _unsent(remote: Remote, tip: str, others: Iterable[str]) -> list[history.Commit]:
    theirs = (f"--glob={remote.mirror(HEADS)}*", f"--remotes={remote.name}")
    return history.log(remote.repository, tip, None, "--not", *theirs, *others, "--")


@lru_cache(4)
def _shown(repository: Repository, commits: tuple[str, ...]) -> str:
    """Their messages and patches."""
    if not commits:
        return ""
    options = ("--stdin", "--always", "--root", "--format=%B", "--cc", "--text", "-r", "-M", "-U0")
    asked = "".join(f"{sha}\n" for sha in commits).encode()
    return git(repository.top, "diff-tree", *options, stdin=asked).data.decode(errors="replace")


def _secret_in(repository: Repository, shown: str) -> str | None:
    added = re.sub(r"(?m)^-(?!----).*\n|^\+", "", shown)
    return next((it.what for it in secrets_of(repository).found(added)), None)
