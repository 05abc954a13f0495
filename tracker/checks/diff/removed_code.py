"""The code that a change takes away or renames, and whose tests may honestly follow it."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from tracker.checks.diff import syntax
from tracker.checks.diff.change import ChangedFile
from tracker.checks.diff.sources import Source
from tracker.checks.diff.syntax import Node, Tokens

_RENAMED = "<renamed>"


class RemovedCode:
    def __init__(self, files: Sequence[ChangedFile], sources: Sequence[Source]) -> None:
        """Both have only the files of code."""
        self._files, self._sources = files, sources

    def had_module_for(self, test: str) -> bool:
        stem = re.sub(r"^(?:test|spec)_|^Test|_(?:test|spec)$|Tests?$", "", _stem(test))
        return stem in self._modules or test in self._deleted

    def is_in(self, tokens: Iterable[str]) -> bool:
        return not self.names.isdisjoint(map(_word, tokens))

    def before_renaming(self, tokens: Tokens) -> Tokens:
        """Equal to `after_renaming` of the same tokens with the names that the code has now."""
        return _masked(tokens, self._old - self._new) if self._is_renaming else tokens

    def after_renaming(self, tokens: Tokens) -> Tokens:
        return _masked(tokens, self._new - self._old) if self._is_renaming else tokens

    @cached_property
    def names(self) -> set[str]:
        """The names, options and settings that the changed code had, and has no more."""
        was, now = ({*map(_word, it)} for it in (self._old, self._new))
        trees = (tree for source in self._sources for tree in source.olds)
        defined = {it.name for tree in trees for it in tree.all(syntax.FUNCTIONS | syntax.CLASSES)}
        telling = {it for it in was - now if it in defined or (len(it) > 2 and it.isidentifier())}
        return telling | self._modules

    @cached_property
    def _is_renaming(self) -> bool:
        return all(map(syntax.names, ([*self._old - self._new], [*self._new - self._old])))

    @cached_property
    def _old(self) -> set[str]:
        trees = ((source, tree) for source in self._sources for tree in source.olds)
        return _tokens(node for source, tree in trees for node in source.code(tree))

    @cached_property
    def _new(self) -> set[str]:
        return _tokens(node for source in self._sources for node in source.code(source.new))

    @cached_property
    def _deleted(self) -> set[str]:
        """Files of code that are gone, and have not merely moved."""
        added = [file for file in self._files if file.new_blob and not file.old_blob]
        known = {file.new_blob for file in added} | {_stem(file.path) for file in added}
        gone = (file for file in self._files if file.old_blob and not file.new_blob)
        return {f.path for f in gone if f.old_blob not in known and _stem(f.path) not in known}

    @cached_property
    def _modules(self) -> set[str]:
        return {_stem(path) for path in self._deleted}


def _tokens(nodes: Iterable[Node]) -> set[str]:
    """Keywords are left out."""
    return {it.text for it in nodes if it.kind}


def _word(token: str) -> str:
    return token.strip('"-').replace("-", "_")


def _masked(tokens: Tokens, names: set[str]) -> Tokens:
    return tuple([_RENAMED if it in names and syntax.is_name(it) else it for it in tokens])


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]
