"""Several tasks in one file, each with a header as a ticket file has. SAM writes these."""

import re
from collections.abc import Iterator

from tracker.tickets import header
from tracker.tickets.model import STATUSES, Status
from tracker.tickets.plans.model import Mark, PlanItem, WrittenBlocker
from tracker.tickets.plans.outline import Outline

_HEADER = re.compile(
    r"(?m)^\ufeff?(?:```ya?ml\r?\n)?---[ \t]*\r?\n"
    r"((?:(?:[\w-]+:|[ \t#]|- ).*\n|\r?\n){1,80}?)---[ \t]*\r?$"
)
_VALUES: dict[Status, str] = {status: status for status in STATUSES}


def items(outline: Outline) -> list[PlanItem]:
    text, found = outline.text, []
    headers = [*_headers(outline)]
    for block, end in zip(headers, [*(it.start() for it in headers[1:]), len(text)], strict=False):
        fields = {it.name: it for it in header.read(text, *block.span(1))}
        id_, status = (fields.get("task") or fields["id"]).text, fields.get("status")
        title = next((fields[it].text for it in ("title", "name") if it in fields), id_)
        at = block.end(1)
        mark = Mark("", at, at, "not-started", frozenset(STATUSES), ("status: ", "\n"))
        if status:
            span = status.value_start, status.value_end
            mark = Mark("", *span, text[slice(*span)], frozenset(STATUSES))
        needs = fields["blocked_by"].items if "blocked_by" in fields else ()
        place = block.start(), end, text.count("\n", 0, block.start()) + 1
        item = PlanItem(
            *(title, title, *place, text[block.start() : end]),
            status=(status and status.text) or "not-started",
            marks=[mark],
            values=_VALUES,
            numbers=(id_,),
            blockers=[WrittenBlocker(it.text, it.line) for it in needs],
            priority=fields["priority"].text if "priority" in fields else None,
        )
        found.append(item)
    return found


def recognises(outline: Outline) -> bool:
    return len([*_headers(outline)]) > 1


def without_header(text: str) -> str:
    block = _HEADER.match(text)
    return text[block.end() :] if block else text


def _headers(outline: Outline) -> Iterator[re.Match[str]]:
    """One in a code fence is an example, unless it stands right under a heading that names it."""
    text = outline.text
    if "\ntask:" not in text and "\nid:" not in text:
        return
    shown = {line.start for line in outline.lines if line.text} | {0}
    for block in _HEADER.finditer(text):
        id_ = re.search(r"(?m)^(?:task|id): *[\"']?([\w.-]+)", block[1])
        above = text[max(block.start() - 300, 0) : block.start()].rstrip().rpartition("\n")[2]
        is_own = id_ and (block.start() in shown or (above.startswith("#") and id_[1] in above))
        if is_own and re.search(r"(?m)^(?:title|name|status):", block[1]):
            yield block
