"""What has landed, and the refs that this was read from."""

from collections.abc import Mapping
from typing import NamedTuple

# For each ticket: the commit that brought its work in, that commit's time, the spec whose branch
# has it, and the arrival's id.
Merged = dict[str, tuple[str, int, str, str]]


class Landed(NamedTuple):
    merged: Merged
    # The tickets whose files would be wrong to say complete for a landing, with that one's id.
    overruled: dict[str, str]
    # Those whose work is in the base, while git has given its status to another file. Likewise.
    misfiled: dict[str, str]
    # The ids that a landing closed, and that its ticket no longer has.
    misnamed: set[str]

    @classmethod
    def empty(cls) -> "Landed":
        return cls({}, {}, {}, set())


class Bases(NamedTuple):
    """Where each spec's branch and its base are, and where the checkout is."""

    branches: Mapping[str, str]
    tips: Mapping[str, str]
    commits: Mapping[str, str]
    head: str | None

    def of(self, spec: str) -> tuple[str, bool]:
        """Its base's commit, and whether that is checked out."""
        commit = self.commits.get(spec, "")
        return commit, commit == self.head
