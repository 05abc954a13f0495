"""The pull request for a spec's integration branch, through the `gh` program."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tracker.errors import TrackerError
from tracker.forge.body import body
from tracker.forge.gh import gh
from tracker.git import history
from tracker.git.names import HEADS
from tracker.git.transport import Remote
from tracker.landing.publish import push
from tracker.ledger.contents import Contents
from tracker.ledger.records import SpecRecord
from tracker.ledger.store import Change, Ledger
from tracker.merges import messages
from tracker.secrets.known import secrets_of
from tracker.statuses.digest import Digest
from tracker.statuses.snapshot import Snapshot

# gh takes no port in a host's name.
_PULL = re.compile(
    r"https?://(?P<host>[\w.-]+)(?::\d+)?/(?P<repo>[^/]+/[^/]+)/pull/(?P<number>\d+)"
)
_OWNER = re.compile(r"^(?:\w+://[^/]+/|[^/]+:)([^/]+)/[^/]+/?$")


class Published(NamedTuple):
    url: str | None
    # What a person would expect of it, and will not get.
    notes: Sequence[str] = ()


class _State(NamedTuple):
    """In doubt, it is open. `is_draft` is None where that is not known."""

    is_open: bool = True
    is_draft: bool | None = None
    merged_head: str | None = None


class _Target(NamedTuple):
    """Of the repository that gh opens requests in: its default branch, and who has our fork."""

    default_branch: str | None = None
    fork_owner: str | None = None


def publish(
    ledger: Ledger, remote: Remote, snapshot: Snapshot, found: Digest, *, is_finished: bool
) -> Published:
    """Push the branch, and have an open request that shows the report.

    Until a ticket has landed there is nothing to open one on, nor once all of the work has merged.
    """
    spec, record = found.spec, snapshot.ledger.spec(found.spec)
    has_landed = any(ticket.id in snapshot.merged for ticket in snapshot.catalog.of(spec))
    if not record or not (has_landed or record.pull_request) or spec not in snapshot.tips:
        return Published(None)
    top, tip, recorded = remote.repository.top, snapshot.tips[spec], record.pull_request
    state = _state(top, recorded) if recorded else _State(is_open=False)
    # This comes before the push, which would bring back a branch that the merge deleted.
    if recorded and state.merged_head and _contains(remote, recorded, state.merged_head, tip):
        return Published(recorded)
    if not (has_landed or state.is_open):
        return Published(None)
    # In a shared run every landing was pushed as it happened.
    if not ledger.is_shared:
        push(remote, snapshot.ledger, record.branch, tip)
    target, base, note = _target(remote), _base(snapshot, record), ""
    if base and target.default_branch not in (None, base):
        note = f"a merge into {base} closes no issue: GitHub does that only on its default branch"
    text = body(snapshot, found, secrets_of(snapshot.repository).mask, note)
    url = recorded if state.is_open else _existing(top, record, target)
    is_draft = state.is_draft if state.is_open else None
    if url:
        _set_body(top, url, text)
    else:
        url, is_draft = _create(top, record, target, base, text), True
    _record(ledger, spec, recorded, url)
    wants_a_draft = bool(found.needs) or not is_finished
    if is_draft != wants_a_draft:
        gh(top, "pr", "ready", url, *(["--undo"] if wants_a_draft else []))
    return Published(url, [note] if note and "\nCloses " in text else [])


def pushed_by_others(remote: Remote, record: SpecRecord | None) -> str | None:
    """The tip of the open request's branch, if somebody has added commits to it.

    Where they have rewritten our landings, to merge that would double them, so the push is refused.
    """
    repository = remote.repository
    if not (record and record.pull_request and (tip := repository.tip(record.branch))):
        return None
    remote.fetch([HEADS + record.branch])
    theirs = repository.commit(remote.mirror(HEADS + record.branch))
    added = history.log(repository, theirs, tip, "--first-parent") if theirs else []
    if not added or any(messages.landed_by(it.message) for it in added):
        return None
    return theirs if _state(repository.top, record.pull_request).is_open else None


def _record(ledger: Ledger, spec: str, recorded: str | None, url: str) -> None:
    def change(contents: Contents) -> Change | None:
        known = contents.spec(spec)
        # Another clone may have recorded a newer one in the meantime.
        if not known or known.pull_request == url or known.pull_request not in (None, recorded):
            return None
        return Change(f"{spec}: pull request opened", [known._replace(pull_request=url)])

    ledger.update(change)


def _state(top: Path, url: str) -> _State:
    with suppress(TrackerError, ValueError):
        match json.loads(gh(top, "pr", "view", url, "--json", "state,headRefOid,isDraft")):
            case {"state": "CLOSED"}:
                return _State(is_open=False)
            case {"state": "MERGED", "headRefOid": str(head)} if re.fullmatch("[0-9a-f]+", head):
                return _State(is_open=False, merged_head=head)
            case {"isDraft": bool(is_draft)}:
                return _State(is_draft=is_draft)
    return _State()


def _target(remote: Remote) -> _Target:
    """gh prefers a remote named `upstream` to the one that we push to."""
    repository, key = remote.repository, f"remote.{remote.name}"
    ours = _OWNER.search(
        repository.config(f"{key}.pushurl") or repository.config(f"{key}.url") or ""
    )
    with suppress(TrackerError, ValueError):
        match json.loads(gh(repository.top, "repo", "view", "--json", "owner,defaultBranchRef")):
            case {"owner": {"login": str(owner)}, "defaultBranchRef": {"name": str(default)}}:
                is_a_fork = ours and ours[1].casefold() != owner.casefold()
                return _Target(default, ours[1] if ours and is_a_fork else None)
    return _Target()


def _base(snapshot: Snapshot, record: SpecRecord) -> str | None:
    """By the name that it has on a remote. None if the branch began on a tag or a commit."""
    repository, base = snapshot.repository, record.base_branch
    if not base or repository.tip(base):
        return base
    return base.partition("/")[2] if repository.is_branch(base) else None


def _contains(remote: Remote, url: str, head: str, tip: str) -> bool:
    """Whether the pull request whose last commit is `head` has all of `tip`."""
    # A commit that was added on GitHub, as by "Update branch", is not here yet.
    pull = _PULL.fullmatch(url)
    if pull and not remote.repository.commit(head):
        remote.fetch([f"refs/pull/{pull['number']}/head"])
    return history.is_ancestor(remote.repository, tip, head)


def _set_body(top: Path, url: str, text: str) -> None:
    """Older releases of `gh pr edit` fail, because they ask for a field that GitHub has removed."""
    pull = _PULL.fullmatch(url)
    if not pull:
        # `gh pr create` printed no URL, so the branch's name stands for it.
        gh(top, "pr", "edit", url, "--body-file", "-", stdin=text)
        return
    endpoint = f"repos/{pull['repo']}/pulls/{pull['number']}"
    options = ("-X", "PATCH", "--hostname", pull["host"], "--input", "-")
    gh(top, "api", endpoint, *options, stdin=json.dumps({"body": text}))


def _existing(top: Path, record: SpecRecord, target: _Target) -> str | None:
    """GitHub itself refuses a second one for a branch, so a failure here does no harm.

    `--head` goes by the name alone, which a stranger's branch may have too.
    """
    fields = "url,isCrossRepository,headRepositoryOwner"
    with suppress(TrackerError, ValueError, LookupError, TypeError, AttributeError):
        for it in json.loads(gh(top, "pr", "list", "--head", record.branch, "--json", fields)):
            owner = it["headRepositoryOwner"]["login"] if it.get("isCrossRepository") else ""
            if owner.casefold() == (target.fork_owner or "").casefold():
                return str(it["url"])
    return None


def _create(top: Path, record: SpecRecord, target: _Target, base: str | None, text: str) -> str:
    head = f"{target.fork_owner}:{record.branch}" if target.fork_owner else record.branch
    options = ["--base", base] if base else []
    options += ["--head", head, "--title", f"Build {record.spec}", "--body-file", "-"]
    printed = gh(top, "pr", "create", "--draft", *options, stdin=text)
    return next(iter(re.findall(r"https?://\S+", printed)), head)
