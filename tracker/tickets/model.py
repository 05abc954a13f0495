"""What a ticket file says, as plain values.

These are named tuples of built-in types, because ten thousand of them must come out of the
cache in a few milliseconds.
"""

from typing import Literal, NamedTuple, get_args

Status = Literal[
    "not-started", "in-progress", "complete", "blocked", "deferred", "skipped", "failed"
]
STATUSES: tuple[Status, ...] = get_args(Status)
FINISHED: frozenset[Status] = frozenset({"complete", "deferred", "skipped"})
Severity = Literal["error", "warning"]
# A checkpoint asks only that the tests pass. A red ticket must leave them failing, for a later one
# to mend. Only a person can do a manual one.
Nature = Literal["change", "checkpoint", "red", "manual"]
MAX_BYTES = 1 << 20
# In a root, the folder of the specs that have been archived.
ARCHIVE = ".archive"


def limit_for(path: str) -> int:
    """Task Master keeps every plan of a project in one file."""
    return 16 * MAX_BYTES if path.endswith(".json") else MAX_BYTES


class Ticket(NamedTuple):
    """One ticket as its file has it. `status` is the file's word, not the computed status."""

    id: str
    spec: str
    path: str
    title: str
    status: Status = "not-started"
    raw_status: str | None = None
    priority: int | None = None
    blocked_by: tuple[str, ...] = ()
    # The file has a fault, such as an unresolved blocker, that keeps it off the frontier.
    is_faulty: bool = False
    dialect: str = "tracker"
    fields: dict[str, tuple[str, ...]] | None = None
    # Other names that a blocker may use for it, such as an `id` in its header.
    aliases: tuple[str, ...] = ()
    # The status that its folder implies, or another file of its tool's, if any.
    shelf: Status | None = None
    # Its parent first. `implied` are those of `blocked_by` that only the family gives it.
    ancestors: tuple[str, ...] = ()
    implied: tuple[str, ...] = ()
    # Only for a task of a plan: its first line, its place in the plan's order, and whether it
    # follows that order, since it has no blockers written on it.
    line: int | None = None
    turn: int = 0
    is_in_order: bool = False
    # Where the plan states an order: for each of `blocked_by` the line that says so, or else 0.
    # A task that is in order and has none waits for all that come before it.
    stated_at: tuple[int, ...] | None = None
    nature: Nature = "change"
    # A checksum of its file.
    version: int = 0

    @property
    def key(self) -> str:
        return self.id[len(self.spec) + 1 :]

    def values(self, field: str) -> tuple[str, ...]:
        """The items of an optional field, such as `labels` or `files`."""
        return self.fields.get(field, ()) if self.fields else ()

    def value(self, field: str) -> str | None:
        return ", ".join(self.fields.get(field, ())) or None if self.fields else None

    @property
    def own_blockers(self) -> tuple[str, ...]:
        return self.blocked_by[: -len(self.implied)] if self.implied else self.blocked_by

    @property
    def is_in_the_chain(self) -> bool:
        return self.is_in_order and self.stated_at is None

    @property
    def is_epic(self) -> bool:
        kinds = (*self.values("type"), *self.values("labels"))
        return any(kind.casefold() in ("epic", "milestone") for kind in kinds)

    @property
    def expected(self) -> frozenset[str]:
        """The codes of the concerns that it is meant to raise."""
        said = " ".join(self.values("expect")).casefold().replace("_", "-")
        return frozenset(word.strip("`*\"'[],.;") for word in said.replace(",", " ").split())

    @property
    def needs_checkout(self) -> bool:
        return (self.value("worktree") or "").casefold() in ("false", "no", "off")


class Spec(NamedTuple):
    """A folder of tickets that ship together, and the file that describes them, if any."""

    name: str
    folder: str
    file: str | None
    # Only for a plan, whose `folder` is its file: the format, and the file's own name for the spec.
    plan: str | None = None
    tag: str = ""
    # Whether its ticket files follow one another, as a plan's tasks do.
    is_a_sequence: bool = False
    # The words that its own tool's settings give for statuses.
    words: dict[Status, str] | None = None

    @property
    def description(self) -> str | None:
        """The file that describes the spec and holds none of its tickets, if there is one."""
        return None if self.plan else self.file

    @property
    def is_archived(self) -> bool:
        return f"/{ARCHIVE}/" in self.folder


class Part(NamedTuple):
    """One box of a ticket's checklist. `depth` is how many others it lies in."""

    text: str
    is_done: bool
    is_manual: bool
    depth: int = 0


class Problem(NamedTuple):
    """Something wrong in a file. `about` has the words at fault, on that line or in its list."""

    code: str
    severity: Severity
    path: str
    line: int
    message: str
    about: str = ""

    def __str__(self) -> str:
        warning = "warning: " if self.severity == "warning" else ""
        return f"{self.path}:{self.line}: {warning}{self.message}"


class ReadingRules(NamedTuple):
    """All that decides how a file is read, but for the file."""

    roots: list[str]
    team_words: dict[str, Status]
    # For each root that is a Backlog.md project, its settings.
    settings: dict[str, str]
    version: list[int]


class Unreadable(Exception):
    """A file's text cannot be understood without guessing."""

    def __init__(self, message: str, line: int = 1, code: str = "unreadable") -> None:
        super().__init__(message)
        self.message = message
        self.line = line
        self.code = code
