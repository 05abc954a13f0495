"""Where a field lies in a ticket's text, so that an edit can splice it and nothing else."""

from typing import Literal, NamedTuple


class FieldItem(NamedTuple):
    """One value of a field. `start` and `end` are offsets into the text."""

    text: str
    line: int
    start: int
    end: int
    # Loose text may be prose: only what looks like a reference has to resolve.
    loose: bool = False


class Field(NamedTuple):
    """A header key, a labelled line or a section. `start` to `end` covers whole lines."""

    name: str
    label: str
    form: Literal["header", "line", "section"]
    line: int
    start: int
    end: int
    value_start: int
    value_end: int
    items: tuple[FieldItem, ...]
    is_list: bool = False

    @property
    def values(self) -> tuple[str, ...]:
        return tuple([item.text for item in self.items])

    @property
    def text(self) -> str:
        return ", ".join([item.text for item in self.items])
