"""Finding and masking every secret that a repository's commands could know of."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from tracker.errors import TrackerError
from tracker.git.repository import Repository
from tracker.secrets import tokens, values
from tracker.secrets.values import Value
from tracker.settings import FILE
from tracker.settings.file import CheckedFile
from tracker.system import globs

MASK = "[masked]"
# A worker can read these in the checkout, whether or not they are copied.
_USUAL_FILES = [f"{at}.env{end}" for at in ("./", "*/", "*/*/") for end in ("", ".local")]
_KEY_BLOCK = re.compile(r"(?s)PRIVATE KEY[ A-Z]*-----.{,20000}?(?=-----END|\Z)")


class Secret(NamedTuple):
    what: str
    at: int
    text: str


class Secrets:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def found(self, text: str) -> Iterator[Secret]:
        """Those that are sure."""
        for rule, at, token in tokens.found(text):
            yield Secret(rule.what, at, token)
        for value in self._values:
            if value.is_sure and value.text in text:
                yield Secret(value.what, text.find(value.text), value.text)

    def mask(self, text: str) -> str:
        """The text keeps its lines, so a patch is still one."""
        found = {token for _, _, token in tokens.found(text) if "\n" not in token}
        if "PRIVATE KEY" in text:
            text = _KEY_BLOCK.sub(
                lambda it: re.sub(r"(?<!\\)[A-Za-z0-9][A-Za-z0-9+/=]{15,}", MASK, it[0]), text
            )
        found |= {value.text for value in self._values if value.text in text}
        for secret in sorted(found, key=len, reverse=True):
            text = text.replace(secret, MASK)
        return text

    def mask_bytes(self, data: bytes) -> bytes:
        return self.mask(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def mask_all(self, value: Any) -> Any:
        """Each string in a value of JSON's types."""
        if isinstance(value, str):
            return self.mask(value) if len(value) >= 6 else value
        if isinstance(value, dict):
            return {key: self.mask_all(it) for key, it in value.items()}
        return [*map(self.mask_all, value)] if isinstance(value, list | tuple) else value

    @cached_property
    def copied(self) -> dict[str, Path]:
        """What `copy` names: by its path, the checkout that has it."""
        repository, patterns = self._repository, tuple[str, ...]()
        for top in (repository.home, repository.top):
            with suppress(TrackerError, OSError):
                patterns += CheckedFile(
                    top / FILE, repository.git_dir / "tracker/cache/settings"
                ).copy
        return self._matching(patterns)

    def _matching(self, patterns: Iterable[str]) -> dict[str, Path]:
        tops = dict.fromkeys((self._repository.home, self._repository.top))
        return {path: top for top in tops for it in patterns for path in globs.find(top, it)}

    @cached_property
    def _values(self) -> list[Value]:
        files = self._matching(_USUAL_FILES) | self.copied
        in_files = (it for path, top in files.items() for it in values.of_files(top, [path]))
        return [*dict.fromkeys([*values.of_environment(), *in_files])]


@lru_cache(8)
def secrets_of(repository: Repository) -> Secrets:
    return Secrets(repository)
