"""Reading beads' `issues.jsonl`. What beads holds back is not ready here either."""

import json
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tracker.importers.batch import Incoming, IncomingSpec, bad_source, read_source, sections
from tracker.tickets.words import squash

_Issue = dict[str, Any]
_STATUSES = {
    "open": "not-started",
    "in_progress": "in-progress",
    "hooked": "in-progress",
    "closed": "complete",
    # A pinned issue stays open as a reminder, and is not work to hand out.
    "pinned": "deferred",
}
_BLOCKING = ("blocks", "conditionalblocks", "waitsfor")
_NO_WORK = ("message", "agent", "role", "rig", "event", "gate", "molecule", "mergerequest")
_FIELDS = {"id": "id", "priority": "priority", "issue_type": "type", "assignee": "assignee"}
_SECTIONS = {
    "description": "",
    "design": "Design",
    "acceptance_criteria": "Acceptance criteria",
    "close_reason": "Why it was closed",
    "notes": "Notes",
}
_LISTS = {"labels": str, "dependencies": dict, "comments": dict}
_CARRIED = {"title", "status", "_type", *_FIELDS, *_SECTIONS, *_LISTS}


def read(source: Path) -> IncomingSpec:
    """Read beads' issues. `source` is the file, the `.beads` folder or the folder around that."""
    inside = (source / "issues.jsonl", source / ".beads" / "issues.jsonl")
    file = next((file for file in inside if file.is_file()), source)
    lost: list[str] = []
    # The file is a log in older versions, so the last line about an issue counts.
    every = {str(issue["id"]): issue for issue in _issues(file, lost)}
    deleted = {id_ for id_, issue in every.items() if issue.get("status") == "tombstone"}
    lost += [f"{id_}: it was deleted" for id_ in sorted(deleted)]
    links = [(id_, *it) for id_, one in every.items() if id_ not in deleted for it in _links(one)]
    needed = {other for _, kind, other in links if kind in (*_BLOCKING, "parentchild")}
    no_work = {id_ for id_, issue in every.items() if _is_no_work(issue)} - needed - deleted
    lost += [f"{id_}: it is a record, and no work" for id_ in sorted(no_work)]
    deleted |= no_work
    children: dict[str, list[str]] = defaultdict(list)
    for id_, kind, other in links:
        children[other] += [id_] if kind == "parentchild" and id_ not in deleted else []
    issues = [issue for id_, issue in every.items() if id_ not in deleted]
    tickets = [_ticket(issue, every, children, deleted, lost) for issue in issues]
    # A deferred ticket would release those that wait for it.
    waited_for = {it for ticket in tickets for it in ticket.blocked_by}
    deferred = waited_for & {
        _origin(k) for k, it in every.items() if it.get("status") == "deferred"
    }
    tickets = [it._replace(status="blocked") if it.origin in deferred else it for it in tickets]
    others = Counter(k for issue in issues for k, v in issue.items() if v and k not in _CARRIED)
    if others:
        lost.append(f"these fields: {', '.join(sorted(others))}")
    return IncomingSpec("beads", "", tickets, lost)


def _issues(file: Path, lost: list[str]) -> Iterator[_Issue]:
    for number, line in enumerate(read_source(file).split("\n"), 1):
        if not line.strip():
            continue
        try:
            issue = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = "this line is not JSON; `bd export` writes one issue a line"
            raise bad_source(f"{file}:{number}: {cause}") from error
        if isinstance(issue, dict) and issue.get("_type", "issue") != "issue":
            lost.append(f"line {number}: it is a {issue['_type']}, not an issue")
        elif fault := _fault(issue):
            raise bad_source(f"{file}:{number}: {fault}")
        else:
            yield issue


def _fault(issue: Any) -> str | None:
    if not isinstance(issue, dict) or not _text(issue, "id").strip():
        return "this is not an issue with an `id`"
    for key, kind in _LISTS.items():
        items = issue.get(key) or []
        if not isinstance(items, list) or not all(isinstance(item, kind) for item in items):
            return f"`{key}` is not a list as beads writes it"
    return None


def _links(issue: _Issue) -> Iterator[tuple[str, str]]:
    for link in issue.get("dependencies") or ():
        yield squash(_text(link, "type")), _text(link, "depends_on_id")


def _is_no_work(issue: _Issue) -> bool:
    flags = (issue.get(key) is True for key in ("ephemeral", "is_template", "pinned"))
    return squash(_text(issue, "issue_type")) in _NO_WORK or any(flags)


def _why_held(issue: _Issue) -> str | None:
    """What keeps an open issue back, and is no edge."""
    if _is_no_work(issue):
        return "it is a record that others wait for, and no work"
    if any(kind == "conditionalblocks" for kind, _ in _links(issue)):
        return "it is wanted only if another issue fails"
    until = _text(issue, "defer_until")
    return f"it is deferred until {until[:10]}" if until > datetime.now(UTC).isoformat() else None


def _ticket(
    issue: _Issue,
    known: Container[str],
    children: Mapping[str, list[str]],
    deleted: set[str],
    lost: list[str],
) -> Incoming:
    id_ = _text(issue, "id")
    status = _text(issue, "status") or "open"
    fields = {ours: _text(issue, theirs) for theirs, ours in _FIELDS.items()}
    if _is_no_work(issue) and children.get(id_) and fields["type"] == "molecule":
        fields["type"] = "epic"
    elif status == "open" and (why := _why_held(issue)):
        status = "blocked"
        lost.append(f"{id_}: {why}, so it is blocked until you reopen it")
    blockers = []
    parent = None
    for link in issue.get("dependencies") or ():
        kind = _text(link, "type")
        other = _text(link, "depends_on_id")
        if squash(kind) in _BLOCKING and other and other not in deleted:
            # `waits-for` is about all that the other issue spawns.
            spawned = children.get(other, []) if squash(kind) == "waitsfor" else []
            others = [it for it in spawned if it != id_] or [other]
            blockers += [_origin(it) if it in known else it for it in others]
        elif squash(kind) == "parentchild" and not parent and other not in deleted:
            parent = _origin(other)
        else:
            lost.append(f"{id_}: its `{kind}` link to {other}")
    comments = "\n\n".join(
        f"- {_text(comment, 'author')}, {_text(comment, 'created_at')[:10]}: "
        + _text(comment, "text").strip().replace("\n", "\n  ")
        for comment in issue.get("comments") or ()
    )
    texts = [(heading, _text(issue, key)) for key, heading in _SECTIONS.items()]
    return Incoming(
        _origin(id_),
        id_,
        _text(issue, "title"),
        _STATUSES.get(status, status),
        blockers,
        parent,
        {**fields, "labels": issue.get("labels") or []},
        sections([*texts, ("Comments", comments)]),
    )


def _origin(id_: str) -> str:
    return f"beads:{id_.strip()}"


def _text(record: _Issue, key: str) -> str:
    return "" if record.get(key) is None else str(record[key])
