"""The pull request for a spec's integration branch, through the `gh` program."""

import json
import re
from contextlib import suppress
from pathlib import Path

from tracker.errors import TrackerError
from tracker.forge.gh import gh
from tracker.git import history
from tracker.git.transport import Remote
from tracker.landing.publish import push
from tracker.ledger.contents import Contents
from tracker.ledger.records import SpecRecord
from tracker.ledger.store import Change, Ledger
from tracker.secrets.known import secrets_of
from tracker.statuses.open_concerns import open_concerns
from tracker.statuses.snapshot import Snapshot

_ISSUE = re.compile(r"https://[\w.-]+/[\w.-]+/[\w.-]+/issues/\d+")
# gh takes no port in a host's name.
_PULL = re.compile(
    r"https?://(?P<host>[\w.-]+)(?::\d+)?/(?P<repo>[^/]+/[^/]+)/pull/(?P<number>\d+)"
)
_MOST_LISTED = 300


def publish(
    ledger: Ledger, remote: Remote, snapshot: Snapshot, spec: str, *, ready: bool
) -> str | None:
    """Push the branch, and open a draft unless one is open. Gives its URL.

    Until a ticket has landed there is nothing to open one on, nor once all of the work has merged.
    """
    record = snapshot.ledger.spec(spec)
    if not record or not any(ticket.id in snapshot.merged for ticket in snapshot.catalog.of(spec)):
        return None
    top, tip, recorded = remote.repository.top, snapshot.tips[spec], record.pull_request
    is_open, merged_head = _state(top, recorded) if recorded else (False, None)
    # This comes before the push, which would bring back a branch that the merge deleted.
    if recorded and merged_head and _contains(remote, recorded, merged_head, tip):
        return recorded
    # In a shared run every landing was pushed as it happened.
    if not ledger.is_shared:
        push(remote, snapshot.ledger, record.branch, tip)
    url = (recorded if is_open else _existing(top, record)) or _create(snapshot, record, remote)

    def change(contents: Contents) -> Change | None:
        known = contents.spec(spec)
        # Another clone may have recorded a newer one in the meantime.
        if not known or known.pull_request == url or known.pull_request not in (None, recorded):
            return None
        return Change(f"{spec}: pull request opened", [known._replace(pull_request=url)])

    ledger.update(change)
    if ready:
        gh(top, "pr", "ready", url)
        _set_body(top, url, _body(snapshot, spec))
    return url


def _state(top: Path, url: str) -> tuple[bool, str | None]:
    """Whether it is open, and its last commit if it has merged. In doubt, it is open."""
    with suppress(TrackerError, ValueError):
        match json.loads(gh(top, "pr", "view", url, "--json", "state,headRefOid")):
            case {"state": "CLOSED"}:
                return False, None
            case {"state": "MERGED", "headRefOid": str(head)} if re.fullmatch("[0-9a-f]+", head):
                return False, head
    return True, None


def _contains(remote: Remote, url: str, head: str, tip: str) -> bool:
    """Whether the pull request whose last commit is `head` has all of `tip`."""
    # A commit that was added on GitHub, as by "Update branch", is not here yet.
    pull = _PULL.fullmatch(url)
    if pull and not remote.repository.commit(head):
        remote.fetch([f"refs/pull/{pull['number']}/head"])
    return history.is_ancestor(remote.repository, tip, head)


def _set_body(top: Path, url: str, body: str) -> None:
    """Older releases of `gh pr edit` fail, because they ask for a field that GitHub has removed."""
    pull = _PULL.fullmatch(url)
    if not pull:
        # `gh pr create` printed no URL, so the branch's name stands for it.
        gh(top, "pr", "edit", url, "--body-file", "-", stdin=body)
        return
    endpoint = f"repos/{pull['repo']}/pulls/{pull['number']}"
    options = ("-X", "PATCH", "--hostname", pull["host"], "--input", "-")
    gh(top, "api", endpoint, *options, stdin=json.dumps({"body": body}))


def _existing(top: Path, record: SpecRecord) -> str | None:
    """GitHub itself refuses a second one for a branch, so a failure here does no harm."""
    with suppress(TrackerError, ValueError, LookupError, TypeError):
        listed = gh(top, "pr", "list", "--head", record.branch, "--json", "url")
        return str(json.loads(listed)[0]["url"])
    return None


def _create(snapshot: Snapshot, record: SpecRecord, remote: Remote) -> str:
    base = (record.base_branch or "").removeprefix(f"{remote.name}/")
    options = ["--base", base] if base and remote.repository.tip(base) else []
    options += ["--head", record.branch, "--title", f"Build {record.spec}", "--body-file", "-"]
    body = _body(snapshot, record.spec)
    printed = gh(remote.repository.top, "pr", "create", "--draft", *options, stdin=body)
    return next(iter(re.findall(r"https?://\S+", printed)), record.branch)


def _body(snapshot: Snapshot, spec: str) -> str:
    """Titles are in code spans, where GitHub sees no markup, no mention and no closing keyword."""
    wanted = snapshot.merged.keys() | {t.id for t in snapshot.unfinished(spec)}
    tickets = [ticket for ticket in snapshot.catalog.of(spec) if ticket.id in wanted]
    mask = secrets_of(snapshot.repository).mask
    titles = (mask(f"{t.id}: {t.title}").replace("`", "'") for t in tickets[:_MOST_LISTED])
    listed = [f"- `{title[:150]}`" for title in titles]
    issues = dict.fromkeys(url for t in tickets for url in t.values("url") if _ISSUE.fullmatch(url))
    closes = (f"Closes {url}" for url in issues)
    found = open_concerns(snapshot, spec).items()
    said = [
        " ".join(f"{id_}: {it}".replace("`", "'").split()) for id_, some in found for it in some
    ]
    concerns = [f"- `{line[:300]}`" for line in said[:_MOST_LISTED]]
    lead = ["Concerns that nobody has accepted:", "", *concerns, ""] if concerns else []
    body = "\n".join([*lead, "One commit for each ticket:", "", *listed, "", *closes, ""])
    return mask(body)
