"""A diff by file, as rows of highlighted tokens. No markup is made, so it stays text."""

import posixpath
import re
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import TextLexer, find_lexer_class_for_filename
from pygments.token import Comment, Keyword, Literal, Name, _TokenType, is_token_subtype
from unidiff.patch import Hunk as GitHunk
from unidiff.patch import PatchSet

from tracker.board.words import Token, with_changes_marked
from tracker.git.patches import FileChange

# In lines. A longer file waits for a click, as does every file once that many are shown.
_LONGEST_FILE, _MOST_SHOWN = 1000, 20_000
# What comes with the list of files. The page asks for the rest once it has drawn that.
_AT_FIRST = 500
# In characters: a longer line counts as several, is not highlighted, and is cut short.
_USUAL_LINE = 200
_LONGEST_HIGHLIGHTED = 1000
_LONGEST_LINE = 10_000
# Controls and marks of direction, which could make code read as other than it is.
_UNSEEN = re.compile(r"([\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff])")
_STYLES = {
    Comment: "comment",
    Keyword: "keyword",
    Literal.String: "string",
    Literal: "number",
    **dict.fromkeys((Name.Function, Name.Class, Name.Tag, Name.Decorator, Name.Builtin), "name"),
}


class Row(NamedTuple):
    """One line of a diff.

    `sign` is `+`, `-` or a space. `old` and `new` are its numbers in the two versions.
    """

    sign: str
    old: int | None
    new: int | None
    tokens: list[Token]


class Hunk(NamedTuple):
    heading: str
    rows: list[Row]


class FileDiff(NamedTuple):
    """One file's part of a diff.

    `hunks` is None unless it was asked for. `remark` says that it is new, say, or renamed.
    """

    view: FileChange
    remark: str
    size: int
    is_folded: bool
    hunks: list[Hunk] | None


def by_file(
    files: Sequence[FileChange], patch: str, wanted: Container[int] | None = None
) -> list[FileDiff]:
    """Split a patch by file, with the lines of those at the `wanted` places, or of the first."""
    found, shown = [], 0
    for at, (file, parts) in enumerate(zip(files, _parts(patch), strict=False)):
        size = sum(max(part.count("\n"), len(part) // _USUAL_LINE) for part in parts)
        is_folded = size > min(_MOST_SHOWN - shown, _LONGEST_FILE)
        is_wanted = not is_folded and shown < _AT_FIRST if wanted is None else at in wanted
        shown += 0 if is_folded else size
        hunks = [it for part in parts for it in _hunks(file.path, part)] if is_wanted else None
        found.append(FileDiff(file, _remark(*parts), size, is_folded, hunks))
    return found


def whole_file(path: str, text: str) -> list[list[Token]]:
    """Each line of a file, for the context around its hunks."""
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    return [_shown(it) for it in _highlighted(_lexer(posixpath.basename(path)), lines)]


def _parts(patch: str) -> list[list[str]]:
    """The parts of a patch, by file.

    A file that became a link is deleted and then new, under one heading. The heading alone will not
    do: names that are not UTF-8 may read alike.
    """
    files: list[list[str]] = []
    for part in re.split(r"(?m)^(?=diff --git )", patch)[1:]:
        heading, _, rest = part.partition("\n")
        is_second = files and files[-1][0].startswith(f"{heading}\ndeleted file mode ")
        if is_second and rest.startswith("new file") and _mode(part) != _mode(files[-1][0]):
            files[-1].append(part)
        else:
            files.append([part])
    return files


def _mode(part: str) -> str:
    """Of a new or deleted file: the digits that tell a file from a link or a submodule."""
    return part.split("\n", 2)[1].rpartition(" ")[2][:2]


def _remark(part: str, successor: str = "") -> str:
    if successor:
        return "changed type"
    header = part.partition("\n@@")[0]
    found = re.search(r"(?m)^(new|deleted)(?= file)|^rename (from .*)|^new (mode \d+)", header)
    return next(filter(None, found.groups())) if found else ""


def _hunks(path: str, part: str) -> Iterator[Hunk]:
    # Its real header may have a name that the parser cannot take.
    _, found, body = part.partition("\n@@")
    if not found:
        return
    # Line ends are worth showing only where they differ.
    if not re.search(r"\n[-+ ].*(?<!\r)\n(?!\\)", body):
        body = body.replace("\r\n", "\n")
    lexer = _lexer(posixpath.basename(path))
    for hunk in PatchSet(f"--- a\n+++ b{found}{body}")[0]:
        sides = {sign: _highlighted(lexer, _version(hunk, sign)) for sign in "-+"}
        rows, unended = list[Row](), set[int]()
        for line in hunk:
            kind = line.line_type
            if versions := [next(side) for sign, side in sides.items() if kind in (sign, " ")]:
                rows.append(Row(kind, line.source_line_no, line.target_line_no, versions[-1]))
            elif kind == "\\":
                unended.add(len(rows) - 1)
        for run in re.finditer(r"(-+)(\++)", "".join(it.sign for it in rows)):
            for old, new in zip(rows[slice(*run.span(1))], rows[slice(*run.span(2))], strict=False):
                old.tokens[:], new.tokens[:] = with_changes_marked(old.tokens, new.tokens)
        for at, row in enumerate(rows):
            row.tokens[:] = _shown(row.tokens) + [("aside", "no line end")] * (at in unended)
        yield Hunk(hunk.section_header, rows)


def _version(hunk: GitHunk, sign: str) -> list[str]:
    return [line.value.removesuffix("\n") for line in hunk if line.line_type in (sign, " ")]


def _shown(tokens: Sequence[Token]) -> list[Token]:
    return [it for token in tokens for it in _visible(*token)]


def _visible(style: str, text: str) -> Iterator[Token]:
    """Show unseen characters by name, and cut a line so long that it would hang a browser."""
    for at, piece in enumerate(_UNSEEN.split(text[:_LONGEST_LINE])):
        if piece:
            name = "CR" if piece == "\r" else f"U+{ord(piece[0]):04X}"
            yield ("aside", name) if at % 2 else (style, piece)
    if len(text) > _LONGEST_LINE:
        yield "aside", f"{len(text) - _LONGEST_LINE:,} more characters: see `tracker diff`"


def _highlighted(lexer: Lexer, lines: Sequence[str]) -> Iterator[list[Token]]:
    """One version's lines. They are read together, since a string may span several."""
    if any(len(line) > _LONGEST_HIGHLIGHTED for line in lines) or len(lines) > 20_000:
        yield from ([("", line)] for line in lines)
        return
    rows: list[list[Token]] = [[]]
    for _, kind, text in lexer.get_tokens_unprocessed("\n".join(lines) + "\n"):
        for at, piece in enumerate(text.split("\n")):
            if at:
                rows.append([])
            style = _style(kind)
            row = rows[-1]
            before = row.pop()[1] if row and row[-1][0] == style else ""
            row.append((style, before + piece))
    # What a reviewer reads must be the text itself, whatever a lexer has made of it.
    for line, row in zip(lines, rows + [[]] * len(lines), strict=False):
        yield row if "".join(text for _, text in row) == line else [("", line)]


@lru_cache(1000)
def _lexer(name: str) -> Lexer:
    return (find_lexer_class_for_filename(name) or TextLexer)()


@lru_cache(1000)
def _style(kind: _TokenType) -> str:
    return next((style for it, style in _STYLES.items() if is_token_subtype(kind, it)), "")
