"""A ticket's markdown as HTML that can run nothing and load nothing."""

import re
from collections.abc import Sequence
from functools import lru_cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.gfm import gfm_plugin

_WEB = re.compile(r"(https?://|mailto:)", re.IGNORECASE)
_DUNDER = re.compile(r"__[a-z][a-z0-9]*(?:_[a-z0-9]+)*__")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)


@lru_cache(maxsize=20_000)
def render(markdown: str) -> str:
    html: str = _PARSER.render(markdown)
    return html


def _anchor(target: str) -> str:
    """Only the web is linked to. The page takes anything else for a ticket or a file."""
    if _WEB.match(target):
        return f'<a href="{escape(target)}" target="_blank" rel="noopener noreferrer">'
    return f'<a data-target="{escape(target)}">'


def _link(tokens: Sequence[Token], at: int) -> str:
    return _anchor(str(tokens[at].attrs["href"]))


def _image(tokens: Sequence[Token], at: int) -> str:
    source = str(tokens[at].attrs["src"])
    return f"{_anchor(source)}[image: {escape(tokens[at].content or source)}]</a>"


def _inline_html(tokens: Sequence[Token], at: int) -> str:
    """Other trackers mark their sections with comments, which nobody wants to read."""
    return escape(_COMMENT.sub("", tokens[at].content))


def _block_html(tokens: Sequence[Token], at: int) -> str:
    text = _inline_html(tokens, at).strip()
    return f'<p class="literal">{text}</p>\n' if text else ""


def _footnote(tokens: Sequence[Token], at: int) -> str:
    """The address holds the view, so a link within the page would lose that."""
    return f"<sup>{tokens[at].meta['id'] + 1}</sup>"


def _cell(tokens: Sequence[Token], at: int) -> str:
    """The page's security policy forbids the `style` that aligns a column."""
    side = str(tokens[at].attrs.get("style", "left")).rpartition(":")[2]
    return f'<{tokens[at].tag} align="{side}">'


def _dunder(state: StateInline, is_silent: bool) -> bool:
    """`__main__.py` is a name, and nobody means it as a bold `main`."""
    found = _DUNDER.match(state.src, state.pos, state.posMax)
    if found:
        state.pending += "" if is_silent else found[0]
        state.pos = found.end()
    return bool(found)


def _parser() -> MarkdownIt:
    def rule(function: Any) -> Any:
        return lambda _renderer, tokens, at, _options, _env: function(tokens, at)

    parser = MarkdownIt("commonmark").use(gfm_plugin)
    parser.options["strikethrough_single_tilde"] = False
    parser.inline.ruler.before("emphasis", "dunder", _dunder)
    rules = {"link_open": _link, "image": _image, "th_open": _cell, "footnote_ref": _footnote}
    rules |= {"footnote_anchor": lambda *_: "", "footnote_open": lambda *_: "<li>"}
    rules |= {"td_open": _cell, "html_inline": _inline_html, "html_block": _block_html}
    for name, function in rules.items():
        parser.add_render_rule(name, rule(function))
    # The parser compiles its rules on first use, which is not safe in several threads at once.
    parser.render("> - *ready*\n> [a]: b")
    return parser


_PARSER = _parser()
