"""What a person should see in a change, though the gate passed. A remark has the same shape."""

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

    @property
    def is_for_its_worker(self) -> bool:
        """Whether the worker may be able to mend it, or to say why it is right."""
        return self.code not in ("gate-flaky", "unjudged") and not self.is_unfit
