"""Reading an issue's sub-issues, or a label's issues, through `gh`.

GitHub gives only the starting graph. Nothing asks it again.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from tracker.errors import TrackerError
from tracker.forge.gh import gh
from tracker.importers.batch import Incoming, IncomingSpec, bad_source
from tracker.tickets import edits, labels, slugs, words
from tracker.tickets.lines import prose
from tracker.tickets.references import references

_Issue = dict[str, Any]
_REPOSITORY = r"(?:https?://(?P<host>[\w.:-]+)/)?(?P<repo>\w[\w.-]*/[\w.-]*\w)"
_ISSUE = re.compile(rf"(?:{_REPOSITORY}(?:#|/issues/|/pull/)|#)?(?P<number>\d+)/?(?:[#?].*)?")
_LABEL = re.compile(rf"{_REPOSITORY}/labels/(?P<label>.+)")
# gh fills these in from the checkout's remote.
_HERE = "{owner}/{repo}"
# A run must not hand a worker what triage has kept back, so these labels become the status.
_KEPT_BACK = ("ready-for-human", "needs-triage", "needs-info")
_NOT_DONE = ("not_planned", "duplicate")


def read(folder: Path, source: str, label: str | None = None) -> IncomingSpec:
    """Read GitHub's issues.

    `source` is an issue or a label; or, with `label`, the repository that has it.
    """
    whole = re.fullmatch(_REPOSITORY + "/?", source)
    match = whole if label else _ISSUE.fullmatch(source) or _LABEL.fullmatch(source)
    if label and not match:
        raise bad_source(f"`{source}` is not a repository, as OWNER/NAME")
    named = match.groupdict() if match else {}
    api = _Api(folder, named.get("host"))
    repo = named.get("repo") or _HERE
    if number := named.get("number"):
        top = api.issue(repo, number)
        title = top["title"]
        issues = api.descendants(top)
        about = f"{top['html_url']}\n\n{top.get('body') or ''}"
    else:
        title = label or (unquote(named["label"]) if match else source)
        found = api.pages(f"repos/{repo}/issues", f"labels={quote(title, safe='')}&state=all&")
        issues = [(issue, None) for issue in found if "pull_request" not in issue]
        about = ""
    if not issues:
        raise bad_source(f"{source} has no {'sub-issues' if number else 'issues'}")
    graph = _Graph(api, [issue for issue, _ in issues])
    tickets = [graph.ticket(issue, parent) for issue, parent in issues]
    about = about and f"# {edits.one_line(title)}\n\n{about}".rstrip() + "\n"
    return IncomingSpec(slugs.slug(title), about, tickets, graph.lost)


class _Api:
    def __init__(self, folder: Path, host: str | None) -> None:
        self._folder = folder
        self._host = ("--hostname", host) if host else ()

    def issue(self, repo: str, number: str) -> _Issue:
        found = self._get(f"repos/{repo}/issues/{number}")
        if len(found) != 1:
            raise bad_source(f"gh gave no issue for {repo}#{number}")
        return found[0]

    def pages(self, path: str, query: str = "") -> list[_Issue]:
        found = self._get(f"{path}?{query}per_page=100", "--paginate")
        # An issue that is opened meanwhile pushes the last one of a page on to the next as well.
        return [*{issue["html_url"]: issue for issue in found}.values()]

    def descendants(self, top: _Issue) -> list[tuple[_Issue, str | None]]:
        """Sub-issues at any depth, each with its parent's URL unless that is `top`."""
        found: dict[str, tuple[_Issue, str | None]] = {}
        parents = [top]
        for parent in parents:
            for issue in self.pages(f"{_path(parent)}/sub_issues"):
                if issue["html_url"] not in found:
                    found[issue["html_url"]] = issue, None if parent is top else parent["html_url"]
                    if (issue.get("sub_issues_summary") or {}).get("total"):
                        parents.append(issue)
        return [*found.values()]

    def _get(self, endpoint: str, *flags: str) -> list[_Issue]:
        # Older versions of gh print each page as an array of its own.
        rest = gh(self._folder, "api", endpoint, *flags, *self._host).strip()
        found = []
        try:
            while rest:
                page, end = json.JSONDecoder().raw_decode(rest)
                found += page if isinstance(page, list) else [page]
                rest = rest[end:].lstrip()
            if not all(issue["title"] is not None and _path(issue) for issue in found):
                raise ValueError(endpoint)
        except (ValueError, KeyError, TypeError) as error:
            raise bad_source(f"gh's reply to {endpoint} is not a list of issues") from error
        return found


class _Graph:
    """The issues being imported, and what a blocker in one of them can mean."""

    def __init__(self, api: _Api, issues: list[_Issue]) -> None:
        self._api = api
        self._inside = {issue["html_url"].casefold(): issue for issue in issues}
        self._known = dict(self._inside)
        self.lost: list[str] = []

    def ticket(self, issue: _Issue, parent: str | None) -> Incoming:
        url = issue["html_url"]
        name = str(issue["number"])
        blockers = dict.fromkeys([*self._linked(issue), *self._written(issue)])
        closed = "skipped" if issue.get("state_reason") in _NOT_DONE else "complete"
        tags = [tag if isinstance(tag, str) else tag["name"] for tag in issue.get("labels") or ()]
        fields: dict[str, edits.Value] = {
            "labels": tags,
            "assignee": [person["login"] for person in issue.get("assignees") or ()],
            "type": (issue.get("type") or {}).get("name", ""),
            "url": url,
        }
        if issue.get("comments"):
            self.lost.append(f"#{name}: its comments")
        held = (t for t in tags if t.casefold() in _KEPT_BACK)
        status = closed if issue.get("state") == "closed" else next(held, "not-started")
        edges = [edge for blocker in blockers for edge in self._edge(issue, blocker)]
        body = (issue.get("body") or "").strip()
        return Incoming(url, name, issue["title"], status, edges, parent, fields, body)

    def _linked(self, issue: _Issue) -> Iterator[str]:
        if (issue.get("issue_dependencies_summary") or {}).get("total_blocked_by") == 0:
            return
        try:
            found = self._api.pages(f"{_path(issue)}/dependencies/blocked_by")
        except TrackerError as error:
            _unless_absent(error)
            loss = "its blocked-by links, which the server does not offer"
            self.lost.append(f"#{issue['number']}: {loss}")
            return
        self._known |= {other["html_url"].casefold(): other for other in found}
        yield from (other["html_url"] for other in found)

    def _written(self, issue: _Issue) -> Iterator[str]:
        lookup = _Lookup(issue["html_url"], [*self._inside.values()])
        for field in labels.read(prose(issue.get("body") or "", 0)):
            for item in field.items if field.name == "blocked_by" else ():
                yield from (one.meaning for one in references(item.text, lookup, item.loose))

    def _edge(self, issue: _Issue, blocker: str) -> Iterator[str]:
        """A blocker outside the import is kept unless it is closed. It then holds its ticket."""
        other = self._known.get(blocker.casefold())
        match = _ISSUE.fullmatch(blocker)
        if not other and match and match["host"] == _match(issue["html_url"])["host"]:
            try:
                other = self._api.issue(match["repo"], match["number"])
                self._known[blocker.casefold()] = other
            except TrackerError as error:
                _unless_absent(error)
        if other and other.get("state") == "closed" and blocker.casefold() not in self._inside:
            loss = f"its blocker {blocker}, which is closed and not imported"
            self.lost.append(f"#{issue['number']}: {loss}")
        else:
            yield other["html_url"] if other else blocker


class _Lookup:
    """Names in an issue's text, as URLs on the same server."""

    def __init__(self, url: str, issues: list[_Issue]) -> None:
        self._own = _match(url)
        self._issues = issues

    def by_name(self, name: str) -> list[str]:
        host = self._own["host"]
        match = _ISSUE.fullmatch(name)
        if not match or match["host"] not in (None, host):
            return []
        repo = match["repo"] or self._own["repo"]
        return [f"https://{host}/{repo}/issues/{int(match['number'])}"]

    def by_title(self, title: str) -> list[str]:
        wanted = words.squash(title)
        found = (issue for issue in self._issues if words.squash(issue["title"]) == wanted)
        return [issue["html_url"] for issue in found if wanted]

    def by_range(self, first: str, last: str) -> list[str]:
        if not (first.isdigit() and last.isdigit()):
            return []
        numbers = (issue["number"] for issue in self._issues)
        within = sorted(n for n in numbers if int(first) <= n <= int(last))
        whole = within and (within[0], within[-1]) == (int(first), int(last))
        return [url for n in within for url in self.by_name(str(n))] if whole else []


def _match(url: str) -> re.Match[str]:
    match = _ISSUE.fullmatch(url)
    if not match or not match["host"]:
        raise ValueError(url)
    return match


def _path(issue: _Issue) -> str:
    """A sub-issue may belong to another repository."""
    return f"repos/{_match(issue['html_url'])['repo']}/issues/{int(issue['number'])}"


def _unless_absent(error: TrackerError) -> None:
    if not re.search(r"HTTP 4(04|10)", error.message):
        raise error
