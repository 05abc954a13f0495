"""The board as one HTML document, with its styles, scripts and data inside it."""

import json
import re
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from hashlib import sha256
from importlib.resources import files
from string import Template

from tracker.board.data import Board
from tracker.secrets.known import Secrets
from tracker.views import plain

_STYLES = "theme frame needs views timeline panel changes review"
_IMPORT = re.compile(r"""^import \{[^}]*\} from "\./(.*)";\n""", re.MULTILINE)


def render(
    board: Board,
    secrets: Secrets,
    *,
    live: bool,
    can_act: bool = False,
    replies: Mapping[str, object] = {},
) -> str:
    """`replies` are what a page with no server would have asked for, by the request."""
    data = secrets.mask_all(plain(board) | {"can_act": can_act, "replies": plain(replies)})
    # With no `<` in the data, nothing can end the element that holds it.
    return _frame(live).replace("$data", json.dumps(data).replace("<", "\\u003c"), 1)


@cache
def _frame(live: bool) -> str:
    style = "\n".join(_static(f"{name}.css") for name in _STYLES.split())
    script = _joined("app.js", set())
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
        + ("; connect-src 'self'" if live else "")
    )
    parts = {"style": style, "script": script, "policy": policy, "live": json.dumps(live)}
    return Template(_static("index.html")).safe_substitute(parts)


def _joined(name: str, done: set[str]) -> str:
    """Modules cannot import one another inside a single file, so they share a scope there."""
    if name in done:
        return ""
    done.add(name)
    text = _static(name)
    before = "".join(_joined(other, done) for other in _IMPORT.findall(text))
    return before + re.sub(r"(?m)^export ", "", _IMPORT.sub("", text))


def _static(name: str) -> str:
    return (files("tracker.board") / "static" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
