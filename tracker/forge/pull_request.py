"""The pull request for a spec's integration branch, through the `gh` program."""

import json
import re
from contextlib import suppress
from pathlib import Path

from tracker.errors import TrackerError
from tracker.forge.gh import gh
from tracker.git.names import HEADS
from tracker.git.transport import Remote
from tracker.ledger.contents import Contents
from tracker.ledger.records import SpecRecord
from tracker.ledger.store import Change, Ledger
from tracker.statuses.snapshot import Snapshot

_ISSUE = re.compile(r"https://[\w.-]+/[\w.-]+/[\w.-]+/issues/\d+")
_MOST_LISTED = 300


def publish(
    ledger: Ledger, remote: Remote, snapshot: Snapshot, spec: str, *, ready: bool
) -> str | None:
    """Push the branch, and open a draft unless there is one. Gives its URL.

    Until a ticket has landed there is nothing to open one on.
    """
    record = snapshot.ledger.spec(spec)
    if not record or not any(ticket.id in snapshot.merged for ticket in snapshot.catalog.of(spec)):
        return None
    # In a shared run every landing was pushed as it happened.
    if not ledger.is_shared and not remote.push([f"{snapshot.tips[spec]}:{HEADS}{record.branch}"]):
        message = f"{record.branch} on `{remote.name}` has commits that are not here"
        raise TrackerError("diverged", message, "Pull them, then run again.")
    top = remote.repository.top
    url = record.pull_request or _existing(top, record) or _create(snapshot, record, remote)

    def change(contents: Contents) -> Change | None:
        known = contents.spec(spec)
        if not known or known.pull_request:
            return None
        return Change(f"{spec}: pull request opened", [known._replace(pull_request=url)])

    ledger.update(change)
    if ready:
        gh(top, "pr", "ready", url)
        gh(top, "pr", "edit", url, "--body-file", "-", stdin=_body(snapshot, spec))
    return url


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
    titles = (f"{t.id}: {t.title}".replace("`", "'") for t in tickets[:_MOST_LISTED])
    listed = [f"- `{title[:150]}`" for title in titles]
    issues = dict.fromkeys(url for t in tickets for url in t.values("url") if _ISSUE.fullmatch(url))
    closes = (f"Closes {url}" for url in issues)
    return "\n".join(["One commit for each ticket:", "", *listed, "", *closes, ""])
