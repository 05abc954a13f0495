"""The values of variables and of copied files, and how sure it is that each is a secret."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

NAME = re.compile(
    r"(?i)(^|_)(TOKEN|SECRET|(PG)?PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|AUTH|AUTHTOKEN|PAT"
    r"|(API|ACCESS|PRIVATE|DEPLOY|SIGNING)_?KEY)(_|$)|_(KEY|PWD|PASS|DSN)$"
)
_IN_A_URL = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
_ENTRY = re.compile(r"""^[\s{,-]*(?:export\s+)?["']?([\w.-]+)["']?\s*[=:]\s*(.*?)[\s,}]*$""")
_QUOTED = re.compile(r"""(["'])(.*?)\1(?:\s|,|$)""")
# Such a name is of something about a secret, or of another kind of key.
_PLAIN_NAME = re.compile(
    r"(?i)_(HEADER|TYPE|DOMAIN|HOST|NAME|USER|ID|SHA|PATH|FILE|DIR|SOCK|ALGORITHM|PROVIDER|METHOD"
    r"|MODE|PREFIX|ISSUER|AUDIENCE|SCOPES?)$|(^|_)(CACHE|PARTITION|SORT|PUBLIC|PUBLISHABLE)_KEY$"
)
# A path, an address, a number, a setting's word, or a reference to another variable.
_HARMLESS = re.compile(
    r"[~.]*/(?![^/]*$)(?!.*[+=]).*|[~.]*/[a-z\d._-]*|\w+://.*|[\d.:]{,9}|[A-Z]?[a-z]{,11}|[A-Z]{,11}"
    r"|\$[{(].*|\$[A-Z_\d]+(/.*)?|(?i:change.?me|your.*|<.*>)"
)
# What people give a local database, and also write in examples and fixtures.
_STOCK = re.compile(
    r"(?i)((dev|test|local|example|my|admin|root|postgres|secret|password|key)[_-]?){1,2}(123\d*)?"
)
_RANDOM = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z\d]{24}")
# A copied folder may be `node_modules`. Only so many of its files are read, and only small ones.
_MOST_FILES, _LONGEST_FILE = 50, 100_000


class Value(NamedTuple):
    text: str
    # Where it is from, in words.
    what: str
    # If not, it is masked wherever it is shown, but work that holds it may land.
    is_sure: bool = True


def of_environment() -> Iterator[Value]:
    for name, text in os.environ.items():
        found = _of_entry(name, text, f"the value of {name}", is_private=False)
        yield from (it for it in found if it.is_sure)


def of_files(top: Path, names: Iterable[str]) -> Iterator[Value]:
    for name in names:
        inside = islice((top / name).rglob("*"), _MOST_FILES) if (top / name).is_dir() else ()
        for file in (top / name, *inside):
            with suppress(OSError):
                if file.is_file() and file.stat().st_size <= _LONGEST_FILE:
                    yield from _of_text(file.read_text("utf-8-sig", "replace"), name)


def _of_text(text: str, file: str) -> Iterator[Value]:
    # JSON may have all of its entries on one line.
    for line in re.sub(r'(?<=["{,])\s*(?="[\w.-]+"\s*:)', "\n", text).splitlines():
        entry = _ENTRY.match(line)
        if entry and entry[2].strip("="):
            quoted = _QUOTED.match(entry[2])
            value = quoted[2] if quoted else entry[2].partition(" #")[0].strip()
            name = re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", entry[1])
            yield from _of_entry(name, value, f"a value from {file}")
        elif not line.lstrip().startswith(("#", "//")):
            yield from _of_entry("", line.strip(), f"a value from {file}")


def _of_entry(name: str, text: str, what: str, *, is_private: bool = True) -> Iterator[Value]:
    """In a private file, a variable's value may also show by itself that it is a secret."""
    for password in _IN_A_URL.findall(text):
        yield from _of_entry("PASSWORD", password, what)
    if len(text) < 6 or _HARMLESS.fullmatch(text):
        return
    is_random = is_private and name.isupper() and _RANDOM.search(text)
    if (NAME.search(name) or is_random) and not _PLAIN_NAME.search(name):
        yield Value(text, what, is_sure=not _STOCK.fullmatch(text))
    elif len(text) >= 8 and re.fullmatch(r"[\w+/=.@!#%^&*-]+", text) and re.search(r"\d", text):
        yield Value(text, what, is_sure=False)
