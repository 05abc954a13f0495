"""The board as one HTML document, with its styles, scripts and data inside it."""

import json
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from string import Template

from tracker.board.data import Board
from tracker.views import plain

_STYLES = "theme views panel"
# Modules cannot import one another inside a single file, so these share a scope, in this order.
_SCRIPTS = "elements layers layout viewport graph columns timeline panel header keys app"


def render(board: Board, *, live: bool) -> str:
    """With no `<` in the data, nothing can end the element that holds it."""
    return _frame(live).replace("$data", json.dumps(plain(board)).replace("<", "\\u003c"), 1)


@cache
def _frame(live: bool) -> str:
    style = "\n".join(_static(f"{name}.css") for name in _STYLES.split())
    script = "\n".join(_static(f"{name}.js") for name in _SCRIPTS.split())
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'" + "; connect-src 'self'" * live
    )
    parts = {"style": style, "script": script, "policy": policy, "live": json.dumps(live)}
    return Template(_static("index.html")).safe_substitute(parts)


def _static(name: str) -> str:
    return (files("tracker.board") / "static" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
