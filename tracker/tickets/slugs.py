"""A title as part of a name."""

import unicodedata

_MAX_BYTES = 60


def slug(title: str) -> str:
    """Letters and digits of any script, joined by dashes."""
    text = unicodedata.normalize("NFC", title).lower()
    kept = "".join(char if unicodedata.category(char)[0] in "LNM" else " " for char in text)
    short = "-".join(kept.split()).encode()[:_MAX_BYTES].decode(errors="ignore")
    return short.strip("-") or "ticket"
