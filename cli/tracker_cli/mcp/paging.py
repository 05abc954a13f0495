"""Keeps replies short, since every character of one takes up a model's context."""

from typing import Any, NamedTuple

from tracker.views import plain

ITEMS = 20
CHARACTERS = 8000


class Page(NamedTuple):
    """A result of which only a slice of one list or text, `field`, is wanted.

    The fields in `companions` belong to that slice, and so are never cut.
    """

    result: Any
    field: str
    offset: int
    limit: int
    companions: tuple[str, ...] = ()


def reply(result: Any) -> dict[str, Any]:
    """JSON for a result. Where anything besides its page is cut, `omitted` says how much."""
    whole: dict[str, Any] = plain(result.result if isinstance(result, Page) else result)
    omitted: dict[str, int] = {}
    paged: tuple[str, ...] = ()
    if isinstance(result, Page):
        _, field, start, limit, companions = result
        paged, end = (field, *companions), start + limit
        remaining = max(len(whole[field]) - end, 0)
        whole[field] = whole[field][start:end]
        whole |= {"remaining": remaining, "next_offset": end if remaining else None}
    short = {
        name: _shortened(value, name, omitted, is_page=name in paged)
        for name, value in whole.items()
    }
    return short | ({"omitted": omitted} if omitted else {})


def _shortened(value: Any, path: str, omitted: dict[str, int], *, is_page: bool = False) -> Any:
    if isinstance(value, dict):
        return {name: _shortened(item, f"{path}.{name}", omitted) for name, item in value.items()}
    limit = CHARACTERS if isinstance(value, str) else ITEMS
    if isinstance(value, str | list) and not is_page and len(value) > limit:
        omitted[path] = len(value) - limit
        value = value[:limit]
    if isinstance(value, list):
        return [_shortened(item, f"{path}.{at}", omitted) for at, item in enumerate(value)]
    return value
