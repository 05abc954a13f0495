"""Something in a change that a person should see, though the gate passed."""

from typing import NamedTuple


class Concern(NamedTuple):
    code: str
    path: str | None
    message: str

    def __str__(self) -> str:
        return ": ".join(filter(None, self))

    @property
    def is_unfit(self) -> bool:
        """Whether it must never be in history, so that it is held whatever `hold` says."""
        return self.code in ("secret", "copied-file", "outside-link", "conflict-markers")
