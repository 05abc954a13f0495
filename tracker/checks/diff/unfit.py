"""`secret`, `copied-file` and `outside-link`, none of which may ever be in history."""

import posixpath
import stat
from collections.abc import Iterator, Sequence

from tracker.checks.diff.change import ChangedFile, Reader
from tracker.checks.diff.paths import kind_of
from tracker.git.program import git
from tracker.git.repository import Repository
from tracker.ledger.concern import Concern
from tracker.secrets.known import Secret, secrets_of
from tracker.settings.schema import Settings


def secrets(
    repository: Repository, before: str, files: Sequence[ChangedFile], settings: Settings
) -> Iterator[Concern]:
    """One that the repository has already is no secret that this change gives away."""
    known, reader = {file.old_blob for file in files}, Reader(repository)

    def is_old(secret: Secret) -> bool:
        if any(secret.text in other.old for other in files):
            return True
        lines = max(secret.text.split("\n"), key=len).encode(errors="replace")
        return not git(repository.top, "grep", "-qF", "-f", "-", before, stdin=lines, ok=None).code

    for file in (it for it in files if it.new_blob and not it.old_blob):
        for secret in secrets_of(repository).found(file.path):
            shown = secrets_of(repository).mask(file.path)
            yield Concern("secret", shown, f"has {secret.what} in its name")
    for file in (it for it in files if it.new_blob not in known):
        reported, text = set(), file.new or reader.anything(file.path, file.new_blob)
        for secret in secrets_of(repository).found(text):
            # Tests of TLS or of signing need a key pair that works, and that guards nothing.
            is_fixture = secret.what == "a private key" and kind_of(file.path, settings) == "test"
            if not (secret.what in reported or is_fixture or is_old(secret)):
                reported.add(secret.what)
                line = text.count("\n", 0, secret.at) + 1
                yield Concern("secret", file.path, f"adds {secret.what} on line {line}")


def copied_files(
    repository: Repository, before: str, files: Sequence[ChangedFile]
) -> Iterator[Concern]:
    """Under its own name, or whole under another."""
    database = repository.database
    copied = {
        it: top / it
        for it, top in secrets_of(repository).copied.items()
        if not database.entry(before, it)
    }
    sizes = {path: file.stat().st_size for path, file in copied.items() if file.is_file()}
    for file in (it for it in files if it.new_blob and copied):
        for path, source in copied.items():
            is_as_long = 0 < sizes.get(path, 0) == file.reader.size(file.new_blob)
            is_twin = is_as_long and source.read_bytes() == database.blob(file.new_blob or "")
            if is_twin or f"{file.path}/".startswith(f"{path}/"):
                yield Concern("copied-file", file.path, f"holds {path}, which `copy` brought")
                break


def outside_links(
    repository: Repository, after: str, files: Sequence[ChangedFile]
) -> Iterator[Concern]:
    for file in (it for it in files if not it.new_blob):
        entry = repository.database.entry(after, file.path)
        if entry and stat.S_ISLNK(entry[0]):
            target = repository.database.blob(entry[1]).decode(errors="replace")
            place = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), target))
            if place.startswith("/") or place.split("/")[0] in ("..", ".git"):
                yield Concern(
                    "outside-link", file.path, "is a link that leads out of the repository"
                )
