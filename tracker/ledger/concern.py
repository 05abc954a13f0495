"""Something in a change that a person should see, though the gate passed."""

from typing import NamedTuple


class Concern(NamedTuple):
    code: str
    path: str | None
    message: str

    def __str__(self) -> str:
        return ": ".join(filter(None, self))
