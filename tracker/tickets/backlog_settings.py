"""What a Backlog.md project says of itself: its folder, and its own words for statuses."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tracker.tickets.model import Status, Unreadable

_AT_THE_TOP = "backlog.config.yml"


def folder(top: Path) -> list[str]:
    named = re.search(
        r"(?m)^backlog_?[dD]irectory: *[\"']?(\w[^\"'\r\n#]*|\.\w[^\"'\r\n#]*)",
        _text(top / _AT_THE_TOP),
    )
    return [named[1].strip().rstrip("/")] if named and ".." not in named[1] else []


def texts(top: Path, roots: Iterable[str]) -> dict[str, str]:
    """For each root that is such a project's, its settings."""
    found = {}
    for root in (it for it in roots if (top / it / "tasks").is_dir()):
        files = (top / _AT_THE_TOP, top / root / "config.yml", top / root / "config.yaml")
        if text := next((it for it in map(_text, files) if "statuses" in it), ""):
            found[root] = text
    return found


def statuses(text: str) -> dict[str, Status]:
    """The last one is done. One that means nothing to us, and is not the first, is under way."""
    from tracker.tickets import header, words

    with suppress(Unreadable):
        settings = header.load(text)
        listed = settings.get("statuses") if isinstance(settings, dict) else None
        if isinstance(listed, list) and listed[1:]:
            *open_, done = map(str, listed)
            first = str(settings.get("default_status") or settings.get("defaultStatus") or open_[0])
            meant = {it: words.status_of(it, {}) for it in open_}
            known = {word: status or "in-progress" for word, status in meant.items()}
            return known | {
                first: meant.get(first) or "not-started",
                done: meant.get(done) or "complete",
            }
    return {}


def _text(file: Path) -> str:
    with suppress(OSError), file.open("rb") as stream:
        return stream.read(1 << 16).decode("utf-8-sig", errors="replace")
    return ""
