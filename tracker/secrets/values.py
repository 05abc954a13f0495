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
# A path, an address, a number, a setting's word, or a reference to another variable.
_HARMLESS = re.compile(r"[~./$].*|\w+://.*|[\d.:]{,9}|[A-Za-z]{,11}|(?i:change.?me|your.*|<.*>)")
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
        yield from (it for it in _of_entry(name, text, f"the value of {name}") if it.is_sure)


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


def _of_entry(name: str, text: str, what: str) -> Iterator[Value]:
    for password in _IN_A_URL.findall(text):
        yield from _of_entry("PASSWORD", password, what)
    if len(text) < 6 or _HARMLESS.fullmatch(text):
        return
    if NAME.search(name):
        yield Value(text, what)
    elif len(text) >= 8 and re.fullmatch(r"[\w+/=.@!#%^&*-]+", text) and re.search(r"\d", text):
        yield Value(text, what, is_sure=False)
