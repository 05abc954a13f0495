"""What a person should see in a change, though the gate passed. A remark has the same shape."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_LINE = re.compile(r"line \d+")


class Concern(NamedTuple):
    code: str
    path: str | None
    message: str

    def __str__(self) -> str:
        return ": ".join(filter(None, self))

    def is_among(self, shown: Iterable["Concern"]) -> bool:
        """A merge moves lines, which makes no concern a new one."""
        return any(_LINE.sub("", str(it)) == _LINE.sub("", str(self)) for it in shown)

    @property
    def is_unfit(self) -> bool:
        """Whether it must never be in history, so that it is held whatever `hold` says."""
        return self.code in ("secret", "copied-file", "outside-link", "conflict-markers")

    @property
    def is_for_its_worker(self) -> bool:
        """Whether the worker may be able to mend it, or to say why it is right."""
        return self.code not in ("gate-flaky", "unjudged") and not self.is_unfit
