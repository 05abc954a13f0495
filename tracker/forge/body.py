"""A pull request's description, which is the spec's report.

What anybody has said is in code spans, where GitHub sees no markup, mention or closing keyword.
"""

import re
from collections.abc import Callable, Iterator

from tracker.errors import some_of
from tracker.statuses.digest import Digest
from tracker.statuses.snapshot import Snapshot

_ISSUE = re.compile(r"https://[\w.-]+/[\w.-]+/[\w.-]+/issues/\d+")
# GitHub takes 65,536 characters, and may count one of ours as two.
_ROOM = 60_000
_SPAN = 400


def body(snapshot: Snapshot, found: Digest, mask: Callable[[str], str], note: str) -> str:
    """What does not fit is cut from the end of the report, and never from the issues it closes."""

    def code(text: object) -> str:
        return "`" + " ".join(mask(str(text)).replace("`", "'").split())[:_SPAN] + "`"

    landed = (it for it in snapshot.catalog.of(found.spec) if it.id in snapshot.merged)
    issues = dict.fromkeys(
        url for it in landed for url in it.values("url") if _ISSUE.fullmatch(url)
    )
    closing = [f"Closes {url}" for url in issues][:500]
    closing += [f"\n{note}"] if closing and note else []
    lines, room = [], _ROOM - _length("\n".join(closing))
    for line in _report(found, code):
        room -= _length(line) + 1
        if room < 0:
            lines.append("\nThe rest does not fit here. `tracker status` has it.")
            break
        lines.append(line)
    return "\n".join([*lines, "", *closing, ""]).lstrip()


def _report(found: Digest, code: Callable[[object], str]) -> Iterator[str]:
    if found.needs:
        yield "\n## Needs a person\n"
    for need in found.needs:
        yield f"- {code(f'{need.target}: {need.cause}')}"
        yield from (f"  - {code(it)}" for it in need.concerns)
        if answer := found.answers.get(need.target):
            yield f"  - Its worker says: {code(answer)}"
        views = (it.message for it in found.remarks.get(need.target, ()) if it.code == "judge")
        yield from (f"  - The judge says: {code(it)}" for it in views)
    if found.waiting:
        yield f"\nNot built yet: {code(some_of([it.ticket for it in found.waiting], 10))}"
    yield "\n## Landed, one commit each\n"
    for id_, title, gist, tests in found.built:
        yield f"- {code(f'{id_}: {title}')}"
        yield from [f"  - {code(gist)}"] if gist else []
        yield from [f"  - Tests: {code(some_of(tests))}"] if tests else []
    if found.unchecked:
        yield "\n## Not checked\n"
        yield from (f"- {code(it)}" for it in found.unchecked)
    if usage := str(found.usage):
        yield f"\nUsage: {usage}"


def _length(text: str) -> int:
    return len(text.encode("utf-16", errors="replace")) // 2
