"""From one document to one ticket, with its blockers still as the author wrote them."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from tracker.errors import nearest
from tracker.tickets import natures, possible_blockers, words
from tracker.tickets.dialects import DIALECTS, dialect_of
from tracker.tickets.document import CONFLICT, Document, conflict, refuse_conflict
from tracker.tickets.fields import Field
from tracker.tickets.layout import Place, stem
from tracker.tickets.lines import headings, prose
from tracker.tickets.links import Mention, Reading
from tracker.tickets.methods.method import METHODS
from tracker.tickets.model import FINISHED, Problem, Severity, Status, Ticket, Unreadable

FORMAT = 1
_OWN_ATTRIBUTES = ("title", "status", "blocked_by", "blocking", "priority")
_KEPT = (words.KNOWN_FIELDS - set(_OWN_ATTRIBUTES)) | {"url", "triage"}
_SPELLINGS = {words.squash(name): name for name in words.KNOWN_FIELDS} | {
    "dependencies": "blocked_by",
    "dependson": "blocked_by",
}
# Real keys of other tools that merely resemble ours.
_LOOKALIKES = frozenset({"blocks", "blocked", "dependents", "state", "time", "file", "skill"})
# Alone, or as the end of a name, these are what people call the documents beside their tickets.
_DOCUMENT = re.compile(
    r"(?:.*[-_ ])?(?:plan|notes|research|design|architecture|overview|glossary|handoff|roadmap)"
    r"|(?:adr|rfc)[-_ ]?\d.*|requirements|proposal|quickstart|data-model|tasks|summary|report"
    r"|review|progress|decisions|status|brief|checklist|log",
    re.IGNORECASE,
)
_DOCUMENT_TITLE = re.compile(
    r"(?i)(?:(?:architecture|design|tech(?:nical)?) (?:spec(?:ification)?|doc(?:ument)?|notes?)"
    r"|feature context|research (?:notes?|report|findings))\s*(?:[:—–-]|$)"
    r"|.*[:—–-] (?:research|design) (?:notes|report|findings|doc(?:ument)?)$"
)
_DOCUMENT_PATH = re.compile(r"(?i)(?:research|codebase)/|(?:architect|feature-context)-")
_FENCED_HEADER = re.compile(
    r"\ufeff?\s*(?:# .*\s+)?(?P<fence>```|~~~)(?:ya?ml)?[ \t]*\r?\n"
    r"(?P<keys>(?:.*\n){1,40}?)(?P=fence)"
)


class _Source(NamedTuple):
    path: str
    place: Place
    document: Document
    fields: list[Field]
    problems: list[Problem]

    def report(
        self, code: str, line: int, message: str, severity: Severity = "warning", about: str = ""
    ) -> None:
        self.problems.append(Problem(code, severity, self.path, line, message, about))


def read(data: bytes, path: str, place: Place, team_words: Mapping[str, Status]) -> Reading:
    """Read a file. The result has no ticket if the file is unreadable or is no ticket."""
    try:
        return _read(data, path, place, team_words)
    except Unreadable as unreadable:
        error = unreadable
        if marker := CONFLICT.search(data[: 1 << 16].decode(errors="replace")):
            error = conflict(marker)
        return Reading(None, (Problem(error.code, "error", path, error.line, error.message),))


def fields_of(document: Document, dialect: str) -> list[Field]:
    """The fields that count in a dialect, the header's first."""
    if DIALECTS[dialect].foreign:
        return document.header
    return _with_one_status(document.text, document.header + document.labels)


def _with_one_status(text: str, fields: list[Field]) -> list[Field]:
    """The fields, with the one that counts as the status named so.

    Of `Status`, `State` and `Triage`, the first to say more than "open" is the status.

    If none does, it is `State`, which is the one that such a team closes a ticket in.
    """

    def dress(field: Field) -> tuple[str, str]:
        return field.form, re.sub(r"[^\W_].*", "", text[field.start : field.value_start])

    others = [
        field
        for field in fields
        if field.name in words.OTHER_STATUS_LABELS and words.status_of(field.text, {})
    ]
    if not others:
        return fields
    own = [field for field in fields if field.name == "status"][:1]
    others = [field for field in others if not own or dress(field) == dress(own[0])]
    rivals = own + sorted(others, key=lambda field: field.name)
    telling = [f for f in rivals if f.items and words.status_of(f.text, {}) != "not-started"]
    counts = [*telling, *(f for f in rivals if f.name == "state"), *rivals][0]
    # Where another label counts, `Status` holds the triage role.
    role = [field._replace(name="triage") for field in own if field is not counts]
    rest = [field for field in fields if field is counts or field not in own]
    return [f._replace(name="status") if f is counts else f for f in rest] + role


def _read(data: bytes, path: str, place: Place, team_words: Mapping[str, Status]) -> Reading:
    document = Document.decode(data)
    if not document.text.strip():
        raise Unreadable("the file is empty")
    if "<<<<<<<" in document.text:
        refuse_conflict(document.text, document.lines)
    keys = None if document.header_end is None else {field.label for field in document.header}
    dialect = place.method or dialect_of(place.root, stem(path), keys)
    source = _Source(path, place, document, fields_of(document, dialect), problems=[])
    first = {field.name: field for field in reversed(source.fields)}
    _report_fenced_header(source, first, team_words)
    if not (place.method or _is_ticket(source, dialect, first)):
        return Reading(None, tuple(source.problems))
    _check_format(first.get("tracker-format"))

    _report_near_misses(source)
    status, raw_status = _status(source, team_words)
    ids = [first[key].text for key in ("task", "id") if key in first and first[key].text]
    own_id = next((first[key].text for key in DIALECTS[dialect].id_keys if key in first), None)
    key = own_id or (stem(path).partition("--")[0] if dialect == "beans" else stem(path))
    if re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", place.spec + key):
        raise Unreadable("the ticket's id is not text in this locale; rename it, or use UTF-8")
    titled = first.get("title") or (first.get("name") if dialect == "sam" else None)
    title = (titled and titled.text) or (document.heading and document.heading.text) or stem(path)
    ticket = Ticket(
        id=f"{place.spec}/{key}",
        spec=place.spec,
        path=path,
        title=" ".join(title.split()),
        status=status,
        raw_status=raw_status,
        priority=_priority(source, first.get("priority")),
        dialect=dialect,
        fields={name: _values(first[name]) for name in sorted(_KEPT & first.keys())} or None,
        aliases=tuple(name for name in ids if name != key),
        shelf=place.shelf,
    )
    nature = natures.nature_of(ticket.title, document.body)
    if nature == "manual" and any(map(natures.builds, re.findall(r"\[ \] (.*)", document.body))):
        nature = "change"
    if nature != "change" and not (nature == "manual" and _is_for_an_agent(ticket)):
        ticket = ticket._replace(nature=nature)
    mentions = tuple(_mentions(source))
    possible: tuple[Mention, ...] = ()
    if dialect != "imported" and status not in FINISHED and _may_hide_blockers(source):
        taken = {mention.text for mention in mentions if not mention.loose}
        found = possible_blockers.in_lines(prose(document.text, 0))
        possible = tuple(mention for mention in found if mention.text not in taken)
    reading = Reading(ticket, tuple(source.problems), mentions, possible)
    return METHODS[place.method].refined(reading, document) if place.method else reading


def _is_for_an_agent(ticket: Ticket) -> bool:
    return bool(ticket.value("agent")) or words.squash(ticket.raw_status or "") == "readyforagent"


def _is_ticket(source: _Source, dialect: str, first: Mapping[str, Field]) -> bool:
    if DIALECTS[dialect].foreign:
        return True
    folders = source.path.casefold().split("/")[:-1]
    name = stem(source.path)
    if _DOCUMENT.fullmatch(name) and not name[0].isdigit() and _lacks_ticket_fields(first):
        return False
    numbered = re.match(r"(?!\d{4}-\d\d-\d\d)\d", name) is not None
    if not (numbered or "issues" in folders) and _reads_as_a_document(source, first):
        return False
    if "status" in first or "blocked_by" in first:
        return True
    if source.place.root == "plan":
        return False
    return numbered or "issues" in folders or (dialect == "tracker" and folders[0] != ".scratch")


def _reads_as_a_document(source: _Source, first: Mapping[str, Field]) -> bool:
    """Designs and research have statuses too: of the document, or of a thing that it describes."""
    status, heading = first.get("status"), source.document.heading
    if not status or not first.keys().isdisjoint(("blocked_by", "priority", "files", "id", "task")):
        return False
    is_known = words.status_of(status.text, {}) not in (None, "blocked")
    if words.squash(status.text).startswith("readyfor") or (is_known and status.form == "header"):
        return False
    title = first["title"].text if "title" in first else heading.text if heading else ""
    is_mixed = source.place.root in (".scratch", "plan")
    names = source.path.removeprefix(f"{source.place.root}/")
    if _DOCUMENT_TITLE.match(title) or (is_mixed and _DOCUMENT_PATH.match(names)):
        return True
    is_buried = any(
        it != heading and it.line.start < status.start for it in source.document.outline
    )
    return is_buried and status.form != "section" and not words.status_of(status.text, {})


def _lacks_ticket_fields(first: Mapping[str, Field]) -> bool:
    """Whether no field marks it as a ticket. A status such as `Draft` may be a document's."""
    status = first["status"].text if "status" in first else ""
    is_draft = words.squash(status) in ("draft", "proposed")
    is_of_a_document = is_draft or not words.status_of(status, {})
    return is_of_a_document and first.keys().isdisjoint(("blocked_by", "priority", "files", "id"))


def _may_hide_blockers(source: _Source) -> bool:
    unknown = (
        field.label for field in source.document.header if field.name not in words.KNOWN_FIELDS
    )
    return possible_blockers.may_hold_any(" ".join([*unknown, source.document.body]))


def _report_fenced_header(
    source: _Source, first: Mapping[str, Field], team_words: Mapping[str, Status]
) -> None:
    text = source.document.text
    fenced = _FENCED_HEADER.match(text) if source.document.header_end is None else None
    if not fenced:
        return
    pairs = re.findall(r"(?m)^([\w -]+):[ \t]*(.*?)\s*$", fenced["keys"])
    unread = {words.field_name(key): value for key, value in pairs}
    unread = {
        name: unread[name] for name in ("status", "blocked_by") if name in unread.keys() - first
    }
    is_open = words.status_of(unread.get("status", "open"), team_words) == "not-started"
    if unread:
        message = "a header in a code fence is not read; put it first, between `---` lines"
        is_harmless = is_open and unread.get("blocked_by", "[]") == "[]"
        line = text.count("\n", 0, fenced.start("fence")) + 1
        source.report("fenced-header", line, message, "warning" if is_harmless else "error")


def _check_format(field: Field | None) -> None:
    if field and field.text != str(FORMAT):
        message = f"ticket format {field.text} is newer than format {FORMAT}; upgrade tracker"
        raise Unreadable(message, field.line, "newer-format")


def _status(source: _Source, team_words: Mapping[str, Status]) -> tuple[Status, str | None]:
    found = [field for field in source.fields if field.name == "status"]
    shelf = source.place.shelf
    if not found or not found[0].items:
        return shelf or "not-started", None
    raw = found[0].text
    line = found[0].line
    status = words.status_of(raw, team_words)
    if status is None:
        word = words.word_of(raw) or raw
        message = (
            f"unknown status `{word}`, read as blocked; "
            "say what it means under [statuses] in tracker.toml"
        )
        source.report("unknown-status", line, message, about=word)
        return "blocked", raw
    for other in found[1:]:
        said = words.status_of(other.text, team_words)
        if found[0].form != "header" and said not in (None, status):
            message = f"a second status, `{other.text}`; the one on line {line} counts"
            source.report("second-status", other.line, message, about=other.text)
    if status == "not-started" and shelf == "complete":
        message = f"the status `{raw}` counts, though the folder says that the ticket is done"
        source.report("second-status", line, message)
    elif status == "not-started" and shelf:
        return shelf, raw
    return status, raw


def _priority(source: _Source, field: Field | None) -> int | None:
    priority = words.priority_of(field.text) if field else None
    if field and field.items and priority is None:
        message = f"unknown priority `{field.text}`; use a number, P1, high, medium or low"
        source.report("unknown-priority", field.line, message, about=field.text)
    return priority


def _values(field: Field) -> tuple[str, ...]:
    if field.name in words.LIST_FIELDS | {"assignee"} and not field.is_list:
        values = [part for value in field.values for part in re.split(r"[,，、]", value)]
    else:
        values = list(field.values)
    return tuple(filter(None, (value.strip().strip("`") for value in values)))


def _mentions(source: _Source) -> Iterator[Mention]:
    fields = [field for field in source.fields if field.name == "blocked_by"]
    for field in fields:
        if words.squash(field.label) == words.TWO_WAY_LABEL:
            used = len(fields) == 1
            if re.search(r"\d", field.text):
                reading = "read as blockers" if used else "ignored beside the other label"
                message = f"`{field.label}` can point either way, and is {reading}"
                source.report("two-way-label", field.line, message, about=field.label)
            if not used:
                continue
        yield from (Mention(item.text, item.line, item.loose, False) for item in field.items)
    for field in source.document.header:
        if field.name == "blocking" and field.text not in ("true", "false"):
            yield from (Mention(item.text, item.line, False, True) for item in field.items)


def _report_near_misses(source: _Source) -> None:
    """Report keys that look misspelt.

    A misspelt `blocked_by` or `status` would start a ticket wrongly, so it is an error.
    """
    suspects = [(f.label, f.line) for f in source.fields if f.name not in words.KNOWN_FIELDS]
    if source.document.header_end is None:
        understood = {field.line for field in source.fields if field.name == "blocked_by"}
        titles = (h for h in headings(source.document.lines) if h.line.number not in understood)
        suspects += [(h.text, h.line.number) for h in titles if meant_key(h.text) == "blocked_by"]
    for label, line in suspects:
        if meant := meant_key(label):
            severity: Severity = "error" if meant in ("blocked_by", "status") else "warning"
            message = f"unknown key `{label}`; did you mean `{meant}`?"
            source.report("near-miss", line, message, severity, label)


@lru_cache(maxsize=4096)
def meant_key(label: str) -> str | None:
    word = words.squash(label)
    if word in _LOOKALIKES or words.field_name(label) in words.KNOWN_FIELDS:
        return None
    match = nearest(word, (known for known in _SPELLINGS if abs(len(known) - len(word)) < 2), 0.8)
    return _SPELLINGS[match] if match else None
