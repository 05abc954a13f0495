"""The code that a change takes away, whose tests may honestly go with it."""

import re
from collections.abc import Sequence
from functools import cached_property

from tracker.checks.diff.cases import PARSING, Case, Suite
from tracker.checks.diff.change import ChangedFile
from tracker.checks.diff.paths import kind_of, language_of
from tracker.checks.diff.source import parsed, words
from tracker.settings.schema import Settings

# A name in quotes, such as an option or a setting.
_QUOTED_NAME = r"""["'](?:--)?([A-Za-z]\w{3,40})["']"""


class RemovedCode:
    def __init__(
        self, files: Sequence[ChangedFile], new: Sequence[Suite], settings: Settings
    ) -> None:
        self._code = [file for file in files if kind_of(file.path, settings) == "code"]
        self._suites = new

    def explains(self, suite: Suite, case: Case) -> bool:
        if self.had_module_for(suite.path) or suite.path in self._deleted:
            return True
        return not self._names.isdisjoint(words(f"{case.name} {case.text}"))

    def had_module_for(self, test: str) -> bool:
        stem = re.sub(r"^(?:test|spec)_|^Test|_(?:test|spec)$|Tests?$", "", _stem(test))
        return stem in self._modules

    @cached_property
    def _deleted(self) -> set[str]:
        """Files of code that are gone, and have not merely moved."""
        added = [file for file in self._code if file.new_blob and not file.old_blob]
        known = {file.new_blob for file in added} | {_stem(file.path) for file in added}
        gone = (file for file in self._code if file.old_blob and not file.new_blob)
        return {f.path for f in gone if f.old_blob not in known and _stem(f.path) not in known}

    @cached_property
    def _modules(self) -> set[str]:
        return {_stem(path) for path in self._deleted}

    @cached_property
    def _names(self) -> set[str]:
        """The names that were defined, and that the changed code and its tests no longer use."""
        defined: set[str] = set()
        used: set[str] = set()
        for file in self._code:
            language = language_of(file.path)
            cost = PARSING * (len(file.old) + len(file.new)) if language else 0
            if not language or not file.reader.afford(file.path, cost):
                continue
            code, bare = parsed(file.old, language)
            tests = re.search(language.inline, bare) if language.inline else None
            if tests:
                code, bare = code[: tests.start()], bare[: tests.start()]
            definitions = re.finditer(language.definition, bare, re.M)
            defined.update(match[match.lastindex or 0] for match in definitions)
            defined.update(re.findall(_QUOTED_NAME, code))
            used |= words(parsed(file.new, language).code)
        for suite in self._suites:
            used.update(*(words(case.text) for case in suite.cases))
        return {name for name in defined - used if len(name) > 2}


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]
