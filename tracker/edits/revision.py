"""One file on its way through an edit. Nothing is written until every change is known to work."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial

from tracker.errors import TrackerError
from tracker.git.repository import Repository
from tracker.project import Project
from tracker.tickets import edits, words
from tracker.tickets.catalog import Catalog
from tracker.tickets.document import Document
from tracker.tickets.links import Reading
from tracker.tickets.model import Status, Ticket, Unreadable
from tracker.tickets.store import Store, naming

DocumentEdit = Callable[[Document], Document]
# What a document says in one field, whatever the spelling.
Meaning = Callable[[Document], object]


class Revision:
    """One file on its way through an edit.

    Hold `store.locked()` from before this is made until `save` has returned.
    """

    def __init__(
        self, repository: Repository, store: Store, path: str, dialect: str, text: str | None = None
    ) -> None:
        """`text` starts a file that does not exist yet."""
        self._repository = repository
        self._store = store
        self.path = path
        self.dialect = dialect
        self.document = store.document(path) if text is None else Document(text)
        self._original = self.document
        # Of several files that change together, none may turn out to be unwritable half-way.
        store.writable(path)

    @classmethod
    def of(cls, project: Project, ticket: Ticket) -> "Revision":
        return cls(project.repository, project.store, ticket.path, ticket.dialect)

    def apply(self, change: DocumentEdit) -> None:
        with naming(self.path):
            self.document = Document.decode(change(self.document).encode())

    def change_field(self, name: str, change: DocumentEdit, meaning: Meaning) -> None:
        before = self.document
        self.apply(change)
        self.respell(name, before, meaning)

    def respell(self, name: str, before: Document, meaning: Meaning) -> None:
        """If a field has come back to what was committed, spell it that way again."""
        now = meaning(self.document)
        committed = self._committed if now != meaning(before) else None
        if not committed or meaning(committed) != now:
            return
        # What a person has typed there since the commit, such as a comment, is not ours to undo.
        words_in = partial(edits.words_in, dialect=self.dialect, name=name)
        if words_in(before) & words_in(self.document) <= words_in(committed):
            with suppress(Unreadable):
                restored = edits.restore_field(committed, self.document, self.dialect, name)
                if meaning(restored) == meaning(committed):
                    self.document = restored

    def set_status(self, catalog: Catalog, ticket: Ticket, status: Status) -> None:
        """Make the file say a status, in its own vocabulary."""
        # It may take each of `Status`, `State` and `Triage` in turn.
        for _ in ("status", *words.OTHER_STATUS_LABELS):
            # What another file says gives way only to a status that is written out.
            is_overruled = (
                ticket.dialect == "gsd" and ticket.shelf and self.document is self._original
            )
            if self._status(self.document) == status and not is_overruled:
                break
            word = catalog.word_for(ticket, status)
            say = partial(edits.set_status, dialect=self.dialect, word=word)
            self.change_field("status", say, self._status)
        said = self._status(self.document)
        if said != status:
            message = f"{self.path} cannot be made {status}: it would still be read as {said}"
            hint = "Move it out of that folder." if ticket.shelf else "See [statuses]."
            raise TrackerError("status-overruled", message, hint)

    def reading(self, document: Document | None = None) -> Reading:
        return self._store.read(self.path, (document or self.document).encode())

    def require_same_ticket(self, before: Reading) -> None:
        """Refuse an edit that would lose the ticket, rename it or bring a fault into it."""
        after = self.reading()
        known = {problem.message for problem in before.problems}
        for problem in after.problems:
            if problem.severity == "error" and problem.message not in known:
                raise TrackerError(problem.code, problem.message, "Nothing was changed.")
        names = [r.ticket and (r.ticket.id, r.ticket.dialect) for r in (before, after)]
        if names[0] != names[1]:
            message = f"{self.path} would no longer be read as the same ticket"
            raise TrackerError("bad-field", message, "If you mean that, use `tracker edit`.")

    def save(self) -> bool:
        """Write the file if any byte differs, and say whether one did."""
        changed = self.document.text != self._original.text
        if changed:
            self._store.write(self.path, self.document.encode())
        return changed

    @cached_property
    def _committed(self) -> Document | None:
        data = self._repository.file_at("HEAD", self.path)
        with suppress(Unreadable):
            return Document.decode(data) if data else None
        return None

    def _status(self, document: Document) -> Status | None:
        """The status that a document gives.

        None for an unknown word, which is read as blocked without saying so.
        """
        ticket = self.reading(document).ticket
        if not ticket or not ticket.raw_status:
            return ticket and ticket.status
        return words.status_of(ticket.raw_status, self._store.team_words) and ticket.status
