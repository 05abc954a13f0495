"""A proposed move of a shared branch."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from tracker.checks.built import Built
from tracker.checks.result import Passed, Rejection
from tracker.git.names import Move
from tracker.landing.routes import RouteName
from tracker.landing.ticket_files import TicketFiles
from tracker.ledger.attempts import Attempts
from tracker.ledger.concern import Concern
from tracker.ledger.contents import Contents
from tracker.ledger.records import Record
from tracker.settings.rules import Rules


@dataclass(frozen=True)
class Candidate(ABC):
    """Two that are equal would build the same commit on the same parent."""

    id: str
    # The branch that it would move.
    branch: str

    @property
    @abstractmethod
    def route(self) -> RouteName: ...

    @property
    @abstractmethod
    def summary(self) -> str:
        """What the reflog and the ledger's history say of its move."""

    @abstractmethod
    def build(self, files: TicketFiles, parent: str) -> Built | Rejection:
        """Make its commit in memory. No ref and no file changes."""

    @property
    def needs(self) -> Sequence[str]:
        """The candidates that must land before it, if they are in the queue."""
        return ()

    @property
    def needs_checkout(self) -> bool:
        """Whether its gate runs in the user's checkout, and so covers no other candidate."""
        return False

    @property
    def accepted(self) -> Sequence[Concern] | None:
        """If a person has asked for it to land, the concerns that they had been shown."""
        return None

    @property
    def is_judged(self) -> bool:
        """Whether it waits for a judge's verdict too."""
        return False

    def is_work_checked(self, rules: Rules) -> bool:
        """Whether the checks of the stage `work` have been made under these rules already."""
        return False

    def records(self, ledger: Contents, now: str, built: Built, found: Passed) -> Sequence[Record]:
        """Its effect on the ledger. It may raise `Refused`, and then nothing moves."""
        return ()

    def flag(self, attempts: Attempts, concerns: tuple[Concern, ...]) -> None:  # noqa: B027
        """Record the concerns that it is about to land with."""

    def hold(self, attempts: Attempts, rules: Rules, found: Passed) -> None:
        """Record that it waits for a person. Only a route that can be held needs this."""
        raise NotImplementedError

    @contextmanager
    def publishing(self, files: TicketFiles, built: Built, move: Move) -> Iterator[Sequence[str]]:
        """The branch moves inside this. It gives the paths whose uncommitted edits must stay."""
        yield ()
