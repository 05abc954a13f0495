"""The errors that the library raises. Front ends render them, each in one place."""

import shlex
from collections.abc import Iterable, Sequence


class TrackerError(Exception):
    """A failure with a stable `code`, its cause in `message` and its remedy in `hint`."""

    def __init__(self, code: str, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint

    @staticmethod
    def of(error: "TrackerError | OSError") -> "TrackerError":
        if isinstance(error, TrackerError):
            return error
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        return TrackerError("io-error", cause or str(error), "Mend that, then try again.")


class FileError(TrackerError):
    """A fault at one line of a file."""

    def __init__(self, code: str, path: str, line: int, fault: str, hint: str) -> None:
        super().__init__(code, f"{path}:{line}: {fault}", hint)
        self.path, self.line, self.fault = path, line, fault


class InTheWay(TrackerError):
    """A branch cannot move without harming what a person has in their checkout."""


class Refused(TrackerError):
    """The request was understood, and the state of the work does not allow it."""


def command_line(*words: str) -> str:
    """A `tracker` command for a hint, quoted so that it works when it is pasted."""
    return shlex.join(["tracker", *words])


def some_of(names: Sequence[str], most: int = 5) -> str:
    """The first few names for a message, and how many more there are."""
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed


def quoted(text: str) -> str:
    """Anybody's text as a part of a message. It is cut only once its secrets have been masked."""
    plain = " ".join(text[:5000].replace("`", "'").split())
    return f"`{''.join(it if it.isprintable() else ' ' for it in plain)}`"


def with_short_quotes(message: str) -> str:
    parts = enumerate(message.split("`"))
    return "`".join(f"{it[:117]}..." if at % 2 and len(it) > 120 else it for at, it in parts)


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known word that `word` was most likely meant to be."""
    from difflib import get_close_matches

    return next(iter(get_close_matches(word, list(known), n=1, cutoff=cutoff)), None)


def suggest(word: str, known: Iterable[str], otherwise: str) -> str:
    """A hint for an unknown word."""
    match = nearest(word, known)
    return f"Did you mean {match}?" if match else otherwise
