"""What a worker is started for: a ticket, or what a spec needs before and after its tickets."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from tracker.tickets.model import Ticket

TaskKind = Literal[
    "ticket", "epic", "checkpoint", "explore", "review", "judge", "fix", "update", "spec-update"
]


class Traits(NamedTuple):
    """What a run needs to know of a kind of task. What the task does is its `Job`."""

    # The key of `[run]` that names its worker. None if it needs none.
    worker: Literal["worker", "explore", "review", "judge"] | None = "worker"
    # What is done for the whole spec must see all of it.
    runs_alone: bool = False
    # Its own limit, in place of `--attempts`.
    attempts: int | None = None


TRAITS: dict[TaskKind, Traits] = {
    "ticket": Traits(),
    # An epic whose children are finished has only its status to land.
    "epic": Traits(worker=None),
    # So has a checkpoint, while the gate passes.
    "checkpoint": Traits(worker=None),
    "explore": Traits(worker="explore", runs_alone=True),
    "review": Traits(worker="review", runs_alone=True),
    "judge": Traits(worker="judge"),
    "fix": Traits(runs_alone=True, attempts=1),
    # These bring in a commit of the base, and one of another spec's branch.
    "update": Traits(runs_alone=True),
    "spec-update": Traits(),
}


class Carried(NamedTuple):
    """A ticket's finished work, which leaves tests failing and so lands with a later ticket's."""

    ticket: Ticket
    work: str


class Ahead(NamedTuple):
    """A commit that the queue is checking, on which a ticket starts before its blockers land."""

    commit: str
    # The work of each blocker that has not landed, and every queued task that the commit holds.
    blockers: Mapping[str, str]
    holds: frozenset[str]


class Task(NamedTuple):
    id: str
    title: str
    kind: TaskKind = "ticket"
    ticket: Ticket | None = None
    # What there is to do, where no ticket says so.
    text: str = ""
    # The commit that an update merges in, and whether that is the tip of the spec's base.
    brings: str | None = None
    is_from_base: bool = False
    carries: tuple[Carried, ...] = ()
    is_last_attempt: bool = False
    ahead: Ahead | None = None

    @classmethod
    def of(cls, ticket: Ticket) -> "Task":
        return cls(ticket.id, ticket.title, "ticket", ticket)

    @classmethod
    def for_spec(cls, spec: str, kind: TaskKind, title: str, text: str = "") -> "Task":
        return cls(task_id(spec, kind), title, kind, None, text)

    @classmethod
    def update(cls, spec: str, title: str, commit: str, kind: TaskKind = "update") -> "Task":
        return cls(task_id(spec, "update"), title, kind, brings=commit)

    @property
    def spec(self) -> str:
        return spec_of(self.id)

    @property
    def judging(self) -> "Task":
        """The reading of this one's change, which is a part of its attempt."""
        return self._replace(kind="judge")

    @property
    def ahead_of(self) -> Mapping[str, str]:
        return self.ahead.blockers if self.ahead else {}

    @property
    def traits(self) -> Traits:
        return TRAITS[self.kind]

    @property
    def needs_checkout(self) -> bool:
        return bool(self.ticket and self.ticket.needs_checkout)


def task_id(spec: str, name: str) -> str:
    """The id of something that is done for a whole spec. No ticket's key starts with a dot."""
    return f"{spec}/.{name}"


def is_for_a_spec(id_: str) -> bool:
    return id_.partition("/")[2].startswith(".")


def spec_of(id_: str) -> str:
    return id_.partition("/")[0]
